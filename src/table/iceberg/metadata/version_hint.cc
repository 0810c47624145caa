#include "table/iceberg/metadata/version_hint.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/gzip.h"
#include "base/interrupt.h"
#include "base/option_values.h"
#include "base/text.h"
#include "storage/open/open.h"

namespace lakedex::iceberg {
namespace {

constexpr const char* kGuessOption = "lakedex.iceberg.guess_version";
constexpr std::string_view kHint = "version-hint.text";
constexpr std::string_view kRegisteredMark = "_lakedex_registered";

/// Spark writes the next metadata under a UUID, and then renames it.
bool IsDraft(std::string_view name) {
  constexpr size_t kUuidCharacters = 36;
  return name.find('.') == kUuidCharacters && IsMetadataFile(name);
}

/// 7 for "v7.metadata.json" and for "00007-<uuid>.metadata.json".
std::optional<int64_t> VersionOf(std::string_view name) {
  if (name.starts_with('v')) name.remove_prefix(1);
  return ParseInteger(name.substr(0, name.find_first_of("-.")));
}

class FolderStore final : public MetadataStore {
 public:
  FolderStore(std::string location, Options options) : location_(std::move(location)), options_(std::move(options)) {}

  std::optional<StoredMetadata> Load() override {
    const std::string file = IsMetadataFile(location_) ? location_ : FindCurrentFile();
    return file.empty() ? std::nullopt : std::optional(StoredMetadata::Read(file, options_));
  }

  void CheckCanCommit(const TableMetadata& base) const override {
    const std::string_view name = NameOf(base.file());
    if (!sign_of_catalog_.empty()) {
      Fail(ErrorKind::kUnsupported,
           "cannot write to {} by its folder: metadata/{} shows that a catalog has taken it over. Open it through that "
           "catalog.",
           location_, sign_of_catalog_);
    }
    if (name.empty() || (!IsMetadataFile(location_) && !is_guessed_ && name.starts_with('v'))) return;
    Fail(ErrorKind::kUnsupported,
         "cannot write to {}: its catalog would never see the commit. Open the table through that catalog or, if it "
         "has none, by its folder.",
         location_);
  }

  std::optional<StoredMetadata> Commit(const TableMetadata& base, const Json& updates, int64_t now_millis) override {
    const std::string_view current = NameOf(base.file());
    const int64_t version = current.empty() ? 1 : VersionOf(current).value_or(0) + 1;
    // Rivals must try for the same name.
    const bool is_gzipped =
        Lower(TextOption(base.properties(), "write.metadata.compression-codec").value_or("")) == "gzip";
    const std::string name = fmt::format("v{}{}.metadata.json", version, is_gzipped ? ".gz" : "");
    const std::shared_ptr<Storage> folder = Folder();
    StoredMetadata next = {folder->Locate(name), Updated(base, updates, now_millis)};
    const std::string content = is_gzipped ? Gzip(next.json.dump()) : next.json.dump();
    CheckInterrupt();
    const Uninterruptible uninterruptible;
    try {
      if (!folder->PutIfAbsent(name, content) || !Stands(*folder, name, content, now_millis)) return std::nullopt;
      // Old files are deleted in their order. So if the one before is gone, the name was free for that reason.
      folder->ForgetListings("");
      if (current.empty() ? folder->Exists(kHint) : !folder->Exists(current)) {
        if (!current.empty()) folder->Delete(name);
        return std::nullopt;
      }
    } catch (const Error& error) {
      Fail(ErrorKind::kCommitUnknown, "{} may or may not have been written: {}", next.file, error.what());
    }
    try {
      folder->Delete(fmt::format(".{}.crc", kHint));  // Hadoop would hold the new hint against it.
      folder->Put(kHint, std::to_string(version));
      if (version <= 2 || !has_hint_) folder->Delete(NameOf(kCreationMark));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): every reader looks past the hint.
    }
    DeleteDroppedMetadata(base, next.json);
    return next;
  }

 private:
  std::shared_ptr<Storage> Folder() const { return OpenStorage(location_, options_)->Child(kMetadataFolder); }

  /// On a local disk, Spark checks that the name is free and then renames its draft over whatever has come since. So a
  /// commit stands only once no fresh draft is left.
  static bool Stands(const Storage& folder, const std::string& name, const std::string& content, int64_t now_millis) {
    using namespace std::chrono_literals;
    if (folder.is_remote()) return true;
    const auto deadline = std::chrono::steady_clock::now() + 10s;
    const auto is_fresh_draft = [&](const std::string& other) {
      const std::optional<DirectoryEntry> entry = IsDraft(other) ? folder.Stat(other) : std::nullopt;
      return entry &&
             entry->modified > std::chrono::system_clock::time_point(std::chrono::milliseconds(now_millis)) - 10s;
    };
    Backoff backoff(1ms, 100ms);
    while (std::ranges::any_of(folder.ListNames(""), is_fresh_draft) && std::chrono::steady_clock::now() < deadline)
      backoff.Wait();
    return folder.Read(name) == content;
  }

