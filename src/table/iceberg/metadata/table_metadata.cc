#include "table/iceberg/metadata/table_metadata.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>

#include <algorithm>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "base/time_text.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "storage/storage.h"

namespace lakedex::iceberg {
namespace {

std::string GunzipMetadata(const std::string& stored) {
  constexpr int64_t kStepBytes = 1 << 20;
  constexpr size_t kMaxBytes = 256 << 20;
  const auto codec = Unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP));
  const auto input = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(stored));
  const auto stream = Unwrap(arrow::io::CompressedInputStream::Make(codec.get(), input));
  std::string text;
  while (true) {
    const BufferPtr bytes = Unwrap(stream->Read(kStepBytes), ErrorKind::kCorrupt);
    if (bytes->size() == 0) return text;
    if (text.size() >= kMaxBytes) Fail(ErrorKind::kUnsupported, "it holds over 256 MiB of JSON. Expire old snapshots.");
    text += std::string_view(*bytes);
  }
}

const Json* FindBy(const Json& list, const char* key, const Json& value) {
  const auto found =
      std::find_if(list.begin(), list.end(), [&](const Json& item) { return item.value(key, Json(0)) == value; });
  return found == list.end() ? nullptr : &*found;
}

/// Version 1 may have one schema and one spec in place of lists, and early writers know no references.
void FillIn(Json& table) {
  if (Member(table, "schemas").empty()) {
    table["current-schema-id"] = table.at("schema").value("schema-id", 0);
    table["schemas"] = Json::array({table.at("schema")});
  }
  if (Member(table, "partition-specs").empty()) {
    table["default-spec-id"] = 0;
    table["partition-specs"] = Json::array({{{"spec-id", 0}, {"fields", table.at("partition-spec")}}});
  }
  for (const char* name : {"refs", "properties"}) {
    if (!table[name].is_object()) table[name] = Json::object();
  }
  for (const char* name : {"snapshots", "snapshot-log"}) {
    if (!table[name].is_array()) table[name] = Json::array();
  }
  if (const Json current = Member(table, "current-snapshot-id"); current.is_number() && current != -1)
    table["refs"][kMainBranch].update({{"snapshot-id", current}, {"type", "branch"}});
}

std::string AsFolder(const std::string& path) {
  std::string folder = WithoutFileScheme(path);
  while (folder.ends_with('/')) folder.pop_back();
  return folder;
}

}  // namespace

bool IsEnginesEntry(std::string_view name) {
  constexpr std::array kStarts = {"added-",
                                  "deleted-",
                                  "removed-",
                                  "total-",
                                  "changed-partition",
                                  "partitions.",
                                  "partition-summaries",
                                  "manifests-",
                                  "entries-processed",
                                  "engine-",
                                  "iceberg-version",
                                  "app-id",
                                  "app-name",
                                  "replace-partitions",
                                  "wap.id",
                                  "published-wap-id",
                                  "source-snapshot-id",
                                  "spark.",
                                  "lakedex."};
  return name == "operation" ||
         std::ranges::any_of(kStarts, [&](const char* start) { return name.starts_with(start); });
}

StoredMetadata StoredMetadata::Read(const std::string& file, const Options& options) {
  return Reading(file, [&] {
    const std::string stored = OpenStorage(WithoutFileScheme(file), options)->Read("");
    return StoredMetadata{file, ParseJson(stored.starts_with("\x1f\x8b") ? GunzipMetadata(stored) : stored)};
  });
}

TableMetadata::TableMetadata(StoredMetadata stored, Options options)
    : stored_(std::move(stored)), options_(std::move(options)) {
  Reading(file(), [&] {
    if (format_version() < 1 || format_version() > 3)
      Fail(ErrorKind::kUnsupported, "it has Iceberg format version {}, and lakedex reads 1 to 3", format_version());
    if (!Member(json(), "encryption-keys").empty())
      Fail(ErrorKind::kUnsupported, "it uses table encryption, which lakedex lacks");
    FillIn(stored_.json);
    for (const auto& entry : json().at("properties").items()) {
      if (entry.value().is_string()) properties_[entry.key()] = entry.value();
    }
    for (const Json& snapshot : json().at("snapshots")) snapshots_.emplace(snapshot.at("snapshot-id"), &snapshot);
    FindFolder();
  });
}

/// A table with no catalog has moved as its metadata has, unless that is kept outside it.
void TableMetadata::FindFolder() {
  const std::string stated = AsFolder(json().at("location"));
  const auto located = [&](const std::string& path) {
    return OpenStorage(WithoutFileScheme(path), options_)->Locate("");
  };
  const std::string home =
      AsFolder(TextOption(properties_, "write.metadata.path").value_or(JoinPath(stated, kMetadataFolder)));
  const std::string here = file().empty() ? "" : std::string(ParentOf(located(file())));
  const bool is_inside = home.starts_with(stated + "/") && here.ends_with(home.substr(stated.size()));
  folder_ = is_inside ? here.substr(0, here.size() - (home.size() - stated.size())) : stated;
  // Hadoop's s3a:// is our s3://.
  const auto without_scheme = [](const std::string& path) {
    return path.substr(std::min(path.find('/'), path.size()));
  };
  has_moved_ = without_scheme(folder_) != without_scheme(stated);
  stated_folders_ = {stated};
  for (const Json& former : TryParseJson(TextOption(properties_, kFormerFoldersProperty).value_or("[]")))
    stated_folders_.push_back(AsFolder(former));
}

const Json* TableMetadata::FindSnapshot(const Json& id) const {
  const auto found = id.is_number() ? snapshots_.find(id) : snapshots_.end();
  return found == snapshots_.end() ? nullptr : found->second;
}

