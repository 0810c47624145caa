#include "write/plan/packing.h"

#include <arrow/table.h>

#include <algorithm>
#include <map>

namespace lakedex {
namespace {

class Packer {
 public:
  Packer(const WritableSnapshot& table, const BatchRules& rules, double row_bytes, bool is_distinct,
         std::vector<GroupPlan>& groups)
      : table_(table),
        files_(rules.settings.files),
        fills_small_files_(!OpensNewGroups(rules.settings.operation)),
        to_logs_(rules.shape.logs_changes && rules.traits.indexes_log_files && fills_small_files_ &&
                 (rules.looks_up || rules.has_new_keys || is_distinct)),
        busy_groups_(table.BusyGroups()),
        row_bytes_(row_bytes),
        groups_(groups) {
    for (size_t i = 0; i < groups.size(); ++i) number_of_[{groups[i].partition, groups[i].file_id}] = i;
  }

  void Pack(const std::string& partition, int64_t rows) {
    int64_t done = 0;
    const auto give = [&](GroupPlan& group, int64_t count) {
      group.to_log = group.to_log && to_logs_;  // A group with a doubled key must still get a base file.
      group.packed = count;
      group.first_packed = std::exchange(done, done + count);
    };
    for (const FileSlice& slice : fills_small_files_ ? SmallSlices(partition) : std::vector<FileSlice>()) {
      const int64_t taken = std::min(RowsIn(files_.max_bytes - SizeOf(slice)), rows - done);
      if (taken <= 0) continue;
      give(IsTouched(slice) ? groups_[number_of_.at({partition, slice.file_id})]
                            : groups_.emplace_back(GroupPlan{partition, slice.file_id, slice, to_logs_}),
           taken);
    }
    const int64_t per_file = files_.rows_per_file.value_or(std::max<int64_t>(RowsIn(files_.max_bytes), 1));
    for (int64_t files = done < rows ? (rows - done - 1) / per_file + 1 : 0; files > 0; --files) {
      give(groups_.emplace_back(GroupPlan{partition, table_.NewGroupId(), std::nullopt, to_logs_}),
           (rows - done + files - 1) / files);
    }
  }

  /// A log needs whole rows. To complete many partial ones costs more than to splice their columns into the base file.
  void SpliceLargeUpdates() {
    constexpr int64_t kLoggedRowBytes = 100;
    for (GroupPlan& group : groups_) {
      const bool is_plain =
          group.slice && group.slice->logs.empty() && !busy_groups_.contains({group.partition, group.file_id});
      if (is_plain && group.updates * kLoggedRowBytes * 4 > std::max<int64_t>(SizeOf(*group.slice), 1 << 20))
        group.to_log = false;
    }
  }

 private:
  int64_t RowsIn(int64_t bytes) const { return static_cast<int64_t>(static_cast<double>(bytes) / row_bytes_); }
  bool IsTouched(const FileSlice& slice) const { return number_of_.contains({slice.partition, slice.file_id}); }

  /// Those that may take new rows, the cheapest first.
  std::vector<FileSlice> SmallSlices(const std::string& partition) const {
    std::vector<FileSlice> slices = table_.Slices(partition);
    std::erase_if(slices, [&](const FileSlice& slice) { return SizeOf(slice) >= files_.small_bytes; });
    // On merge-on-read, new rows would turn a group's log into a whole base file; only a crowd of groups is worth that.
    constexpr size_t kFewGroups = 4;
    const bool spares_touched = table_.shape().logs_changes && !to_logs_ && slices.size() < kFewGroups;
    std::erase_if(slices, [&](const FileSlice& slice) {
      if (busy_groups_.contains({partition, slice.file_id})) return true;
      if (to_logs_) return table_.MayHaveLoggedDeletes(slice);
      if (!IsTouched(slice)) return !slice.logs.empty() || !files_.fills_untouched_files;
      const GroupPlan& group = groups_[number_of_.at({partition, slice.file_id})];
      return spares_touched || !slice.logs.empty() || !group.has_positions;
    });
    std::ranges::sort(slices, {}, [&](const FileSlice& slice) {
      return std::pair(IsTouched(slice) == table_.shape().logs_changes, SizeOf(slice));
    });
    return slices;
  }

  const WritableSnapshot& table_;
  const FileSettings& files_;
  bool fills_small_files_;
  bool to_logs_;  ///< Logs merge by key, so they take no row whose key may be there already.
  GroupSet busy_groups_;
  double row_bytes_;
  std::vector<GroupPlan>& groups_;
  std::map<std::pair<std::string, std::string>, size_t> number_of_;
};

}  // namespace

void Pack(const WritableSnapshot& table, const BatchRules& rules, WritePlan& plan) {
  Packer packer(table, rules, plan.row_bytes, rules.has_distinct_keys && !plan.repeats_keys, plan.groups);
  if (plan.is_narrow) packer.SpliceLargeUpdates();
  for (const auto& [partition, rows] : plan.unplaced) packer.Pack(partition, rows);
}

}  // namespace lakedex
