#include "table/iceberg/iceberg_source.h"

#include "base/errors.h"
#include "base/option_values.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "base/text.h"
#include "storage/locations.h"
#include "table/iceberg/metadata/data_split.h"
#include "table/iceberg/metadata/version_hint.h"
#include "table/iceberg/write/iceberg_table.h"
#include "table/iceberg/write/services.h"
#include "table/version_options.h"
#include "write_index/registry.h"

namespace lakedex::iceberg {
namespace {

class IcebergSnapshot final : public SourceSnapshot {
 public:
  IcebergSnapshot(StoredMetadata stored, const Options& options, const std::optional<Version>& as_of)
      : table_(std::move(stored), options),
        chosen_(Reading(table_.file(), [&] { return table_.Choose(as_of); })),
        schema_(Reading(table_.file(),
                        [&] { return IcebergSchema(chosen_.schema->at("fields"), table_.NameMapping()); })) {}

  std::string version() const override {
    return chosen_.snapshot == nullptr ? "" : chosen_.snapshot->at("snapshot-id").dump();
  }
  SourceTraits traits() const override { return {.splices_files = true, .key = Key()}; }
  SchemaPtr schema() const override { return schema_.arrow; }
  std::vector<FieldMapping> Mapping() const override { return schema_.mapping; }

  SplitListing Splits(const SplitFilter& filter) const override {
    if (chosen_.snapshot == nullptr) return {};
    const OverlapScope overlap(IsUri(table_.file()));
    PartitionFilter partitions(schema_, filter);
    std::vector<ManifestFile> manifests = ListManifests(table_, *chosen_.snapshot).files;
    std::erase_if(manifests, [&](const ManifestFile& manifest) { return !MayMatch(manifest, partitions); });
    std::ranges::reverse(manifests);  // Writers list the newest first.

    std::vector<Entry> data;
    std::vector<Entry> delete_files;
    std::map<std::string, bool> is_wanted;
    for (auto& entries :
         ParallelMap(manifests, [&](const ManifestFile& file) { return ReadManifest(table_, file).entries; })) {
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
    if (const std::vector<std::string> key = Key();
        !key.empty() && BoolOption(table_.options(), kUseWriteIndex).value_or(true)) {
      NarrowByKeyIndex(table_.folder(), table_.uuid(), *ReadRequest::ForAll(schema(), Mapping(), table_.options()), key,
                       filter, list);
    }
    return list;
  }

 private:
  std::vector<std::string> Key() const {
    const std::vector<std::string> given = SplitList(TextOption(table_.options(), option::kKey).value_or(""));
    const std::vector<std::string> recorded =
        Reading(table_.file(), [&] { return RecordedIdentity(table_, *chosen_.schema, schema_).key; });
    return given.empty() || (!recorded.empty() && table_.properties().contains(kKeyProperty)) ? recorded : given;
  }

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
  IcebergSchema schema_;
};

class IcebergSource final : public WritableSource {
 public:
  explicit IcebergSource(StoreOpener open_catalog) : open_catalog_(std::move(open_catalog)) {}

  bool Recognizes(const std::string& location, const Options& options) const override {
    return IsTable(location, options);
  }

  std::string Home(const std::string& location) const override { return std::string(TableFolder(location)); }

  std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                             const std::optional<Version>& as_of) const override {
    return std::make_shared<IcebergSnapshot>(Load(location, options), options, VersionToRead(kFormat, options, as_of));
  }

  std::vector<HistoryEntry> History(const std::string& location, const Options& options) const override {
    const TableMetadata table(Load(location, options), options);
    return Reading(table.file(), [&] { return table.History(); });
  }

  std::unique_ptr<WritableTable> OpenToWrite(const std::shared_ptr<Storage>& folder, const WriteOptions& options,
                                             const Resources& resources) const override {
    const WriteSettings settings = ParseOptions(options, resources);
    return std::make_unique<IcebergTable>(folder, settings, StoreOf(folder->Locate(""), settings.options));
  }

  std::unique_ptr<TableServices> OpenServices(const std::shared_ptr<Storage>& folder, const Options& options,
                                              const Resources& resources) const override {
    return iceberg::OpenServices(folder, StoreOf(folder->Locate(""), options), options, resources);
  }

  std::shared_ptr<const WritableSnapshot> Reopen(std::shared_ptr<Storage> folder, const nlohmann::json& described,
                                                 const Options& options, const Resources& resources) const override {
    const std::string file = described.at("file");
    StoredMetadata stored =
        file.empty() ? StoredMetadata{"", described.at("new")} : StoredMetadata::Read(file, options);
    return std::make_shared<WriteSnapshot>(std::move(folder), ParseOptions({.options = options}, resources),
                                           std::move(stored));
  }

 private:
  std::shared_ptr<MetadataStore> StoreOf(const std::string& location, const Options& options) const {
    return TextOption(options, kCatalogFolderOption) == location ? open_catalog_(options)
                                                                 : OpenFolderStore(location, options);
  }

  StoredMetadata Load(const std::string& location, const Options& options) const {
    if (std::optional<StoredMetadata> stored = StoreOf(location, options)->Load()) return *std::move(stored);
    Fail(ErrorKind::kNotFound, "there is no Iceberg table at {}: {} has no numbered .metadata.json file", location,
         JoinPath(location, kMetadataFolder));
  }

  StoreOpener open_catalog_;
};

}  // namespace

std::shared_ptr<const Source> MakeSource(StoreOpener open_catalog) {
  return std::make_shared<IcebergSource>(std::move(open_catalog));
}

}  // namespace lakedex::iceberg
