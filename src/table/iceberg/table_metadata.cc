#include "table/iceberg/table_metadata.h"

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>

#include <map>

#include <cstdlib>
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

constexpr std::string_view kFolder = "metadata";
constexpr const char* kGuessOption = "lakedex.iceberg.guess_version";
constexpr std::string_view kHint = "version-hint.text";

bool IsMetadataName(std::string_view name) {
  return !name.starts_with('.') && (name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz"));
}

/// 7 for "v7.metadata.json" and for "00007-<uuid>.metadata.json".
std::optional<int64_t> VersionOf(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  return ParseInteger(name.substr(0, name.find_first_of("-.")));
}

bool MayGuessVersion(const Options& options) {
  return BoolOption(WithEnvironment(options, {kGuessOption}), kGuessOption).value_or(false);
}

std::string FindCurrentFile(const std::string& location, const Options& options) {
  if (IsMetadataName(NameOf(location))) return location;
  const std::shared_ptr<Storage> folder = OpenStorage(location, options)->Child(kFolder);
  const std::string hint = folder->Exists(kHint) ? std::string(Trim(folder->Read(kHint))) : "";
  std::map<int64_t, std::vector<std::string>> by_version;
  for (const std::string& name : folder->ListNames("")) {
    if (!IsMetadataName(name)) continue;
    if (!hint.empty() && (name == hint || name.starts_with(hint + "."))) return folder->Locate(name);
    if (const std::optional<int64_t> version = VersionOf(name)) by_version[*version].push_back(name);
  }
  // The hint is written after the commit, so a later file counts; an earlier one alone means a loss.
  const std::optional<int64_t> hinted = VersionOf(hint);
  if (hinted && (by_version.empty() || by_version.rbegin()->first < *hinted)) {
    Fail(ErrorKind::kCorrupt, "{} is missing, though {} names it. Restore it from a copy.",
         folder->Locate(fmt::format("v{}.metadata.json", *hinted)), kHint);
  }
  if (by_version.empty()) {
    Fail(ErrorKind::kNotFound, "there is no Iceberg table at {}: {} has no numbered .metadata.json file", location,
         folder->Locate(""));
  }
  const std::vector<std::string>& newest = by_version.rbegin()->second;
  if (newest.size() > 1) {
    Reject("cannot tell which of {} is current in {}. Open the one that the table's catalog names.",
           Join(newest, " and "), folder->Locate(""));
  }
  // Only a file named "v<number>" is committed by being there, and only the hint says that no catalog has taken over.
  const bool is_certain = hinted && (newest[0].starts_with('v') || *hinted == by_version.rbegin()->first);
  if (!is_certain && !MayGuessVersion(options)) {
    Reject(
        "cannot tell the current version of the Iceberg table at {}: no {} names {}, which may be uncommitted or of a "
        "dropped table. Open the table through its catalog, or open the metadata file that the catalog names; or, to "
        "read the highest one anyway, set the option {}=true.",
        location, kHint, newest[0], kGuessOption);
  }
  return folder->Locate(newest[0]);
}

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

}  // namespace

bool IsTable(const std::string& location, const Options& options) {
  if (IsMetadataName(NameOf(location))) return true;
  return std::ranges::any_of(OpenStorage(location, options)->ListNames(kFolder), [](const std::string& name) {
    return IsMetadataName(name) || name == kHint || (name.starts_with("snap-") && name.ends_with(".avro"));
  });
}

std::string_view TableFolder(std::string_view location) {
  if (!IsMetadataName(NameOf(location))) return location;
  return NameOf(ParentOf(location)) == kFolder ? ParentOf(ParentOf(location)) : ParentOf(location);
}

TableMetadata::TableMetadata(const std::string& location, const Options& options)
    : options_(options), file_(FindCurrentFile(location, options)) {
  Reading(file_, [&] {
    const std::string stored = OpenStorage(file_, options)->Read("");
    json_ = ParseJson(stored.starts_with("\x1f\x8b") ? GunzipMetadata(stored) : stored);
    if (const int version = json_.at("format-version"); version < 1 || version > 3) {
      Fail(ErrorKind::kUnsupported, "it has Iceberg format version {}, and lakedex reads 1 to 3", version);
    }
    if (!Member("encryption-keys").empty())
      Fail(ErrorKind::kUnsupported, "it uses table encryption, which lakedex lacks");
    stated_folder_ = WithoutFileScheme(json_.at("location").get<std::string>());
  });
  while (stated_folder_.ends_with('/')) stated_folder_.pop_back();
  // The table has moved as its metadata has, unless that is kept outside it.
  const Json& elsewhere = lakedex::Member(Member("properties"), "write.metadata.path");
  std::string home =
      elsewhere.is_string() ? WithoutFileScheme(elsewhere.get<std::string>()) : JoinPath(stated_folder_, kFolder);
  while (home.ends_with('/')) home.pop_back();
  const std::string_view here = ParentOf(file_);
  const bool is_inside = home.starts_with(stated_folder_ + "/") && here.ends_with(home.substr(stated_folder_.size()));
  folder_ = is_inside ? here.substr(0, here.size() - (home.size() - stated_folder_.size())) : stated_folder_;
}

