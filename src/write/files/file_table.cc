#include "write/files/file_table.h"

#include <algorithm>
#include <set>

#include "base/interrupt.h"
#include "base/option_values.h"
#include "base/overlap.h"
#include "storage/locations.h"
#include "write/files/compaction.h"
#include "write/files/key_upkeep.h"
#include "write/files/rewrite.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

class FileTransaction final : public TableTransaction {
 public:
  FileTransaction(FileTable& table, FileCommit commit)
      : table_(table),
        before_(table.snapshot()),
        commit_(std::move(commit)),
        format_(before_.FormatOf(commit_.schema)) {}

  ~FileTransaction() override {
    try {
      const Uninterruptible uninterruptible;
      if (!may_have_landed_) Abandon();
    } catch (...) {  // NOLINT(bugprone-empty-catch): no version lists what is left, and cleaning deletes it.
    }
  }

  const std::string& instant() const override { return commit_.instant; }
  std::string version() const override { return table_.LandedVersion(); }

  FileChange NameFile(const GroupPlan& group) const override {
    return {.partition = group.partition,
            .file_id = group.file_id,
            .path = before_.NewFilePath(group.partition),
            .previous_instant = group.slice ? group.slice->instant : ""};
  }

  CommitOutcome Begin(std::span<const FileChange> files) override {
    for (const FileChange& file : files) planned_.push_back(file.path);
    // The files of a commit that died would count once a later one does.
    if (commit_.changes_ledger) before_.ledger().Prune("", {}, /*is_thorough=*/false);
    return std::nullopt;
  }

  CommitOutcome RunTasks(int64_t /*bytes*/, const std::function<void()>& write) override {
    write();
    return std::nullopt;
  }

  void LeaveToRollback() override {}

  CommitOutcome Commit(FileChanges changes) override {
    if (format_->widens && commit_.kind == FileCommit::Kind::kWrite) WidenTheRest(changes);
    std::vector<std::string> unsynced;
    for (const FileChange& file : changes.written)
      unsynced.insert(unsynced.end(), {file.path, FileDetails::Of(file).feed_path});
    std::erase(unsynced, "");
    try {
      const CommitOutcome lost = table_.Publish(commit_, changes, std::move(unsynced));
      may_have_landed_ = !lost;
      return lost;
    } catch (const Error& error) {
      may_have_landed_ = error.kind() == ErrorKind::kCommitUnknown;
      throw;
    }
  }

 private:
  void WidenTheRest(FileChanges& changes) {
    std::set<std::string> done;
    for (const FileChange& file : changes.written) done.insert(file.file_id);
    for (const FileSlice& slice : changes.replaced) done.insert(slice.file_id);
    std::vector<Fold> folds;
    for (const FileSlice& slice : before_.AllSlices()) {
      if (done.contains(slice.file_id)) continue;
      folds.push_back({slice, NameFile({slice.partition, slice.file_id, slice})});
      planned_.push_back(folds.back().file.path);
    }
    std::ranges::move(RunFolds(before_, commit_.schema, std::move(folds)), std::back_inserter(changes.written));
  }

  void Abandon() {
    Storage& storage = *before_.folder();
    std::vector<std::string> paths = planned_;
    for (const std::string& path : format_->records_changes ? planned_ : std::vector<std::string>())
      paths.push_back(format_->FeedPathOf(path));
    ForEachRequest(storage, paths.size(), [&](size_t i) { storage.Delete(paths[i]); });
    for (const std::string& path : storage.is_remote() ? std::vector<std::string>() : paths) {
      for (std::string_view folder = ParentOf(path); !folder.empty(); folder = ParentOf(folder)) storage.Delete(folder);
    }
    table_.Unprepare();
  }

  FileTable& table_;
  const FileSnapshot& before_;
  FileCommit commit_;
  std::unique_ptr<const FileFormat> format_;
  std::vector<std::string> planned_;
  bool may_have_landed_ = false;
};

}  // namespace

