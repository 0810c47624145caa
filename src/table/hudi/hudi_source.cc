#include "table/hudi/hudi_source.h"

#include <arrow/table.h>
#include <arrow/type_traits.h>

#include "base/option_values.h"
#include "base/text.h"
#include "expr/literal.h"
#include "expr/prune.h"
#include "source/file_slices.h"
#include "source/former_names.h"
#include "source/hive_partitions.h"
#include "storage/open/open.h"
#include "table/hudi/data_skipping.h"
#include "table/hudi/hudi_services.h"
#include "table/hudi/hudi_table.h"
#include "table/hudi/key_lookup.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata_writer/compact.h"
#include "table/hudi/metadata_writer/shards.h"
#include "table/hudi/options/settings.h"
#include "table/hudi/services/cluster_rows.h"
#include "table/hudi/services/rewrite.h"
#include "table/hudi/snapshot/changes.h"
#include "table/hudi/snapshot/history.h"
#include "table/hudi/snapshot/log_merge.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "table/hudi/write/table_schema.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/writable_snapshot.h"
#include "write/core/writable_table.h"
#include "write_index/registry.h"

namespace lakedex::hudi {
namespace {

/// By column.
using PartitionValues = std::map<int, ScalarPtr>;

/// The values that a folder's name spells beyond doubt. As in Spark, they then stand for what its files hold.
PartitionValues ParsePartition(const TableConfig& config, const arrow::Schema& schema, std::string_view folder) {
  const bool is_stated =
      !config.Get(property::kKeyGenerator).empty() || !config.Get(property::kKeyGeneratorClass).empty();
  if (!is_stated || (config.key_generator() != "SIMPLE" && config.key_generator() != "COMPLEX")) return {};
  const std::vector<std::string> fields = config.partition_fields();
  const std::vector<std::string_view> levels = Split(folder, '/');
  if (levels.size() != fields.size()) return {};
  PartitionValues values;
  for (size_t i = 0; i < fields.size(); ++i) {
    const int column = schema.GetFieldIndex(fields[i]);
    std::string_view text = levels[i];
    if (column < 0 || text.starts_with(fields[i] + "=") != config.IsOn(property::kHiveStyle)) continue;
    if (config.IsOn(property::kHiveStyle)) text.remove_prefix(fields[i].size() + 1);
    // Null and the empty string share a folder, and writers differ in what they escape.
    if (text.empty() || text == hive::kNullPartition || text == "default" || text.find('%') != std::string_view::npos) {
      continue;
    }
    const TypePtr& type = schema.field(column)->type();
    const bool has_one_spelling = type->id() == arrow::Type::STRING || type->id() == arrow::Type::DATE32 ||
                                  type->id() == arrow::Type::BOOL || arrow::is_integer(type->id());
    if (ScalarPtr value = has_one_spelling ? expr::ParseScalar(text, type) : nullptr) values[column] = std::move(value);
  }
  return values;
}

class SliceSplit final : public SourceSplit {
 public:
  SliceSplit(const Snapshot& table, FileSlice slice, PartitionValues partition)
      : SourceSplit(slice.base ? SplitFile{.location = table.storage().Locate(slice.base->path),
                                           .format = table.config().has_orc_files() ? "orc" : "parquet",
                                           .size_bytes = slice.base->size_bytes}
                               : SplitFile()),
        table_(table),
        slice_(std::move(slice)),
        partition_(std::move(partition)) {
    if (const auto columns = slice_.base ? StoredColumns::Of(table, slice_.partition, slice_.base->instant) : nullptr)
      mapping_ = columns->MappingOf(WithMetaColumns(*table.schema())->fields());
  }

  std::string Name() const override {
    std::string name = SourceSplit::Name();
    for (const DataFile& log : slice_.logs) name += " " + log.path;
    return name;
  }

  std::string Address() const override { return AddressOf(slice_); }

  ScalarPtr PartitionValue(int column) const override {
    return partition_.contains(column) ? partition_.at(column) : nullptr;
  }

  const std::vector<FieldMapping>* Mapping() const override { return mapping_.empty() ? nullptr : &mapping_; }

  bool MayAddRows() const override { return !slice_.logs.empty(); }

  RowChanges ReadChanges(const SchemaPtr& columns) const override {
    if (slice_.logs.empty()) return {};
    const std::unique_ptr<pq::File> base = OpenBaseFile(table_, slice_);
    // Some column has to carry the count of the rows.
    const SchemaPtr wanted =
        columns->num_fields() > 0 ? columns : arrow::schema({arrow::field(kMetaColumns[kKeyColumn], arrow::utf8())});
    return ReadLogChanges(table_, slice_, base.get(), wanted);
  }

 private:
  const Snapshot& table_;
  FileSlice slice_;
  PartitionValues partition_;
  std::vector<FieldMapping> mapping_;
};

bool IsReadOptimized(const Options& options) {
  const std::string type = TextOption(options, kQueryType).value_or("snapshot");
  if (type != "snapshot" && type != "read_optimized") {
    Fail(ErrorKind::kUnsupported,
         "{}={} is not supported. Use snapshot or read_optimized; for changes, a scan's `since`.", kQueryType, type);
  }
  return type == "read_optimized";
}

class TableSnapshot final : public SourceSnapshot, public FormerNames {
 public:
  TableSnapshot(Changes rows, Options options, bool asks_index)
      : rows_(std::move(rows)),
        table_(rows_.table),
        options_(std::move(options)),
        asks_index_(asks_index),
        is_read_optimized_(IsReadOptimized(options_)) {
    const SchemaPtr stored = table_->schema();
    schema_ = WithMetaColumns(stored ? *stored : arrow::Schema(arrow::FieldVector()));
  }