  /// Empty if there is none.
  std::string FindCurrentFile() {
    const std::shared_ptr<Storage> folder = Folder();
    // A creator deletes its mark after it has written the hint, so this order cannot miss both.
    const bool is_being_created = !folder->Exists(kHint) && folder->Exists(NameOf(kCreationMark));
    has_hint_ = !is_being_created && folder->Exists(kHint);
    const std::string hint = has_hint_ ? std::string(Trim(folder->Read(kHint))) : "";
    std::map<int64_t, std::vector<std::string>> by_version;
    for (const std::string& name : folder->ListNames("")) {
      const bool is_metadata = IsMetadataFile(name) && !IsDraft(name);
      if (name == kRegisteredMark || (is_metadata && IsDigit(name[0]))) sign_of_catalog_ = name;
      if (!is_metadata) continue;
      if (!hint.empty() && (name == hint || name.starts_with(hint + "."))) return folder->Locate(name);
      if (const std::optional<int64_t> version = VersionOf(name)) by_version[*version].push_back(name);
    }
    // The hint is written after the commit, so a later file counts; an earlier one alone means a loss.
    const std::optional<int64_t> hinted = is_being_created && !by_version.empty() ? 1 : VersionOf(hint);
    if (hinted && (by_version.empty() || by_version.rbegin()->first < *hinted)) {
      Fail(ErrorKind::kCorrupt, "{} is missing, though {} names it. Restore it from a copy.",
           folder->Locate(fmt::format("v{}.metadata.json", *hinted)), kHint);
    }
    if (by_version.empty()) return "";
    const std::vector<std::string>& newest = by_version.rbegin()->second;
    if (newest.size() > 1) {
      Reject("cannot tell which of {} is current in {}. Open the one that the table's catalog names.",
             Join(newest, " and "), folder->Locate(""));
    }
    // Only a file named "v<number>" is committed by being there, and only the hint says that no catalog has taken over.
    const bool is_certain = hinted && (newest[0].starts_with('v') || *hinted == by_version.rbegin()->first);
    if (!is_certain && !BoolOption(WithEnvironment(options_, {kGuessOption}), kGuessOption).value_or(false)) {
      Reject(
          "cannot tell the current version of the Iceberg table at {}: no {} names {}, which may be uncommitted or of "
          "a dropped table. Open the table through its catalog, or open the metadata file that the catalog names; or, "
          "to read the highest one anyway, set the option {}=true.",
          location_, kHint, newest[0], kGuessOption);
    }
    is_guessed_ = !is_certain;
    return folder->Locate(newest[0]);
  }

  std::string location_;
  Options options_;
  std::string sign_of_catalog_;
  bool has_hint_ = false;
  bool is_guessed_ = false;
};

}  // namespace

bool IsMetadataFile(std::string_view location) {
  const std::string_view name = NameOf(location);
  return !name.starts_with('.') && (name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz"));
}

bool IsTable(const std::string& location, const Options& options) {
  if (IsMetadataFile(location) || TextOption(options, kCatalogFolderOption) == location) return true;
  return std::ranges::any_of(OpenStorage(location, options)->ListNames(kMetadataFolder), [](const std::string& name) {
    return IsMetadataFile(name) || name == kHint || name == NameOf(kCreationMark) ||
           (name.starts_with("snap-") && name.ends_with(".avro"));
  });
}

bool HasMetadata(const Storage& table) {
  return table.Exists(JoinPath(kMetadataFolder, kHint)) ||
         std::ranges::any_of(table.ListNames(kMetadataFolder), IsMetadataFile);
}

void MarkRegistered(const std::string& file, const Options& options) {
  const std::shared_ptr<Storage> folder = OpenStorage(ParentOf(file), options);
  if (folder->Exists(kHint)) folder->Put(kRegisteredMark, "");
}

std::string_view TableFolder(std::string_view location) {
  if (!IsMetadataFile(location)) return location;
  return NameOf(ParentOf(location)) == kMetadataFolder ? ParentOf(ParentOf(location)) : ParentOf(location);
}

std::shared_ptr<MetadataStore> OpenFolderStore(const std::string& location, const Options& options) {
  return std::make_shared<FolderStore>(location, options);
}

}  // namespace lakedex::iceberg
