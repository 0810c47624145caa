#include "table/iceberg/write/iceberg_table.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/overlap.h"
#include "base/text.h"
#include "base/time_text.h"
#include "storage/locations.h"
#include "table/iceberg/metadata/version_hint.h"
#include "table/iceberg/write/commit.h"
#include "table/iceberg/write/expiry.h"
#include "write/core/new_folder.h"

namespace lakedex::iceberg {
namespace {

int64_t NowMillis(const WriteSettings& settings) { return *MillisOf(settings.resources.now()); }

std::string InstantOf(int64_t number) { return fmt::format("{:020}", number); }

bool HasSnapshot(const Json& table, int64_t id) {
  return std::ranges::any_of(Member(table, "snapshots"),
                             [&](const Json& one) { return Member(one, "snapshot-id") == id; });
}

void DeleteFiles(Storage& folder, std::span<const std::string> paths) {
  try {
    const Uninterruptible uninterruptible;
    ForEachRequest(folder, paths.size(), [&](size_t i) { folder.Delete(paths[i]); });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no snapshot lists them, and cleaning deletes them.
  }
}

}  // namespace

IcebergTable::IcebergTable(std::shared_ptr<Storage> folder, WriteSettings given, std::shared_ptr<MetadataStore> store)
    : FileTable(std::move(folder), std::move(given)), store_(std::move(store)) {
  const Storage& storage = *this->folder();
  const std::string location = storage.Locate("");
  if (IsMetadataFile(location) || settings().options.contains(kCatalogFolderOption) || HasMetadata(storage)) return;
  const Operation operation = settings().operation;
  if (operation == Operation::kDelete || operation == Operation::kDeletePartition)
    Fail(ErrorKind::kNotFound, "there is no Iceberg table at {}", location);
  try {
    const bool was_begun = storage.Exists(kCreationMark);
    CheckFolderIsFree(storage, [&](const std::string& name) {
      return was_begun || name == kLakedexFolder || (name == kMetadataFolder && storage.ListNames(name).empty());
    });
  } catch (const Error&) {
    if (!storage.Exists(kCreationMark) && !HasMetadata(storage)) throw;  // Else another writer is creating it just now.
  }
  new_table_ = NewTable(location, settings());
  Show(Open({"", new_table_}, nullptr));
}

IcebergTable::SnapshotPtr IcebergTable::Open(StoredMetadata stored, const WriteSnapshot* earlier) const {
  const OverlapScope overlap(folder()->is_remote());
  const std::string file = stored.file;
  try {
    return std::make_shared<const WriteSnapshot>(folder(), settings(), std::move(stored), earlier);
  } catch (const Json::exception& error) {
    Fail(ErrorKind::kCorrupt, "cannot read {}: {}", file, error.what());
  }
}

void IcebergTable::Show(SnapshotPtr snapshot) {
  if (!snapshot->is_new()) new_table_ = nullptr;
  shown_ = snapshot.get();
  SetSnapshot(std::move(snapshot));
}

void IcebergTable::LookAsReader() {
  std::optional<StoredMetadata> stored = store_->Load();
  if (!stored && is_new()) return;
  if (!stored) Fail(ErrorKind::kNotFound, "there is no Iceberg table at {}", folder()->Locate(""));
  Show(Open(*std::move(stored), shown_));
}

void IcebergTable::Look() {
  LookAsReader();
  store_->CheckCanCommit(snapshot().table());
  snapshot().CheckWritable();
  if (!is_new() && snapshot().table().folder() != snapshot().location())
    Fail(ErrorKind::kConflict, "the table at {} has moved to {}. Open it again.", snapshot().location(),
         snapshot().table().folder());
}

void IcebergTable::Lock() {
  if (IsMetadataFile(folder()->Locate(""))) Look();  // That refuses it, and says why.
  FileTable::Lock();
}

void IcebergTable::Prepare(const FileCommit& commit, bool /*removes_rows*/) {
  if (commit.changes_ledger && snapshot().setup().branch != kMainBranch) {
    Fail(ErrorKind::kUnsupported,
         "only the main branch remembers ordered deletes, change streams and former names. Write to that, or for "
         "deletes set {}=0.",
         option::kRetainedDeletes);
  }
  if (is_new()) folder()->Put(kCreationMark, "");
}

void IcebergTable::Unprepare() {
  // What is left of an earlier attempt still needs the mark.
  const auto is_own = [](const std::string& name) { return name == kMetadataFolder || name == kLakedexFolder; };
  if (!is_new() || !std::ranges::all_of(folder()->ListNames(""), is_own) ||
      folder()->ListNames(kMetadataFolder).size() > 1)
    return;
  folder()->Delete(kCreationMark);
  folder()->Delete(kMetadataFolder);
}

/// The property has the highest number so far, even after another engine's rollback.
std::string IcebergTable::NextInstant() const {
  return InstantOf(ParseInteger(TextOption(snapshot().table().properties(), kLedgerNote).value_or("0")).value_or(0) +
                   1);
}

/// A catalog that failed to answer may have committed, and may yet. So only a snapshot that is there settles it.
StoredMetadata IcebergTable::FindOutcome(int64_t snapshot_id, const Error& unknown) const {
  using namespace std::chrono_literals;
  Backoff backoff(100ms, 1000ms);
  for (int look = 0; look < 4; ++look) {
    try {
      if (look > 0) backoff.Wait();
      folder()->ForgetListings("");
      std::optional<StoredMetadata> now = store_->Load();
      if (!now || !HasSnapshot(now->json, snapshot_id)) continue;
      // With no catalog, it may have been the sync that failed.
      if (!settings().options.contains(kCatalogFolderOption))
        folder()->Sync(std::array{JoinPath(kMetadataFolder, NameOf(now->file))});
      return *std::move(now);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the outcome is as unknown as before.
    }
  }
  Fail(ErrorKind::kCommitUnknown,
       "the snapshot {} of {} may or may not have landed: {}. Look at the table's history before writing again.",
       snapshot_id, folder()->Locate(""), unknown.what());
}

/// Gives the table as it is afterwards, which has the draft's snapshot unless a rival came first.
StoredMetadata IcebergTable::Attempt(const WriteSnapshot& parent, const FileCommit& commit, const SnapshotDraft& draft,
                                     std::vector<std::string> unsynced) {
  const size_t given = unsynced.size();
  const auto forget = [&] { DeleteFiles(*folder(), std::span(unsynced).subspan(given)); };
  try {
    const Json updates = WriteUpdates(parent, commit, draft, unsynced);
    folder()->Sync(unsynced);
    std::optional<TableMetadata> first;
    if (parent.is_new()) first.emplace(StoredMetadata{"", Defined(parent, commit.schema)}, folder()->options());
    if (auto landed = store_->Commit(first ? *first : parent.table(), updates, NowMillis(settings())))
      return *std::move(landed);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCommitUnknown) return FindOutcome(draft.id, error);
    forget();
    throw;
  }
  // A request that a proxy has sent twice loses to itself.
  std::optional<StoredMetadata> now;
  try {
    folder()->ForgetListings("");
    now = store_->Load();
  } catch (const Error& error) {
    return FindOutcome(draft.id, error);
  }
  if (!now || !HasSnapshot(now->json, draft.id)) forget();
  if (!now) Fail(ErrorKind::kNotFound, "the table at {} has been deleted", parent.location());
  return *std::move(now);
}

