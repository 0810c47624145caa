#include "catalog/iceberg_entries.h"

#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/text.h"
#include "catalog/settings.h"
#include "catalog/web_service.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex::catalog {
namespace {

using iceberg::StoredMetadata;
using iceberg::TableMetadata;

constexpr std::string_view kOwnScheme = "own://";

std::string HiveTypeOf(const Json& type) {
  static const std::map<std::string, std::string> kOtherNames = {
      {"long", "bigint"}, {"time", "string"}, {"uuid", "string"}, {"unknown", "void"}};
  if (type.is_string()) {
    std::string name = type;
    std::erase(name, ' ');
    if (name.starts_with("timestamp")) return "timestamp";
    return name.starts_with("fixed") ? "binary" : kOtherNames.contains(name) ? kOtherNames.at(name) : name;
  }
  if (type.at("type") == "list") return fmt::format("array<{}>", HiveTypeOf(type.at("element")));
  if (type.at("type") == "map")
    return fmt::format("map<{},{}>", HiveTypeOf(type.at("key")), HiveTypeOf(type.at("value")));
  std::vector<std::string> members;
  for (const Json& field : type.at("fields"))
    members.push_back(field.at("name").get<std::string>() + ":" + HiveTypeOf(field.at("type")));
  return fmt::format("struct<{}>", Join(members, ","));
}

/// Engines plan by these figures, and show them.
void NoteSnapshot(const Json* snapshot, Options& properties) {
  const Options summary = snapshot != nullptr ? TextsIn(Member(*snapshot, "summary")) : Options();
  for (const auto& [ours, theirs] : {std::pair("total-data-files", "numFiles"), std::pair("total-records", "numRows"),
                                     std::pair("total-files-size", "totalSize")})
    summary.contains(ours) ? void(properties[theirs] = summary.at(ours)) : void(properties.erase(theirs));
  for (const char* name : {"COLUMN_STATS_ACCURATE", "current-snapshot-id", "current-snapshot-timestamp-ms",
                           "current-snapshot-summary", "current-schema"})
    properties.erase(name);
  if (snapshot == nullptr) return;
  properties["current-snapshot-id"] = snapshot->at("snapshot-id").dump();
  properties["current-snapshot-timestamp-ms"] = snapshot->at("timestamp-ms").dump();
}

class PointerStore final : public iceberg::MetadataStore {
 public:
  PointerStore(std::shared_ptr<Catalog> catalog, TableName name, Options options)
      : catalog_(std::move(catalog)), name_(std::move(name)), options_(std::move(options)) {}

  std::optional<StoredMetadata> Load() override {
    const TableInfo entry = catalog_->GetTable(name_);
    if (!IsIcebergEntry(*catalog_, entry))
      Fail(ErrorKind::kNotFound, "{} is no longer an Iceberg table", name_.ToString());
    return StoredMetadata::Read(entry.properties.at(kMetadataLocationProperty), options_);
  }

  std::optional<StoredMetadata> Commit(const TableMetadata& base, const Json& updates, int64_t now_millis) override {
    StoredMetadata next = WriteMetadataFile(iceberg::Updated(base, updates, now_millis), base.file(), options_);
    const auto change = [&](TableInfo entry) {
      for (const Json& update : updates) {
        for (const auto& [name, value] : TextsIn(Member(update, "updates"))) entry.properties[name] = value;
        for (const Json& name : Member(update, "removals")) entry.properties.erase(name.get<std::string>());
      }
      entry.properties["previous_metadata_location"] = base.file();
      return EntryFor(std::move(entry), next);
    };
    const auto forget = [&] {
      OpenStorage(WithoutFileScheme(ParentOf(next.file)), options_)->Delete(NameOf(next.file));
    };
    try {
      const bool takes_lock = BoolOption(base.properties(), "engine.hive.lock-enabled").value_or(true);
      if (catalog_->SwapMetadata({name_, base.file(), change, takes_lock})) {
        iceberg::DeleteDroppedMetadata(base, next.json);
        return next;
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCommitUnknown) forget();
      throw;
    }
    // A request that was sent twice loses to itself.
    const StoredMetadata now = *Load();
    const auto is_ours = [&](const Json& entry) { return Member(entry, "metadata-file") == next.file; };
    if (now.file != next.file && std::ranges::none_of(Member(now.json, "metadata-log"), is_ours)) forget();
    return std::nullopt;
  }

 private:
  std::shared_ptr<Catalog> catalog_;
  TableName name_;
  Options options_;
};

class OwnStore final : public iceberg::MetadataStore {
 public:
  OwnStore(IcebergCatalog catalog, std::string table) : catalog_(std::move(catalog)), table_(std::move(table)) {}

  std::optional<StoredMetadata> Load() override { return Ask(""); }

  std::optional<StoredMetadata> Commit(const TableMetadata& base, const Json& updates,
                                       int64_t /*now_millis*/) override {
    return Ask(Json{{"requirements", iceberg::RequirementsOf(base, updates)}, {"updates", updates}}.dump());
  }

 private:
  std::optional<StoredMetadata> Ask(const std::string& request) const {
    const std::optional<std::string> answer = catalog_(table_, request);
    if (!answer) return std::nullopt;
    try {
      Json loaded = ParseJson(*answer);
      return StoredMetadata{loaded.at("metadata-location"), std::move(loaded.at("metadata"))};
    } catch (...) {
      Fail(request.empty() ? ErrorKind::kIo : ErrorKind::kCommitUnknown, "the catalog of {} gave no metadata", table_);
    }
  }