  SourceTraits traits() const override {
    return {.is_folder = true,
            .splices_files = !table_->config().has_orc_files(),
            .has_key_filters = true,
            .files_hold_partition_values = true,
            .file_name_column = kMetaColumns[kFileNameColumn],
            .key = table_->config().has_meta_fields() ? std::vector<std::string>{kMetaColumns[kKeyColumn]}
                                                      : table_->config().key_fields()};
  }

  std::string version() const override { return table_->version(); }
  SchemaPtr schema() const override { return schema_; }
  int meta_column_count() const override { return kMetaColumnCount; }
  std::vector<FieldMapping> Mapping() const override { return MappingByHudiRules(schema_->fields(), table_->config()); }
  std::vector<std::string> FormerNamesOf(const std::string& column) const override {
    return hudi::FormerNamesOf(*table_, column);
  }
  std::vector<FieldMapping> MappingAt(const std::string& version) const override {
    if (!table_->schema_history()) return {};
    std::vector<FieldMapping> mapping = Mapping();
    table_->schema_history()->Translate(version, table_->version(), schema_->fields(), mapping);
    return mapping;
  }
  std::string RowCondition() const override { return rows_.condition; }

  SplitListing Splits(const SplitFilter& filter) const override {
    std::map<std::string, PartitionValues> values;
    const std::vector<std::string> partitions = table_->ListUnlocked([&](const std::string& partition) {
      const PartitionValues& known = values[partition] = ParsePartition(table_->config(), *schema_, partition);
      const auto statistics = [&](const ColumnPath& column) {
        return known.contains(column[0]) ? expr::StatisticsOf(known.at(column[0])) : ColumnStatistics();
      };
      return rows_.MayBeIn(partition) && filter.MayMatch(statistics);
    });
    std::vector<FileSlice> slices;
    for (const std::string& partition : partitions)
      std::ranges::move(table_->Slices(partition), std::back_inserter(slices));
    std::erase_if(slices, [&](const FileSlice& slice) { return !rows_.MayBeIn(slice); });

    SplitListing list;
    if (asks_index_ && !is_read_optimized_) {
      if (auto index = NarrowByWriteIndex(*table_, options_, *schema_, filter, slices))
        list.indexes.push_back(std::move(*index));
    }
    for (FileSlice& slice : slices) {
      if (is_read_optimized_) slice.logs.clear();
    }
    NarrowByStatistics(*table_, *schema_, filter, slices);
    for (FileSlice& slice : slices) {
      const PartitionValues& known = values.at(slice.partition);
      list.splits.push_back(std::make_shared<SliceSplit>(*table_, std::move(slice), known));
    }
    return list;
  }

 private:
  Changes rows_;  ///< For a whole version, with no condition.
  std::shared_ptr<const Snapshot> table_;
  Options options_;
  bool asks_index_;
  bool is_read_optimized_;
  SchemaPtr schema_;
};

class HudiSource final : public WritableSource {
 public:
  bool Recognizes(const std::string& location, const Options& options) const override {
    return OpenStorage(location, options)->Exists(kMetaFolder);
  }

  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                             const std::optional<Version>& as_of) const override {
    const std::optional<Version> version = as_of ? as_of : TextOption(options, kAsOf);
    // A write index describes the newest version alone.
    const bool uses_index = !version && BoolOption(options, kUseWriteIndex).value_or(true);
    return std::make_shared<TableSnapshot>(Changes{Snapshot::Open(OpenStorageForOneRead(location, options), version)},
                                           options, uses_index);
  }

  std::shared_ptr<const SourceSnapshot> OpenChanges(const std::string& location, const Options& options,
                                                    const Version& since,
                                                    const std::optional<Version>& until) const override {
    const std::optional<Version> end = until ? until : TextOption(options, kAsOf);
    return std::make_shared<TableSnapshot>(Changes::Between(OpenStorageForOneRead(location, options), since, end),
                                           options, /*asks_index=*/false);
  }

  std::vector<HistoryEntry> History(const std::string& location, const Options& options) const override {
    return hudi::History(*Snapshot::Open(OpenStorageForOneRead(location, options)));
  }

  std::unique_ptr<WritableTable> OpenToWrite(const std::shared_ptr<Storage>& folder, const WriteOptions& options,
                                             const Resources& resources) const override {
    return hudi::OpenToWrite(folder, options, resources);
  }

  std::unique_ptr<TableServices> OpenServices(const std::shared_ptr<Storage>& folder, const Options& options,
                                              const Resources& resources) const override {
    return hudi::OpenServices(folder, options, resources);
  }

  /// It is the newest version, which is the driver's while that has the lock. Later, a task names its files itself.
  std::shared_ptr<const WritableSnapshot> Reopen(std::shared_ptr<Storage> folder, const nlohmann::json& described,
                                                 const Options& options, const Resources& resources) const override {
    return WriteSnapshot::Open(folder, std::make_shared<Settings>(WriteOptions{.options = options}, resources),
                               TableConfig(described.at("properties")));
  }
};

}  // namespace

std::shared_ptr<const Source> MakeSource() { return std::make_shared<HudiSource>(); }

void AddJobs(Jobs& jobs) {
  for (const auto add : {AddRewriteJobs, AddClusterJobs, metadata::AddShardJobs, metadata::AddCompactionJobs})
    add(jobs);
}

}  // namespace lakedex::hudi
