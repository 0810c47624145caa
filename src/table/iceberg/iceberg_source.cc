#include "table/iceberg/iceberg_source.h"

#include "base/errors.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "storage/locations.h"
#include "table/iceberg/deletes.h"
#include "table/iceberg/entry_split.h"
#include "table/version_options.h"

namespace lakedex::iceberg {
namespace {

class DataSplit final : public EntrySplit {
 public:
  DataSplit(const TableMetadata& table, const TableSchema& schema, Entry entry, std::shared_ptr<const Deletes> deletes)
      : EntrySplit(table, schema, std::move(entry)), deletes_(std::move(deletes)) {}

  std::string Name() const override { return SourceSplit::Name() + deletes_->Describe(entry()); }

  RowChanges ReadChanges(const SchemaPtr& /*columns*/) const override {
    return {.deleted = deletes_->RowsDeletedFrom(entry())};
  }

 private:
  std::shared_ptr<const Deletes> deletes_;
};

class IcebergSnapshot final : public SourceSnapshot {
 public:
  IcebergSnapshot(const std::string& location, const Options& options, const std::optional<Version>& as_of)
      : table_(location, options),
        chosen_(Reading(table_.file(), [&] { return table_.Choose(as_of); })),
        schema_(
            Reading(table_.file(), [&] { return TableSchema(chosen_.schema->at("fields"), table_.NameMapping()); })) {}

  std::string version() const override {
    return chosen_.snapshot == nullptr ? "" : chosen_.snapshot->at("snapshot-id").dump();
  }
  SchemaPtr schema() const override { return schema_.arrow; }
  std::vector<FieldMapping> Mapping() const override { return schema_.mapping; }

  SplitListing Splits(const SplitFilter& filter) const override {
    if (chosen_.snapshot == nullptr) return {};
    const OverlapScope overlap(IsUri(table_.file()));
    PartitionFilter partitions(schema_, filter);
    std::vector<ManifestFile> manifests = ListManifests(table_, *chosen_.snapshot);
    std::erase_if(manifests, [&](const ManifestFile& manifest) { return !MayMatch(manifest, partitions); });
    std::ranges::reverse(manifests);  // Writers list the newest first.

    std::vector<Entry> data;
    std::vector<Entry> delete_files;
    std::map<std::string, bool> is_wanted;
    for (auto& entries : ParallelMap(manifests, [&](const ManifestFile& file) { return ReadManifest(table_, file); })) {
      for (Entry& entry : entries) {
        const auto [partition, is_new] = is_wanted.try_emplace(entry.PartitionKey());
        if (is_new) partition->second = MayMatch(entry, partitions);
        if (partition->second) (entry.content() == Content::kData ? data : delete_files).push_back(std::move(entry));
      }
    }
    const auto deletes = std::make_shared<const Deletes>(table_, delete_files);
    SplitListing list;
    for (Entry& entry : data)
      list.splits.push_back(std::make_shared<DataSplit>(table_, schema_, std::move(entry), deletes));
    return list;
  }

 private:
  bool MayMatch(const ManifestFile& manifest, PartitionFilter& filter) const {
    if (manifest.partitions.empty()) return true;
    const PartitionSpec spec =
        Reading(table_.file(), [&] { return PartitionSpec(*manifest.spec_id, table_.Spec(*manifest.spec_id)); });
    for (size_t i = 0; i < spec.fields.size() && spec.fields.size() == manifest.partitions.size(); ++i) {
      if (!filter.MayMatch(spec.fields[i], manifest.partitions[i])) return false;
    }
    return true;
  }

  static bool MayMatch(const Entry& entry, PartitionFilter& filter) {
    for (size_t i = 0; i < entry.spec().fields.size(); ++i) {
      if (!filter.MayMatch(entry.spec().fields[i], *entry.PartitionValue(i))) return false;
    }
    return true;
  }

  TableMetadata table_;
  TableMetadata::Chosen chosen_;
  TableSchema schema_;
};

class IcebergSource final : public Source {
 public:
  bool Recognizes(const std::string& location, const Options& options) const override {
    return IsTable(location, options);
  }

  std::string Home(const std::string& location) const override { return std::string(TableFolder(location)); }

  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                             const std::optional<Version>& as_of) const override {
    return std::make_shared<IcebergSnapshot>(location, options, VersionToRead("iceberg", options, as_of));
  }

  std::vector<HistoryEntry> History(const std::string& location, const Options& options) const override {
    const TableMetadata table(location, options);
    return Reading(table.file(), [&] { return table.History(); });
  }
};

}  // namespace

std::shared_ptr<const Source> MakeSource() { return std::make_shared<IcebergSource>(); }

}  // namespace lakedex::iceberg