CommitOutcome IcebergTable::Land(const FileCommit& commit, const SnapshotDraft& draft,
                                 const std::vector<std::string>& written) {
  constexpr int kMaxAttempts = 20;
  const WriteSnapshot& planned = snapshot();
  SnapshotPtr rival;
  for (int attempt = 1;; ++attempt) {
    const WriteSnapshot& parent = rival ? *rival : planned;
    StoredMetadata now = Attempt(parent, commit, draft, written);
    if (HasSnapshot(now.json, draft.id)) {
      try {
        const Uninterruptible uninterruptible;
        Show(Open(std::move(now), &parent));
      } catch (const Error& error) {
        Fail(ErrorKind::kCommitUnknown, "the snapshot {} of {} has landed, but cannot be read back: {}", draft.id,
             planned.location(), error.what());
      }
      landed_ = std::to_string(draft.id);
      return std::nullopt;
    }
    rival = Open(std::move(now), &parent);
    if (attempt == kMaxAttempts || !MayFollow(planned, *rival, commit, draft))
      return LostRace{"another writer has committed first"};
  }
}

CommitOutcome IcebergTable::Publish(const FileCommit& commit, const FileChanges& changes,
                                    std::vector<std::string> unsynced) {
  const OverlapScope overlap(folder()->is_remote());
  const size_t data_files = unsynced.size();
  const auto tidy = [&] { DeleteFiles(*folder(), std::span(unsynced).subspan(data_files)); };
  try {
    CommitOutcome lost = Land(commit, DraftCommit(snapshot(), commit, changes, unsynced), unsynced);
    if (lost) tidy();
    return lost;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCommitUnknown) tidy();
    throw;
  }
}