const Json& TableMetadata::Member(const char* name) const {
  static const Json kAbsent;
  return json_.contains(name) ? json_.at(name) : kAbsent;
}

const Json* TableMetadata::FindSnapshot(int64_t id) const { return FindBy(Member("snapshots"), "snapshot-id", id); }

/// With no snapshot, the current one.
const Json& TableMetadata::SchemaOf(const Json* snapshot) const {
  if (Member("schemas").empty()) return json_.at("schema");
  const bool has_own = snapshot != nullptr && snapshot->value("schema-id", Json()).is_number();
  const Json& id = has_own ? snapshot->at("schema-id") : json_.at("current-schema-id");
  const Json* schema = FindBy(Member("schemas"), "schema-id", id);
  if (schema == nullptr) Fail(ErrorKind::kCorrupt, "it lacks schema {}", id.dump());
  return *schema;
}

const Json& TableMetadata::SnapshotAt(int64_t millis) const {
  const Json* snapshot = nullptr;
  for (const Json& entry : Member("snapshot-log")) {
    if (entry.at("timestamp-ms") <= millis) snapshot = FindSnapshot(entry.at("snapshot-id"));
  }
  if (snapshot == nullptr)
    Fail(ErrorKind::kNotFound, "it has no snapshot as of {}; see its history", FormatMillis(millis));
  return *snapshot;
}

TableMetadata::Chosen TableMetadata::Choose(const std::optional<Version>& as_of) const {
  const auto require = [&](int64_t id, ErrorKind kind) {
    const Json* snapshot = FindSnapshot(id);
    if (snapshot == nullptr) Fail(kind, "it has no snapshot {}, which may have expired; see its history", id);
    return snapshot;
  };
  if (!as_of) {
    const Json& current = Member("current-snapshot-id");
    return {current.is_null() || current == -1 ? nullptr : require(current, ErrorKind::kCorrupt), &SchemaOf(nullptr)};
  }
  const auto* text = std::get_if<std::string>(&*as_of);
  const Json* snapshot = nullptr;
  if (text != nullptr && Member("refs").contains(*text)) {
    const Json& reference = Member("refs").at(*text);
    snapshot = require(reference.at("snapshot-id"), ErrorKind::kCorrupt);
    if (reference.at("type") == "branch") return {snapshot, &SchemaOf(nullptr)};
  } else if (const std::optional<int64_t> id = text != nullptr ? ParseInteger(*text) : std::nullopt) {
    snapshot = require(*id, ErrorKind::kNotFound);
  } else if (const std::optional<int64_t> millis = MillisOf(*as_of)) {
    snapshot = &SnapshotAt(*millis);
  } else {
    std::vector<std::string> names;
    for (const auto& reference : Member("refs").items()) names.push_back(reference.key());
    Fail(ErrorKind::kNotFound, "'{}' is no snapshot id, tag, branch or time of it.{}", *text, DidYouMean(*text, names));
  }
  return {snapshot, &SchemaOf(snapshot)};
}

std::vector<const Json*> TableMetadata::Schemas() const {
  std::vector<const Json*> schemas;
  for (const Json& schema : Member("schemas")) schemas.push_back(&schema);
  std::ranges::sort(schemas, std::greater(), [](const Json* schema) { return schema->value("schema-id", 0); });
  return schemas;
}

const Json& TableMetadata::Spec(int64_t id) const {
  if (Member("partition-specs").empty()) return json_.at("partition-spec");
  const Json* spec = FindBy(Member("partition-specs"), "spec-id", id);
  if (spec == nullptr) Fail(ErrorKind::kCorrupt, "{} lacks partition spec {}", file_, id);
  return spec->at("fields");
}

Json TableMetadata::NameMapping() const {
  constexpr const char* kProperty = "schema.name-mapping.default";
  const Json& properties = Member("properties");
  return properties.contains(kProperty) ? ParseJson(properties.at(kProperty).get<std::string>()) : Json();
}

std::vector<HistoryEntry> TableMetadata::History() const {
  std::vector<HistoryEntry> history;
  for (const Json& snapshot : Member("snapshots")) {
    const Json summary = snapshot.value("summary", Json::object());
    const auto count = [&](const char* name) { return ParseInteger(summary.value(name, "0")).value_or(0); };
    history.push_back({.instant = snapshot.at("snapshot-id").dump(),
                       .completed_at = FormatMillis(snapshot.at("timestamp-ms")),
                       .action = "snapshot",
                       .operation = summary.value("operation", ""),
                       .inserted = count("added-records"),
                       .deleted = count("deleted-records") + count("added-position-deletes"),
                       .files_written = count("added-data-files") + count("added-delete-files"),
                       .bytes_written = count("added-files-size")});
  }
  std::ranges::stable_sort(history, {}, &HistoryEntry::completed_at);
  return history;
}

std::string TableMetadata::Relocate(const std::string& path) const {
  std::string location = WithoutFileScheme(path);
  if (location.starts_with(stated_folder_ + "/")) return folder_ + location.substr(stated_folder_.size());
  if (!location.starts_with('/') && location.find("://") == std::string::npos) return folder_ + "/" + location;
  return location;
}

}  // namespace lakedex::iceberg
