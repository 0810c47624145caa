#include "write/plan/resolve.h"

#include <algorithm>
#include <utility>

#include "base/columns.h"
#include "shuffle/run.h"
#include "write/core/file_change.h"
#include "write/core/settings.h"
#include "write/core/writable_snapshot.h"

namespace lakedex {
namespace {

/// What has become of a row of the batch. Of the fates that several stored copies give it, the last in this order
/// holds.
enum class Fate : uint8_t { kOpen, kStale, kMoving, kSettled };

class Resolver {
 public:
  Resolver(const BatchRules& rules, const Batch& batch, const Matches& matches, const std::vector<bool>& is_late)
      : rules_(rules), batch_(batch), matches_(matches), is_late_(is_late), fates_(batch.keys.keys.size()) {
    const bool may_move = rules.traits.global || rules.by_key_alone;
    if (may_move && batch.has_partitions && !matches.groups.empty()) partitions_ = PartitionsByRow(batch.keys);
    if (rules.gives_keys && (!rules.has_distinct_keys || !matches.unindexed.empty()))
      lacks_entry_.resize(fates_.size());
    for (const int64_t row : matches.unindexed) LoseEntry(row);
  }

  Resolution Run() && {
    for (const MatchedGroup& group : matches_.groups) {
      const bool logs_new_group = rules_.traits.indexes_log_files && !OpensNewGroups(rules_.settings.operation);
      GroupChanges& changes =
          result_.groups.emplace_back(FileChange{group.located.partition, group.located.file_id}, group.slice,
                                      rules_.shape.logs_changes && (group.slice || logs_new_group));
      group.stored ? MeetLiveRows(group, changes) : LogUnchecked(group, changes);
    }
    for (size_t i = 0; i < matches_.groups.size(); ++i) PlaceInGroup(matches_.groups[i], result_.groups[i]);
    for (const PartitionRows& partition : batch_.keys.partitions) LeaveUnplaced(partition);
    for (size_t i = 0; !lacks_entry_.empty() && i < matches_.groups.size(); ++i)
      Reindex(matches_.groups[i], result_.groups[i]);
    std::erase_if(result_.groups, [](const GroupChanges& changes) { return changes.is_empty(); });
    result_.counts.lookup = matches_.lookup;
    if (is_narrow()) result_.needs_whole_rows = has_ambiguous_row_ || (result_.counts.inserted > 0 && !CanInsert());
    return std::move(result_);
  }

 private:
  bool is_narrow() const { return rules_.columns.is_partial() && batch_.addresses.empty(); }

  /// Whether a partial row can be stored as a new one, with nulls for what it lacks.
  bool CanInsert() const {
    const auto is_known = [&](const FieldPtr& field) {
      return (field->nullable() && std::ranges::count(rules_.shape.defaulted, field->name()) == 0) ||
             batch_.rows->GetColumnByName(field->name());
    };
    const auto is_given = [&](const std::string& field) { return FindColumn(*batch_.rows, field) != nullptr; };
    return !rules_.by_key_alone && std::ranges::all_of(rules_.format->schema.arrow->fields(), is_known) &&
           std::ranges::all_of(rules_.format->combining, is_given);
  }

  bool BelongsIn(int64_t row, const std::string& partition) const {
    return partitions_.empty() || *partitions_[row] == partition;
  }

  void LoseEntry(int64_t key) {
    if (!lacks_entry_.empty()) lacks_entry_[key] = true;
  }

  void UseBaseFile(GroupChanges& changes) {
    if (std::exchange(changes.to_log, false) && !changes.slice->logs.empty())
      result_.to_compact.push_back(*changes.slice);
  }

  void LogUnchecked(const MatchedGroup& group, GroupChanges& changes) {
    const std::vector<int64_t>& rows = group.located.rows;
    changes.updates = {rows, std::vector(rows.size(), kUnknownPosition)};
    for (const int64_t row : rows) fates_[row] = Fate::kSettled;

    result_.counts.unchecked += std::ssize(rows);
  }