const Json* TableMetadata::HeadOf(const std::string& reference) const {
  const Json& id = Member(Member(json().at("refs"), reference), "snapshot-id");
  const Json* snapshot = FindSnapshot(id);
  if (snapshot == nullptr && !id.is_null())
    Fail(ErrorKind::kCorrupt, "{} has no snapshot {}, which '{}' names", file(), id.dump(), reference);
  return snapshot;
}

std::vector<const Json*> TableMetadata::Ancestry(const Json* snapshot) const {
  std::vector<const Json*> ancestry;
  // Damaged metadata may have a circle.
  for (; snapshot != nullptr && ancestry.size() < snapshots_.size();
       snapshot = FindSnapshot(Member(*snapshot, "parent-snapshot-id")))
    ancestry.push_back(snapshot);
  return ancestry;
}

const Json& TableMetadata::SchemaOf(const Json* snapshot) const {
  const bool has_own = snapshot != nullptr && Member(*snapshot, "schema-id").is_number();
  const Json& id = has_own ? snapshot->at("schema-id") : json().at("current-schema-id");
  const Json* schema = FindBy(json().at("schemas"), "schema-id", id);
  if (schema == nullptr) Fail(ErrorKind::kCorrupt, "it lacks schema {}", id.dump());
  return *schema;
}

const Json& TableMetadata::SnapshotAt(int64_t millis) const {
  const Json* snapshot = nullptr;
  for (const Json& entry : json().at("snapshot-log")) {
    if (entry.at("timestamp-ms") <= millis) snapshot = FindSnapshot(entry.at("snapshot-id"));
  }
  if (snapshot == nullptr)
    Fail(ErrorKind::kNotFound, "it has no snapshot as of {}; see its history", FormatMillis(millis));
  return *snapshot;
}

TableMetadata::Chosen TableMetadata::Choose(const std::optional<Version>& as_of) const {
  if (!as_of) return {HeadOf(kMainBranch), &SchemaOf(nullptr)};
  const auto* text = std::get_if<std::string>(&*as_of);
  const Json* snapshot = nullptr;
  if (text != nullptr && json().at("refs").contains(*text)) {
    const Json& reference = json().at("refs").at(*text);
    snapshot = HeadOf(*text);
    if (reference.at("type") == "branch") return {snapshot, &SchemaOf(nullptr)};
  } else if (const std::optional<int64_t> id = text != nullptr ? ParseInteger(*text) : std::nullopt) {
    snapshot = FindSnapshot(*id);
    if (snapshot == nullptr)
      Fail(ErrorKind::kNotFound, "it has no snapshot {}, which may have expired; see its history", *id);
  } else if (const std::optional<int64_t> millis = MillisOf(*as_of)) {
    snapshot = &SnapshotAt(*millis);
  } else {
    std::vector<std::string> names;
    for (const auto& reference : json().at("refs").items()) names.push_back(reference.key());
    Fail(ErrorKind::kNotFound, "'{}' is no snapshot id, tag, branch or time of it.{}", *text, DidYouMean(*text, names));
  }
  return {snapshot, &SchemaOf(snapshot)};
}

std::vector<const Json*> TableMetadata::Schemas() const {
  std::vector<const Json*> schemas;
  for (const Json& schema : json().at("schemas")) schemas.push_back(&schema);
  std::ranges::sort(schemas, std::greater(), [](const Json* schema) { return schema->value("schema-id", 0); });
  return schemas;
}

const Json& TableMetadata::Spec(int64_t id) const {
  const Json* spec = FindBy(json().at("partition-specs"), "spec-id", id);
  if (spec == nullptr) Fail(ErrorKind::kCorrupt, "{} lacks partition spec {}", file(), id);
  return spec->at("fields");
}

Json TableMetadata::NameMapping() const {
  const std::optional<std::string> text = TextOption(properties_, "schema.name-mapping.default");
  return text ? ParseJson(*text) : Json();
}

std::vector<HistoryEntry> TableMetadata::History() const {
  std::vector<HistoryEntry> history;
  for (const Json& snapshot : json().at("snapshots")) {
    const Json summary = snapshot.value("summary", Json::object());
    const auto count = [&](const char* name) { return ParseInteger(summary.value(name, "0")).value_or(0); };
    const bool is_counted = summary.contains("lakedex.updated");
    history.push_back(
        {.instant = snapshot.at("snapshot-id").dump(),
         .completed_at = FormatMillis(snapshot.at("timestamp-ms")),
         .action = "snapshot",
         .operation = summary.value("operation", ""),
         .inserted = count(is_counted ? "lakedex.inserted" : "added-records"),
         .updated = count("lakedex.updated"),
         .deleted = is_counted ? count("lakedex.deleted") : count("deleted-records") + count("added-position-deletes"),
         .files_written = count("added-data-files") + count("added-delete-files"),
         .bytes_written = count("added-files-size"),
         .time = TimeOfMillis(snapshot.at("timestamp-ms"))});
    for (const auto& entry : summary.items()) {
      if (entry.value().is_string() && !IsEnginesEntry(entry.key()))
        history.back().metadata[entry.key()] = entry.value();
    }
  }
  std::ranges::stable_sort(history, {}, &HistoryEntry::completed_at);
  return history;
}

std::string TableMetadata::Relocate(const std::string& path) const {
  std::string location = WithoutFileScheme(path);
  if (location.starts_with(folder_ + "/")) return location;
  for (const std::string& stated : stated_folders_) {
    if (location.starts_with(stated + "/")) return folder_ + location.substr(stated.size());
  }
  if (!location.starts_with('/') && location.find("://") == std::string::npos) return folder_ + "/" + location;
  return location;
}

}  // namespace lakedex::iceberg
