#include "write/check/check.h"

#include "base/errors.h"
#include "source/hudi/history.h"
#include "source/hudi/timeline/timeline_notes.h"
#include "write/check/repair_rows.h"
#include "write/check/survey.h"
#include "write/commit/table_lock.h"
#include "write/metadata/build.h"
#include "write/metadata/upkeep.h"
#include "write/options/option_catalog.h"
#include "write/services/compact.h"
#include "write/services/plans.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

using check::Findings;
namespace kind = check::kind;

WriteSettings SettingsFor(Options options) {
  options.erase(option::kOperation);
  return WriteSettings({.options = std::move(options)});
}

/// Each step leaves a table that is no worse than it was, and is followed by a new survey.
class Repair {
 public:
  Repair(const std::shared_ptr<Storage>& folder, const Options& options)
      : settings_(SettingsFor(options)),
        table_(folder),
        choice_(table_.snapshot(), settings_.options),
        findings_(check::Survey(table_.snapshot(), choice_)) {}

  CheckReport Run() && {
    CheckReport report = Mend();
    if (report.ok) NoteDistinctKeys();
    return report;
  }

 private:
  /// Scans can then use the record index again, whatever was inserted before.
  void NoteDistinctKeys() {
    table_.Refresh();
    const hudi::Snapshot& table = table_.snapshot();
    const auto is_pending = [](const hudi::Instant& instant) { return !instant.is_completed(); };
    if (!choice_.name().ends_with("record") || !hudi::MayRepeatKeys(table) ||
        std::ranges::any_of(table.timeline().instants(), is_pending))
      return;
    hudi::TimelineNotes notes = hudi::TimelineNotes::Load(table.storage());
    notes.distinct_keys_before = table.timeline().commits().back().time + "0";  // Just after it.
    notes.Store(table.storage());
  }

  CheckReport Mend() {
    CheckReport report = findings_.report;
    // With rows unknown, any repair could make the loss permanent.
    if (report.ok || findings_.Has(kind::kMissingFile) || findings_.Has(kind::kDamagedFile)) return report;
    metadata::CheckUpkeep(table_.snapshot(), choice_.options());
    if (findings_.Has(kind::kFileList) || findings_.Has(kind::kRecordIndex)) RebuildMetadata();
    table_.Recover();
    RewriteGroups();
    if (!findings_.misplaced.empty()) {
      CompactFaultyGroups();
      check::CopyToRightBuckets(table_, settings_, findings_);
      SurveyAgain();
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

  void SurveyAgain() {
    table_.Refresh();
    findings_ = check::Survey(table_.snapshot(), choice_);
  }

  WriteSettings SettingsWithIndex() const {
    WriteSettings settings = settings_;
    settings.options = choice_.options();
    return settings;
  }

  /// It comes before the rollback of dead writes, which would have to read the damaged one.
  void RebuildMetadata() {
    metadata::Wishes wishes(table_.snapshot(), choice_.options());
    wishes.takes_doubled_keys = true;
    metadata::Build(table_.snapshot(), wishes);
    SurveyAgain();
  }

  /// So that each of their rows has a position in a base file.
  void CompactFaultyGroups() {
    std::set<hudi::GroupId> groups = findings_.bad_footers;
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
    if (CompactGroups(table_, SettingsWithIndex(), slices).instant) SurveyAgain();
  }

  void RewriteGroups() {
    if (findings_.doubled.empty() && findings_.bad_footers.empty()) return;
    CompactFaultyGroups();
    if (findings_.doubled.empty() && findings_.bad_footers.empty()) return;
    check::RewriteGroups(table_, SettingsWithIndex(), findings_);
    SurveyAgain();
  }

  /// Tells the index where the keys are, in the name of the newest commit.
  void MendIndexEntries() {
    std::vector<GroupChange> changes;
    for (const auto& [group, keys] : findings_.unindexed)
      changes.push_back({group.partition, group.file_id, {keys.begin(), keys.end()}});
    const hudi::Snapshot& table = table_.snapshot();
    const std::unique_ptr<WriteIndex> index = FindWriteIndex(choice_.name())(table, choice_.options());
    index->Update(table.timeline().commits().back().time, changes);
    index->Committed();
    SurveyAgain();
  }

  WriteSettings settings_;
  LockedTable table_;
  IndexChoice choice_;
  Findings findings_;
};

}  // namespace

CheckReport CheckTable(const std::shared_ptr<Storage>& folder, const Options& options, bool repair) {
  if (repair) return Repair(folder, options).Run();
  if (!hudi::TableConfig::Load(*folder)) hudi::FailNoTable(*folder);
  const auto lock = KeepWritersOut(*folder);
  const auto table = hudi::Snapshot::Open(folder);
  return check::Survey(*table, IndexChoice(*table, SettingsFor(options).options)).report;
}

}  // namespace lakedex