  void MeetLiveRows(const MatchedGroup& group, GroupChanges& changes) {
    const StoredRows& stored = *group.stored;
    const bool is_addressed = !batch_.addresses.empty();
    PartitionRows kept = {changes.file.partition};
    for (int64_t i = 0; i < std::ssize(stored.rows); ++i) {
      const StoredRow& old = stored.rows[i];
      const int64_t row = group.ChangerOf(i);
      if (!old.is_live || row < 0) continue;
      const bool wins = batch_.ordering.Replaces(row, stored.ordering, i);
      const bool is_elsewhere = !BelongsIn(row, kept.partition);
      const bool replaces = is_addressed && !batch_.HasAddress(row);
      has_ambiguous_row_ = has_ambiguous_row_ || fates_[row] != Fate::kOpen || is_elsewhere;
      Fate fate = Fate::kSettled;
      if (!is_addressed && (!wins || rules_.settings.skips_stored_keys)) {
        ++result_.counts.stale;
        fate = Fate::kStale;
      } else if (batch_.IsDelete(row) || (replaces && fates_[row] == Fate::kSettled)) {
        changes.deletes.Add(row, old.position);
        ++result_.counts.deleted;
        LoseEntry(old.row);
      } else if (is_elsewhere && (rules_.traits.moves_rows || !rules_.traits.global)) {
        changes.deletes.Add(row, old.position);
        ++result_.counts.deleted;
        fate = Fate::kMoving;
        LoseEntry(old.row);
      } else {
        changes.updates.Add(row, old.position);
        ++(replaces ? result_.counts.inserted : result_.counts.updated);
        result_.counts.deleted += replaces ? 1 : 0;
        if (is_elsewhere) kept.rows.push_back(row);
        // A reader of the log would keep the stored row, or some of its values.
        if (!wins || (batch_.HasGap(row) && !rules_.fills_gaps)) UseBaseFile(changes);
      }
      fates_[row] = std::max(fates_[row], fate);
    }
    if (stored.needs_base_file) UseBaseFile(changes);
    if (!kept.rows.empty()) result_.kept.push_back(std::move(kept));
  }

  /// Whether the row is still to be inserted; if so, it is counted, and the caller must insert it.
  bool TakeAsNew(int64_t row) {
    if (fates_[row] == Fate::kSettled || fates_[row] == Fate::kStale || batch_.IsDelete(row)) return false;
    if (fates_[row] == Fate::kOpen && !is_late_.empty() && is_late_[row]) {
      fates_[row] = Fate::kStale;
      ++result_.counts.stale;
      return false;
    }
    const bool moves = std::exchange(fates_[row], Fate::kSettled) == Fate::kMoving;
    ++(moves ? result_.counts.updated : result_.counts.inserted);
    result_.counts.deleted -= moves ? 1 : 0;
    if (!lacks_entry_.empty()) lacks_entry_[matches_.first_rows.empty() ? row : matches_.first_rows[row]] = false;
    return true;
  }

  /// A key that a log deleted must return to the group whose base file still has it, where other engines will look.
  void PlaceInGroup(const MatchedGroup& group, GroupChanges& changes) {
    bool is_hidden = false;
    for (int64_t i = 0; group.stored && i < std::ssize(group.stored->rows); ++i) {
      const StoredRow& old = group.stored->rows[i];
      const int64_t row = group.ChangerOf(i);
      const bool returns = !old.is_live && row >= 0 && (old.position >= 0 || rules_.traits.assigns_groups) &&
                           BelongsIn(row, changes.file.partition);
      if (!returns || !TakeAsNew(row)) continue;
      changes.inserts.push_back(row);
      is_hidden =
          is_hidden || old.bars_key || batch_.HasGap(row) || !batch_.ordering.Replaces(row, group.stored->ordering, i);
    }
    if (is_hidden) result_.to_compact.push_back(*changes.slice);
    for (const int64_t row : group.assigned) {
      if (TakeAsNew(row)) changes.inserts.push_back(row);
    }
  }

  void LeaveUnplaced(const PartitionRows& partition) {
    PartitionRows unplaced = {partition.partition};
    for (const int64_t row : partition.rows) {
      if (TakeAsNew(row)) unplaced.rows.push_back(row);
    }
    if (!unplaced.rows.empty()) result_.unplaced.push_back(std::move(unplaced));
  }

  /// A key whose entry was wrong, or goes with one of its copies, gets an entry for a copy that stays.
  void Reindex(const MatchedGroup& group, const GroupChanges& changes) {
    GroupChange change = {changes.file.partition, changes.file.file_id};
    const auto add = [&](int64_t key) {
      if (lacks_entry_[key]) change.added.push_back(batch_.keys.keys[key]);
      lacks_entry_[key] = false;
    };
    if (!group.stored) std::ranges::for_each(group.located.rows, add);
    for (const StoredRow& old : group.stored ? std::span(group.stored->rows) : std::span<const StoredRow>()) {
      if (old.is_live && !std::ranges::binary_search(changes.deletes.positions, old.position)) add(old.row);
    }
    if (!change.added.empty()) result_.reindexed.push_back(std::move(change));
  }

  const BatchRules& rules_;
  const Batch& batch_;
  const Matches& matches_;
  const std::vector<bool>& is_late_;
  std::vector<Fate> fates_;
  std::vector<const std::string*> partitions_;  ///< Empty unless a key may be found in another partition.
  std::vector<bool> lacks_entry_;               ///< By StoredRow::row; empty if no key can stay without an entry.
  bool has_ambiguous_row_ = false;              ///< Some row meets two stored ones, or one in another partition.
  Resolution result_;
};

}  // namespace

Resolution Resolve(const BatchRules& rules, const Batch& batch, const Matches& matches,
                   const std::vector<bool>& is_late) {
  return Resolver(rules, batch, matches, is_late).Run();
}

}  // namespace lakedex
