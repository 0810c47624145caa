#include "table/hudi/check/check.h"

#include "table/hudi/check/find_problems.h"
#include "table/hudi/check/repair_rows.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/metadata_writer/build.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/services/compact.h"
#include "table/hudi/services/rewrite.h"
#include "table/hudi/snapshot/history.h"
#include "table/hudi/write/table_lock.h"

namespace lakedex::hudi {
namespace {

using check::Findings;
namespace kind = check::kind;

/// Each step leaves a table that is no worse than it was, and is followed by a new survey.
class Repair {
 public:
  Repair(LockedTable& table, bool mends_rows)
      : table_(table), mends_rows_(mends_rows), findings_(check::FindProblems(table_.snapshot(), table_.stored())) {}

  CheckReport Run() && {
    CheckReport report = Mend();
    if (report.ok) RecordDistinctKeys();
    return report;
  }

 private:
  /// Writes and scans can then rely on an index that knows one place for each key, whatever was inserted before.
  void RecordDistinctKeys() {
    table_.Refresh();
    const WriteIndexTraits index = table_.OpenIndex()->traits();
    if (index.implicit_with_storage || HasDistinctKeys(table_.snapshot(), index.global, /*trusts_loads=*/true) == true)
      return;
    table_.Recover();
    RunAndRefresh(table_, [&] { return PlanRewrites(table_, check::IntentOfDistinctKeys(table_), {}); });
  }

  CheckReport Mend() {
    CheckReport report = findings_.report;
    // With rows unknown, any repair could make the loss permanent.
    if (report.ok || findings_.Has(kind::kMissingFile) || findings_.Has(kind::kDamagedFile)) return report;

    if (findings_.Has(kind::kMissingMarker)) RestoreMarkers();
    if (findings_.Has(kind::kFileList) || findings_.Has(kind::kRecordIndex)) RebuildMetadata();
    table_.Recover();
    if (mends_rows_) RewriteGroups();
    if (mends_rows_ && !findings_.misplaced.empty()) {
      CompactFaultyGroups();
      check::CopyToRightBuckets(table_, findings_);
      LookAgain();
      RewriteGroups();
    }
    if (findings_.Has(kind::kRecordIndex)) RebuildMetadata();  // It may have named a copy that is gone now.
    if (!findings_.unindexed.empty()) MendIndexEntries();

    for (Problem& problem : report.problems) problem.repaired = !findings_.Has(problem.kind);
    for (const Problem& left : findings_.report.problems) {
      if (std::ranges::find(report.problems, left.kind, &Problem::kind) == report.problems.end())
        report.problems.push_back(left);
    }
    report.ok = findings_.report.ok;
    return report;
  }

  void LookAgain() {
    table_.Refresh();
    findings_ = check::FindProblems(table_.snapshot(), table_.stored());
  }

  void RestoreMarkers() {
    const Snapshot& table = table_.snapshot();
    for (const Problem& problem : findings_.report.problems) {
      if (problem.kind != kind::kMissingMarker) continue;
      table.storage().Put(JoinPath(problem.path, kPartitionMarker),
                          PartitionMarkerContent(problem.path, table.version()));
    }
    LookAgain();
  }

  /// It comes before the rollback of dead writes, which would have to read the damaged one.
  void RebuildMetadata() {
    MetadataSettings wanted = table_.snapshot().metadata_settings();
    wanted.takes_doubled_keys = true;
    metadata::Build(table_.snapshot(), wanted);
    LookAgain();
  }

  /// So that each of their rows has a position in a base file.
  void CompactFaultyGroups() {
    std::set<GroupId> groups = findings_.bad_footers;
    for (const auto& [group, positions] : findings_.misplaced) groups.insert(group);
    for (const auto& [key, places] : findings_.doubled) {
      for (const check::RowPlace& place : places) groups.insert(place.group);
    }
    const GroupSet clustered = GroupsAwaitingClustering(table_.snapshot().timeline());
    std::vector<FileSlice> slices;
    for (const FileSlice& slice : table_.snapshot().AllSlices()) {
      if (!groups.contains({slice.partition, slice.file_id})) continue;
      if (clustered.contains({slice.partition, slice.file_id})) {
        Fail(ErrorKind::kConflict,
             "cannot repair {}: a pending clustering has the file group '{}'. Run it with `lakedex cluster` first.",
             table_.snapshot().location(), JoinPath(slice.partition, slice.file_id));
      }
      slices.push_back(slice);
    }
    if (CompactGroups(table_, slices).instant) LookAgain();
  }

  void RewriteGroups() {
    if (findings_.doubled.empty() && findings_.bad_footers.empty()) return;
    CompactFaultyGroups();
    if (findings_.doubled.empty() && findings_.bad_footers.empty()) return;
    check::RewriteGroups(table_, findings_);
    LookAgain();
  }

  /// Tells the index where the keys are, in the name of the newest commit.
  void MendIndexEntries() {
    std::vector<GroupChange> changes;
    for (const auto& [group, keys] : findings_.unindexed)
      changes.push_back({group.partition, group.file_id, {keys.begin(), keys.end()}});
    const Snapshot& table = table_.snapshot();
    const std::unique_ptr<WriteIndex> index = table_.OpenIndex();
    index->Update(table.timeline().commits().back().time, changes);
    index->Committed();
    LookAgain();
  }

  LockedTable& table_;
  bool mends_rows_;
  Findings findings_;
};

}  // namespace

CheckReport RepairTable(LockedTable& table, bool mends_rows) {
  table.StopYielding();  // The findings would be out of date.
  return Repair(table, mends_rows).Run();
}

CheckReport CheckTable(const std::shared_ptr<Storage>& folder, const Settings& settings) {
  if (!TableConfig::Load(*folder)) FailNoTable(*folder);
  const auto lock = KeepWritersOut(*folder);
  const auto table = Snapshot::Open(folder);
  return check::FindProblems(*table, StoredOptions(*table, settings.options)).report;
}

}  // namespace lakedex::hudi
