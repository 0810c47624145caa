#include "write/plan/resolve.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"
#include "source/hudi/files/listing.h"
#include "write/plan/stored_rows.h"

namespace lakedex {
namespace {

enum class Fate : uint8_t { kOpen, kMoving, kSettled };

bool HasDoubledKey(const std::vector<StoredRow>& stored) {
  std::vector<int64_t> rows(stored.size());
  std::ranges::transform(stored, rows.begin(), &StoredRow::row);
  std::ranges::sort(rows);
  return std::ranges::adjacent_find(rows) != rows.end();
}

class Resolver {
 public:
  Resolver(const hudi::Snapshot& table, const Batch& batch, const std::vector<GroupRows>& located,
           const ResolveRules& rules)
      : table_(table), batch_(batch), located_(located), rules_(rules), fates_(batch.keys.keys.size()) {
    if (!rules.index.global || located.empty()) return;
    partition_of_.resize(fates_.size());
    for (const PartitionRows& partition : batch.keys.partitions) {
      for (const int64_t row : partition.rows) partition_of_[row] = &partition.partition;
    }
  }

  Resolution Run() && {
    int64_t stored_bytes = 0;
    for (const GroupRows& group : located_) {
      const Task& task = result_.tasks.emplace_back(NewTask(group));
      if (task.slice) stored_bytes += hudi::SizeOf(*task.slice);
    }
    const bool may_skip_look =
        table_.config().is_merge_on_read() && stored_bytes > rules_.check_stored_bytes && !rules_.skips_stored_keys;

    std::vector<std::optional<std::vector<StoredRow>>> stored(located_.size());
    ParallelFor(located_.size(), [&](size_t i) {
      const std::optional<FileSlice>& slice = result_.tasks[i].slice;
      if (!slice || !rules_.looks_up) {
        stored[i].emplace();
      } else if (!may_skip_look || !CanLogUnchecked(located_[i], *slice)) {
        stored[i] = FindStoredRows(table_, *slice, batch_, located_[i]);
      }
    });
    for (size_t i = 0; i < located_.size(); ++i) {
      stored[i] ? MeetLiveRows(*stored[i], result_.tasks[i]) : LogUnchecked(located_[i], result_.tasks[i]);
    }
    for (size_t i = 0; i < located_.size(); ++i) {
      if (stored[i]) PlaceInGroup(located_[i], *stored[i], result_.tasks[i]);
    }
    for (const PartitionRows& partition : batch_.keys.partitions) LeaveUnplaced(partition);
    std::erase_if(result_.tasks, [](const Task& task) { return task.is_empty(); });
    return std::move(result_);
  }

 private:
  Task NewTask(const GroupRows& group) const {
    Task task = {.partition = group.partition,
                 .file_id = group.file_id,
                 .slice = table_.FindSlice(group.partition, group.file_id)};
    if (!task.slice && (!rules_.index.assigns_groups || table_.ReplacedAt({group.partition, group.file_id}))) {
      Fail(ErrorKind::kCorrupt,
           "the write index of {} puts the key '{}' in the file group '{}', which the table no longer has. Run "
           "`lakedex check --repair`.",
           table_.location(), batch_.keys.keys[group.rows.at(0)], JoinPath(group.partition, group.file_id));
    }
    task.to_log = table_.config().is_merge_on_read() && (task.slice || rules_.logs_new_groups);
    return task;
  }

  bool BelongsIn(int64_t row, const std::string& partition) const {
    return partition_of_.empty() || *partition_of_[row] == partition;
  }

  /// Readers apply the ordering themselves, so a plain row can be logged whatever is stored, unless a delete is in
  /// play.
  bool CanLogUnchecked(const GroupRows& group, const FileSlice& slice) const {
    const auto is_plain = [&](int64_t row) { return !batch_.IsDelete(row) && BelongsIn(row, group.partition); };
    return group.positions.empty() && std::ranges::all_of(group.rows, is_plain) && !MayHaveLoggedDeletes(table_, slice);
  }

  void LogUnchecked(const GroupRows& group, Task& task) {
    task.updates.rows = group.rows;
    for (const int64_t row : group.rows) fates_[row] = Fate::kSettled;
    result_.counts.updated += std::ssize(group.rows);
    result_.counts.unchecked += std::ssize(group.rows);
  }

  void MeetLiveRows(const std::vector<StoredRow>& stored, Task& task) {
    // Hudi's readers apply a logged row to one copy of a doubled key only, so such a group gets a new base file.
    if (task.to_log && task.slice && HasDoubledKey(stored)) {
      task.to_log = false;
      if (!task.slice->logs.empty()) result_.to_compact.push_back(*task.slice);
    }
    PartitionRows kept = {task.partition};
    for (const StoredRow& old : stored) {
      if (!old.is_live) continue;
      Fate fate = Fate::kSettled;
      if (!old.yields || rules_.skips_stored_keys) {
        ++result_.counts.stale;
      } else if (batch_.IsDelete(old.row)) {
        task.deletes.Add(old.row, old.position);
        ++result_.counts.deleted;
      } else if (!BelongsIn(old.row, task.partition) && rules_.index.moves_rows) {
        task.deletes.Add(old.row, old.position);
        fate = Fate::kMoving;
      } else {
        task.updates.Add(old.row, old.position);
        ++result_.counts.updated;
        if (!BelongsIn(old.row, task.partition)) kept.rows.push_back(old.row);
      }
      fates_[old.row] = std::max(fates_[old.row], fate);
    }
    if (!kept.rows.empty()) result_.kept.push_back(std::move(kept));
  }

  /// Whether the row is still to be inserted; if so, it is counted, and the caller must insert it.
  bool TakeAsNew(int64_t row) {
    if (fates_[row] == Fate::kSettled || batch_.IsDelete(row)) return false;
    ++(std::exchange(fates_[row], Fate::kSettled) == Fate::kMoving ? result_.counts.updated : result_.counts.inserted);
    return true;
  }

  /// A key that a log deleted must return to the group whose base file still has it, where Spark's indexes will look.
  void PlaceInGroup(const GroupRows& group, const std::vector<StoredRow>& stored, Task& task) {
    bool is_hidden = false;
    for (const StoredRow& old : stored) {
      const bool returns =
          !old.is_live && (old.position >= 0 || rules_.index.assigns_groups) && BelongsIn(old.row, task.partition);
      if (!returns || !TakeAsNew(old.row)) continue;
      task.inserts.push_back(old.row);
      is_hidden = is_hidden || !old.yields;
    }
    if (is_hidden) result_.to_compact.push_back(*task.slice);
    if (!rules_.index.assigns_groups) return;
    for (const int64_t row : group.rows) {
      if (TakeAsNew(row)) task.inserts.push_back(row);
    }
  }

  void LeaveUnplaced(const PartitionRows& partition) {
    PartitionRows unplaced = {partition.partition};
    for (const int64_t row : partition.rows) {
      if (TakeAsNew(row)) unplaced.rows.push_back(row);
    }
    if (!unplaced.rows.empty()) result_.unplaced.push_back(std::move(unplaced));
  }

  const hudi::Snapshot& table_;
  const Batch& batch_;
  const std::vector<GroupRows>& located_;
  const ResolveRules& rules_;
  std::vector<Fate> fates_;
  std::vector<const std::string*> partition_of_;  ///< Empty unless the index may find a key in another partition.
  Resolution result_;
};

}  // namespace

Resolution Resolve(const hudi::Snapshot& table, const Batch& batch, const std::vector<GroupRows>& located,
                   const ResolveRules& rules) {
  return Resolver(table, batch, located, rules).Run();
}

}  // namespace lakedex