FileTable::FileTable(std::shared_ptr<Storage> folder, WriteSettings given)
    : folder_(std::move(folder)), given_(std::move(given)), patience_(folder_->options()) {}

void FileTable::Lock() {
  if (!lock_) lock_ = folder_->Lock(JoinPath(kLakedexFolder, "lock.json"));
  Look();
}

void FileTable::Recover() {
  constexpr std::string_view kClaim = ".claim";
  const std::vector<std::string> names = folder_->ListNames(kScratchFolder);
  for (const std::string& name : names) {
    const std::string path = JoinPath(kScratchFolder, name.substr(0, name.find('.')));
    if (folder_->ClaimantOf(path + std::string(kClaim)) == Claimant::kAlive) continue;
    name.ends_with(kClaim) ? folder_->Delete(path + std::string(kClaim)) : folder_->DeleteTree(path);
  }
}

void FileTable::Yield(const LostRace& race) {
  patience_.Lose(folder_->Locate(""), race);
  patience_.Wait();
  folder_->ForgetListings("");
  Look();
}

std::unique_ptr<TableTransaction> FileTable::NewTransaction(const WriteIntent& intent) {
  const auto changes_rows = [](const GroupPlan& group) { return group.updates + group.deletes > 0; };
  return NewTransaction(
      {.schema = intent.schema, .counts = intent.counts, .keys = intent.keys, .changes_ledger = intent.changes_ledger},
      !intent.replaced.empty() || std::ranges::any_of(intent.groups, changes_rows));
}

std::unique_ptr<TableTransaction> FileTable::NewTransaction(FileCommit commit, bool removes_rows) {
  commit.instant = NextInstant();
  auto transaction = std::make_unique<FileTransaction>(*this, commit);
  Prepare(commit, removes_rows);
  return transaction;
}

Commit FileTable::Alter(const AlterPlanner& plan) {
  const std::optional<Committed> done = RunChange(*this, [&] {
    AlterPlan wanted = plan(snapshot());
    const Altered after = SchemaAfter(wanted.change);
    const std::vector<FileSlice> slices = after.rewrites_files ? snapshot().AllSlices() : std::vector<FileSlice>();
    Change change = {
        .transaction = NewTransaction(
            {.kind = FileCommit::Kind::kAlter, .schema = after.schema, .changes_ledger = !wanted.ledger.is_empty()},
            /*removes_rows=*/!slices.empty()),
        .ledger = wanted.ledger};
    std::vector<Fold> folds;
    for (const FileSlice& slice : slices)
      folds.push_back(
          {slice, change.files.emplace_back(change.transaction->NameFile({slice.partition, slice.file_id, slice}))});
    change.run_tasks = [this, after, folds, columns = wanted.change](const Change& /*planned*/) {
      return FileChanges{RewriteAltered(snapshot(), after.schema, columns, folds)};
    };
    return std::optional(std::move(change));
  });
  Commit commit = {.instant = done->instant, .files_written = std::ssize(done->files)};
  for (const FileChange& file : done->files) commit.bytes_written += file.size_bytes;
  return commit;
}

void FileTable::RunUpkeep() {
  StopYielding();
  const OverlapScope overlap(folder_->is_remote());
  KeepMetadata();
  if (BoolOption(settings().options, option::kServices).value_or(true) && CompactIfDue(*this).instant) KeepMetadata();
  KeepKeyIndex(snapshot());
}

bool MayHoldKeysOf(const FileCommit& commit, const FileSnapshot& rivals, const std::vector<FileSlice>& added) {
  if (added.empty() || commit.keeps_rows()) return false;
  return commit.keys == nullptr ||
         !SearchSlices(rivals, added, *commit.keys, Sequence(std::ssize(commit.keys->keys)), /*prunes=*/true)
              .groups.empty();
}

}  // namespace lakedex
