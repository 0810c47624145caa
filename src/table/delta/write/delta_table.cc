#include "table/delta/write/delta_table.h"

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/overlap.h"
#include "base/text.h"
#include "source/type_names.h"
#include "storage/locations.h"
#include "table/delta/write/commit.h"
#include "table/delta/write/constraints.h"
#include "table/delta/write/data_format.h"
#include "table/delta/write/log_upkeep.h"
#include "table/delta/write/schema_text.h"
#include "write/core/new_folder.h"

namespace lakedex::delta {
namespace {

/// It is there while the first commit's files are written. So a reader does not take them for a folder of plain files,
/// and if the writer dies, the next one knows that they are nobody's.
constexpr std::string_view kCreationMark = "_delta_log/_lakedex_creating";

bool HasCommits(const Storage& folder) {
  return std::ranges::any_of(folder.ListNames(kLogFolder), [](const std::string& name) { return IsDigit(name[0]); });
}

}  // namespace

DeltaTable::DeltaTable(std::shared_ptr<Storage> folder, WriteSettings given)
    : FileTable(std::move(folder), std::move(given)) {
  const Storage& storage = *this->folder();
  if (storage.Exists(CommitPath(0)) || storage.Exists(kLastCheckpointPath) || HasCommits(storage)) return;
  const Operation operation = settings().operation;
  if (operation == Operation::kDelete || operation == Operation::kDeletePartition)
    Fail(ErrorKind::kNotFound, "there is no Delta table at {}", storage.Locate(""));
  try {
    const bool was_begun = storage.Exists(kCreationMark);
    CheckFolderIsFree(
        storage, [&](const std::string& name) { return was_begun || name == kLogFolder || name == kLakedexFolder; });
  } catch (const Error&) {
    if (!storage.Exists(kCreationMark) && !HasCommits(storage)) throw;  // Else another writer is creating it just now.
  }
  new_table_ = NewTable(storage.Locate(""), settings());
  Show(new_table_);
}

void DeltaTable::Show(VersionPtr version) {
  if (version->number() >= 0) new_table_ = nullptr;
  SetSnapshot(std::make_shared<WriteSnapshot>(folder(), settings(), std::move(version)));
}

void DeltaTable::LookAsReader() {
  const OverlapScope overlap(folder()->is_remote());
  if (is_new() && !HasCommits(*folder())) return;
  Options options = settings().options;
  options.merge(Options(folder()->options()));
  Show(std::make_shared<TableVersion>(folder()->Locate(""), options, Log(*folder()).Segment(std::nullopt)));
}

void DeltaTable::Look() {
  LookAsReader();
  snapshot().features().CheckWritable(folder()->Locate(""));
  for (const FieldPtr& field : is_new() ? arrow::FieldVector() : snapshot().shape().schema->fields())
    CheckReadable(*field);
}

void DeltaTable::Prepare(const FileCommit& /*commit*/, bool removes_rows) {
  if (removes_rows && snapshot().features().is_append_only()) {
    Reject(
        "cannot change or delete rows of {}: it has delta.appendOnly set. Only add rows, or set that property to false "
        "by ALTER TABLE.",
        folder()->Locate(""));
  }
  if (is_new()) folder()->Put(kCreationMark, "");
}

void DeltaTable::Unprepare() {
  // What is left of an earlier attempt still needs the mark.
  const auto is_own = [](const std::string& name) { return name == kLogFolder || name == kLakedexFolder; };
  if (!is_new() || !std::ranges::all_of(folder()->ListNames(""), is_own)) return;
  folder()->Delete(kCreationMark);
  folder()->Delete(kLogFolder);
}

bool DeltaTable::MayFollow(const FileCommit& commit, const Actions& rival, const VersionPtr& version) const {
  if (commit.keeps_rows()) return true;
  if (commit.kind != FileCommit::Kind::kWrite || snapshot().FormatOf(commit.schema)->widens) return false;
  if (IsBlindAppend(settings())) return true;
  if (ReplacesGroups(settings().operation) || std::ranges::any_of(rival.removed, &FileAction::changes_data))
    return false;
  const WriteSnapshot after(folder(), settings(), version);
  std::vector<FileSlice> added;
  for (const FileAction& file : rival.added) {
    const std::string id = FileIdOf(version->table(), ResolveUri(version->table(), file.path));
    if (file.changes_data) added.push_back(after.SliceAt(after.NumberOf(id)));
  }
  return !MayHoldKeysOf(commit, after, added);
}

CommitOutcome DeltaTable::Publish(const FileCommit& commit, const FileChanges& changes,
                                  std::vector<std::string> unsynced) {
  const size_t data_files = unsynced.size();
  const Actions draft = DraftCommit(snapshot(), commit, changes, unsynced);
  folder()->Sync(unsynced);
  const auto outcome = Append(snapshot(), draft, std::bind_front(&DeltaTable::MayFollow, this, std::cref(commit)));
  if (const auto* lost = std::get_if<LostRace>(&outcome)) {
    if (unsynced.size() > data_files) folder()->Delete(unsynced.back());
    return *lost;
  }
  const bool was_new = is_new();
  Show(std::get<VersionPtr>(outcome));
  try {
    if (was_new) folder()->Delete(kCreationMark);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): beside a commit, the mark means nothing.
  }
  return std::nullopt;
}