  IcebergCatalog catalog_;
  std::string table_;
};

struct OwnCatalogs {
  std::mutex mutex;
  std::map<std::string, IcebergCatalog> by_uri;
};

OwnCatalogs& TheOwnCatalogs() {
  static OwnCatalogs catalogs;
  return catalogs;
}

}  // namespace

bool IsIcebergEntry(const Catalog& catalog, const TableInfo& table) {
  return !catalog.uri().empty() && Lower(TextOption(table.properties, "table_type").value_or("")) == iceberg::kFormat &&
         table.properties.contains(kMetadataLocationProperty);
}

std::shared_ptr<iceberg::MetadataStore> OpenIcebergStore(const Options& options) {
  const std::string uri = TextOption(options, iceberg::kCatalogUriOption).value_or("");
  const std::string table = TextOption(options, iceberg::kCatalogTableOption).value_or("");
  if (!uri.starts_with(kOwnScheme))
    return ReopenCatalog(uri, options)->IcebergStore(TableName::Parse(table, kDefaultDatabase), options);
  const std::scoped_lock lock(TheOwnCatalogs().mutex);
  if (!TheOwnCatalogs().by_uri.contains(uri))
    Fail(ErrorKind::kUnsupported,
         "the catalog of {} belongs to another process. Open the table through lakedex.connect.", table);
  return std::make_shared<OwnStore>(TheOwnCatalogs().by_uri.at(uri), table);
}

Options OptionsToReach(const std::string& catalog_uri, const std::string& name, const TableInfo& table,
                       Options options) {
  const std::string& file = table.properties.at(kMetadataLocationProperty);
  const bool is_usual = NameOf(ParentOf(file)) == iceberg::kMetadataFolder;
  const std::string folder = WithoutFileScheme(is_usual ? ParentOf(ParentOf(file)) : table.storage.location);
  options.merge(Options(table.access));
  options[iceberg::kCatalogFolderOption] = OpenStorage(folder, options)->Locate("");
  options[iceberg::kCatalogUriOption] = catalog_uri;
  options[iceberg::kCatalogTableOption] = name;
  return options;
}

TableInfo EntryFor(TableInfo entry, const StoredMetadata& metadata) {
  const TableMetadata table({"", metadata.json}, {});
  if (entry.storage.serde.empty() && entry.storage.location.empty()) {
    entry.type = kExternalTable;
    entry.storage = {.input_format = "org.apache.hadoop.mapred.FileInputFormat",
                     .output_format = "org.apache.hadoop.mapred.FileOutputFormat",
                     .serde = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"};
    entry.properties.merge(Options(table.properties()));
    entry.properties.insert({{"EXTERNAL", "TRUE"}, {"table_type", "ICEBERG"}, {"uuid", table.uuid()}});
  }
  entry.storage.location = WithoutFileScheme(table.json().at("location").get<std::string>());
  entry.storage.columns.clear();
  for (const Json& field : table.SchemaOf(nullptr).at("fields"))
    entry.storage.columns.push_back({field.at("name"), HiveTypeOf(field.at("type")), TextsIn(field)["doc"]});
  entry.properties[kMetadataLocationProperty] = metadata.file;
  entry.properties["snapshot-count"] = std::to_string(table.json().at("snapshots").size());
  NoteSnapshot(table.HeadOf(iceberg::kMainBranch), entry.properties);
  return entry;
}

std::shared_ptr<iceberg::MetadataStore> OpenPointerStore(std::shared_ptr<Catalog> catalog, TableName name,
                                                         Options options) {
  return std::make_shared<PointerStore>(std::move(catalog), std::move(name), std::move(options));
}

StoredMetadata WriteMetadataFile(Json metadata, const std::string& earlier_file, const Options& options) {
  const std::string_view earlier = NameOf(earlier_file);
  const int64_t version = ParseInteger(earlier.substr(0, earlier.find('-'))).value_or(-1) + 1;
  std::string folder = TextOption(TextsIn(Member(metadata, "properties")), "write.metadata.path").value_or("");
  if (folder.empty()) folder = JoinPath(metadata.at("location").get<std::string>(), iceberg::kMetadataFolder);
  const std::string name = fmt::format("{:05}-{}.metadata.json", version, RandomUuid());
  OpenStorage(WithoutFileScheme(folder), options)->Put(name, metadata.dump());
  return {JoinPath(folder, name), std::move(metadata)};
}

TableInfo EntryIn(const TableName& name, const Json& loaded, Options offered, const Options& options) {
  const Json& metadata = loaded.at("metadata");
  const std::string location = metadata.at("location");
  for (const auto& [key, value] : TextsIn(Member(loaded, "config"))) offered[key] = value;
  // Of the credentials whose prefixes fit the table, the longest counts.
  std::map<size_t, Options> fitting;
  for (const Json& credential : Member(loaded, "storage-credentials")) {
    if (const std::string prefix = credential.at("prefix"); (location + "/").starts_with(prefix))
      fitting[prefix.size()] = TextsIn(credential.at("config"));
  }
  for (const auto& [key, value] : fitting.empty() ? Options() : fitting.rbegin()->second) offered[key] = value;
  TableInfo entry = {name,
                     kExternalTable,
                     {.location = WithoutFileScheme(location)},
                     {},
                     TextsIn(Member(metadata, "properties")),
                     OfferedStorageOptions(offered, options)};
  entry.properties["table_type"] = "ICEBERG";
  entry.properties[kMetadataLocationProperty] = loaded.at("metadata-location");
  return entry;
}

std::string AddIcebergCatalog(const std::string& name, IcebergCatalog catalog) {
  const std::scoped_lock lock(TheOwnCatalogs().mutex);
  return TheOwnCatalogs().by_uri.insert_or_assign(std::string(kOwnScheme) + name, std::move(catalog)).first->first;
}

}  // namespace lakedex::catalog
