#include "table/hive/hive_source.h"

#include <arrow/scalar.h>
#include <arrow/table.h>
#include <xxhash.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/errors.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "expr/prune.h"
#include "hbase/mapped_table.h"
#include "source/stored_fields.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/files/listing.h"

namespace lakedex::hive {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Files, format, properties)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Folder, location, values, files)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, files, partition_names, partition_types, folders, finds_folders)

namespace {

constexpr const char* kDescriptionOption = "lakedex.hive.table";

std::string Dump(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// What the files of one folder share.
struct Partition {
  std::vector<ScalarPtr> by_column;  ///< Null for a column that the files hold.
  uint64_t meaning = 0;              ///< A hash of all that decides which rows given bytes stand for.
};

class FileSplit final : public SourceSplit {
 public:
  FileSplit(SplitFile file, const DirectoryEntry& entry, std::shared_ptr<const Partition> partition)
      : SourceSplit(std::move(file)),
        modified_(entry.modified),
        stamp_(entry.stamp),
        partition_(std::move(partition)) {}

  std::string Fingerprint() const override { return fmt::format("{}~{:x}", SizeAndTime(), stamp_); }
  /// Machines that mount one folder may see different stamps.
  std::string Name() const override { return file().location + "#" + SizeAndTime(); }
  bool MayAddRows() const override { return false; }
  ScalarPtr PartitionValue(int column) const override { return partition_->by_column[column]; }

 private:
  std::string SizeAndTime() const {
    return fmt::format("{}@{}#{:x}", file().size_bytes, modified_.time_since_epoch().count(), partition_->meaning);
  }

  std::chrono::system_clock::time_point modified_;
  uint64_t stamp_;
  std::shared_ptr<const Partition> partition_;
};

class HBaseSplit final : public SourceSplit {
 public:
  explicit HBaseSplit(const Options& properties) : SourceSplit({}), properties_(properties) {}

  RowChanges ReadChanges(const SchemaPtr& /*columns*/) const override {
    return {.added = hbase::MappedTable(properties_).Read()};
  }

 private:
  const Options& properties_;
};

class HiveSnapshot final : public SourceSnapshot {
 public:
  HiveSnapshot(const std::string& location, const Options& options)
      : table_(nlohmann::json::parse(options.at(kDescriptionOption)).get<Description>()), options_(options) {
    options_.erase(kDescriptionOption);
    arrow::FieldVector fields = hadoop::SchemaOf(table_.files.at(0).properties)->fields();
    stored_columns_ = static_cast<int>(fields.size());
    for (size_t i = 0; i < table_.partition_names.size(); ++i) {
      partition_types_.push_back(hadoop::HiveType::Parse(table_.partition_types.at(i)));
      fields.push_back(arrow::field(table_.partition_names[i], partition_types_.back().arrow));
    }
    schema_ = arrow::schema(std::move(fields));
    if (table_.finds_folders) FindFolders(location);
  }

  SchemaPtr schema() const override { return schema_; }

  /// Older releases of Hive number the columns of an ORC file instead of naming them.
  std::vector<FieldMapping> Mapping() const override {
    std::vector<FieldMapping> mappings = MappingByName(schema_->fields(), /*ignore_case=*/true);
    for (int i = 0; i < stored_columns_; ++i) mappings[i].names.push_back(fmt::format("_col{}", i));
    return mappings;
  }

  SplitListing Splits(const SplitFilter& filter) const override {
    if (table_.files[0].format == "hbase") return {{std::make_shared<HBaseSplit>(table_.files[0].properties)}};
    const OverlapScope overlap(!table_.folders.empty() && IsUri(table_.folders[0].location));
    SplitListing listing;
    for (const auto& splits : ParallelMap(table_.folders, [&](const Folder& folder) { return List(folder, filter); }))
      listing.splits.insert(listing.splits.end(), splits.begin(), splits.end());
    return listing;
  }

 private:
  void FindFolders(const std::string& location) {
    std::set<std::string> listed;
    for (const Folder& folder : table_.folders)
      listed.insert({folder.location, PartitionFolder(table_.partition_names, folder.values)});
    const std::shared_ptr<Storage> root = OpenStorage(location, options_);
    for (auto& [path, values] : FindPartitionFolders(*root, table_.partition_names)) {
      if (!listed.contains(root->Locate(path)) && !listed.contains(PartitionFolder(table_.partition_names, values)))
        table_.folders.push_back({root->Locate(path), std::move(values)});
    }
  }

  std::vector<std::shared_ptr<const SourceSplit>> List(const Folder& folder, const SplitFilter& filter) const {
    const auto partition = std::make_shared<Partition>(Partition{std::vector<ScalarPtr>(stored_columns_)});
    for (size_t i = 0; i < partition_types_.size(); ++i)
      partition->by_column.push_back(ParsePartitionText(partition_types_[i], folder.values.at(i)));
    const auto statistics = [&](const ColumnPath& path) {
      return path[0] < stored_columns_ ? ColumnStatistics() : expr::StatisticsOf(partition->by_column[path[0]]);
    };
    if (!filter.MayMatch(statistics) || !OpenStorage(folder.location, options_)->Exists("")) return {};

    const Files& kind = table_.files.at(folder.files);
    const std::string meaning = Dump({kind, folder.values});
    partition->meaning = XXH3_64bits(meaning.data(), meaning.size());
    const auto properties = std::make_shared<const Options>(kind.properties);
    const files::Listing listing = files::List(folder.location, options_);
    std::vector<std::shared_ptr<const SourceSplit>> splits;
    for (const DirectoryEntry& entry : listing.files) {
      if (entry.size_bytes == 0) continue;
      SplitFile file = {.location = listing.folder + "/" + entry.name,
                        .format = kind.format,
                        .size_bytes = entry.size_bytes,
                        .properties = properties};
      splits.push_back(std::make_shared<FileSplit>(std::move(file), entry, partition));
    }
    return splits;
  }

  Description table_;
  Options options_;
  int stored_columns_;
  std::vector<hadoop::HiveType> partition_types_;
  SchemaPtr schema_;
};

class HiveSource final : public Source {
 public:
  bool Recognizes(const std::string& /*location*/, const Options& options) const override {
    return options.contains(kDescriptionOption);
  }

  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                             const std::optional<Version>& as_of) const override {
    if (as_of) Reject("cannot read an earlier version of {}: a Hive table has no versions", location);
    return std::make_shared<HiveSnapshot>(location, options);
  }
};

}  // namespace

void Description::AddTo(Options& options) const { options[kDescriptionOption] = Dump(*this); }

std::shared_ptr<const Source> MakeSource() { return std::make_shared<HiveSource>(); }

}  // namespace lakedex::hive