CommitOutcome DeltaTable::PublishAlone(const Actions& draft) {
  const auto outcome =
      Append(snapshot(), draft, [](const Actions& /*rival*/, const VersionPtr& /*version*/) { return false; });
  if (const auto* lost = std::get_if<LostRace>(&outcome)) return *lost;
  Show(std::get<VersionPtr>(outcome));
  return std::nullopt;
}

void DeltaTable::KeepMetadata() {
  constexpr int64_t kLedgerVersions = 100;
  const WriteSnapshot& table = snapshot();
  const TableVersion& log = table.log();
  const int64_t interval = IntegerOption(table.features().properties(), "delta.checkpointInterval", 1).value_or(10);
  if (std::min(log.commit_count(), log.number() - checkpointed_) < interval) return;
  WriteCheckpoint(table, /*keeps_tombstones=*/true);
  checkpointed_ = log.number();
  DeleteExpiredLog(table, /*dry_run=*/false);
  if (!table.LedgerInstant().empty())
    table.ledger().Prune(InstantOf(std::max<int64_t>(log.number() - kLedgerVersions, 0)), {}, /*is_thorough=*/false);
}

FileTable::Altered DeltaTable::SchemaAfter(SchemaChange& change) const {
  const WriteSnapshot& table = snapshot();
  const Features& features = table.features();
  const TableSchema before = table.schema();
  const StorableTypes types = StorableIn(features);
  for (SchemaChange::Added& added : change.added) added.field = types.Fields({added.field})[0];
  for (auto& [column, type] : change.retyped) type = types.Of(type, column);
  arrow::FieldVector untyped;
  for (const std::string& name : change.Apply(*before.arrow)->field_names())
    untyped.push_back(arrow::field(name, arrow::utf8()));
  types.Fields(untyped);
  table.CheckCanCompute();
  CheckLayout(*change.Apply(*before.arrow), table.shape().partition, features);

  std::set<std::string> leaving = change.dropped;
  for (const auto& [column, name] : change.renamed) leaving.insert(column);
  std::vector<std::string> needed =
      SplitList(TextOption(features.properties(), property::kStatisticsColumns).value_or(""));
  for (const std::string& column : ClusteringColumnsOf(table.log()))
    needed.push_back(table.log().schema().LogicalName(column));
  const Constraints constraints(features, before.text, before.arrow);
  for (const std::string& column : leaving) {
    constraints.CheckUnmentioned(column);
    if (std::ranges::count(needed, column, TopLevelName) > 0)
      Reject("cannot change '{}': it is among the table's clustering columns or its {}. Take it out of those first.",
             column, property::kStatisticsColumns);
  }
  for (const auto& [column, type] : change.retyped) constraints.CheckUnmentioned(column);

  const std::string text = AlteredText(features, before.text, change);
  const auto is_filled = [](const SchemaChange::Added& added) { return added.stored_value != nullptr; };
  const auto is_retyped = [&](const auto& entry) {
    return !before.arrow->GetFieldByName(entry.first)->type()->Equals(entry.second);
  };
  return {{DeltaSchema(table.log().protocol(), WithSchema(table.log().metadata(), text)).arrow, text},
          (!leaving.empty() && !features.is_mapped()) || std::ranges::any_of(change.added, is_filled) ||
              std::ranges::any_of(change.retyped, is_retyped)};
}

}  // namespace lakedex::delta