CommitOutcome IcebergTable::JoinManifests() {
  const FileCommit commit = {FileCommit::Kind::kCompaction, snapshot().schema()};
  std::vector<std::string> written;
  SnapshotDraft draft = DraftCommit(snapshot(), commit, {}, written);
  draft.joins_all_manifests = true;
  return Land(commit, draft, written);
}

CommitOutcome IcebergTable::PublishAlone(const Json& updates) {
  std::optional<StoredMetadata> landed = store_->Commit(snapshot().table(), updates, NowMillis(settings()));
  if (!landed) return LostRace{"another writer has committed first"};
  Show(Open(*std::move(landed), shown_));
  return std::nullopt;
}

void IcebergTable::KeepMetadata() {
  constexpr int64_t kLedgerVersions = 100;
  const int64_t number = ParseInteger(snapshot().LedgerInstant()).value_or(0);
  if (number > kLedgerVersions && snapshot().setup().branch == kMainBranch)
    snapshot().ledger().Prune(InstantOf(number - kLedgerVersions), {}, /*is_thorough=*/false);
  if (BoolOption(settings().options, option::kServices).value_or(true)) ExpireIfDue(*this);
}

FileTable::Altered IcebergTable::SchemaAfter(SchemaChange& change) const {
  const WriteSnapshot& table = snapshot();
  for (SchemaChange::Added& added : change.added) added.field = kStorableTypes.Fields({added.field})[0];
  for (auto& [column, type] : change.retyped) type = kStorableTypes.Of(type, column);
  arrow::FieldVector untyped;
  for (const std::string& name : change.Apply(*table.shape().schema)->field_names())
    untyped.push_back(arrow::field(name, arrow::utf8()));
  kStorableTypes.Fields(untyped);

  const SchemaDraft before(table.table());
  SchemaDraft after = before;
  after.Alter(change);
  const std::vector<std::string> identifiers = RecordedIdentity(table.table(), before.json(), before.Parsed()).key;
  for (const std::string& column : change.dropped) {
    table.CheckCanReplace(column, /*rewrites=*/false);
    if (std::ranges::count(identifiers, column, TopLevelName) > 0)
      Reject("cannot drop '{}': it is an identifier field of the table", column);
  }
  bool rewrites =
      std::ranges::any_of(change.added, [](const SchemaChange::Added& added) { return added.stored_value != nullptr; });
  for (const auto& [column, type] : change.retyped) {
    if (!after.Replaces(column, before)) continue;
    table.CheckCanReplace(column, /*rewrites=*/true);
    rewrites = true;
  }
  return {after.ToSchema(), rewrites};
}

Json DefineTable(const std::shared_ptr<Storage>& folder, const WriteSettings& settings, const InputRows& rows) {
  const WriteSnapshot blank(folder, settings, {"", NewTable(folder->Locate(""), settings)});
  const TableSchema schema = blank.Accept(rows, /*is_global=*/true, std::nullopt)->schema;
  RowIdentity().With(blank.setup(), blank.location(), *schema.arrow, /*fixed=*/false);
  return Defined(blank, schema);
}

}  // namespace lakedex::iceberg
