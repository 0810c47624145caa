#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "base/text.h"
#include "lakedex/error.h"
#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "shuffle/run.h"
#include "source/ordering.h"
#include "write/core/batch.h"
#include "write/core/writable_snapshot.h"
#include "write/plan/match.h"
#include "write/prepare/batch_rules.h"
#include "write/prepare/combine.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

class AddressMatcher {
 public:
  AddressMatcher(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch, bool is_statement)
      : table_(table),
        rules_(rules),
        batch_(batch),
        is_statement_(is_statement),
        partitions_(PartitionsByRow(batch.keys)),
        first_rows_(FirstRowsOfKeys(batch.keys, rules.traits.global || rules.by_key_alone)),
        arrivals_(first_rows_.size(), -1) {}

  Matches Run(KnownRows known) && {
    for (const FileSlice& file : batch_.files) GroupOf(file.partition, file.file_id);
    for (const int64_t row : ListedRows(batch_.keys)) {
      if (batch_.HasAddress(row)) groups_[batch_.addresses[row].file].addressed.push_back(row);
      if (Arrives(row)) arrivals_[first_rows_[row]] = row;
    }
    Locations located = rules_.Locate(table_, KeysToLocate(), /*anywhere=*/false);
    for (const GroupRows& rows : located.groups) {
      GroupOf(rows.partition, rows.file_id).located = rows.rows;
      known.erase({rows.partition, rows.file_id});
    }

    Locations all = {.groups = ParallelMap(groups_, [&](Group& group) { return KeysToRead(group); }),
                     .stats = located.stats};
    Matches matches = MatchByKey(table_, rules_, batch_, std::move(all), /*checks_all=*/true, known);
    ParallelFor(groups_.size(), [&](size_t i) { Pair(groups_[i], matches.groups[i]); });
    for (const int64_t row : located.unindexed) matches.unindexed.push_back(first_rows_[row]);
    matches.first_rows = std::move(first_rows_);
    return matches;
  }

 private:
  struct Group {
    std::string partition;
    std::string file_id;
    std::vector<int64_t> addressed;
    std::vector<int64_t> located;
  };

  Group& GroupOf(const std::string& partition, const std::string& file_id) {
    const auto [number, is_new] = numbers_.try_emplace({partition, file_id}, groups_.size());
    return is_new ? groups_.emplace_back(partition, file_id) : groups_[number->second];
  }

  int64_t PositionOf(int64_t row) const { return batch_.addresses[row].position; }

  /// Whether the row is new to the partition that its values name.
  bool Arrives(int64_t row) const {
    return !batch_.HasAddress(row) ||
           (!batch_.IsDelete(row) && *partitions_[row] != batch_.files[batch_.addresses[row].file].partition);
  }

  /// The keys that arrive; and the deleted ones, if an index must go on leading to a second copy of them.
  KeyBatch KeysToLocate() const {
    const bool may_stay = rules_.gives_keys && !rules_.has_distinct_keys;
    KeyBatch keys = {batch_.keys.keys};
    std::vector<bool> is_taken(keys.keys.size());
    for (const PartitionRows& partition : batch_.keys.partitions) {
      PartitionRows wanted = {partition.partition};
      for (const int64_t row : partition.rows) {
        const int64_t key = first_rows_[row];
        if (arrivals_[key] >= 0 ? arrivals_[key] != row : !may_stay || !batch_.IsDelete(row) || is_taken[key]) continue;
        is_taken[key] = true;
        wanted.rows.push_back(row);
      }
      if (!wanted.rows.empty()) keys.partitions.push_back(std::move(wanted));
    }
    return keys;
  }

  /// The addresses are enough to find the rows, unless the keys must be searched for: a log changes a row by its key.
  GroupRows KeysToRead(Group& group) const {
    std::ranges::sort(group.addressed, {}, [&](int64_t row) { return PositionOf(row); });
    GroupRows keys = {group.partition, group.file_id};
    const bool knows_positions = group.located.empty() && !rules_.shape.logs_changes;
    for (const auto* rows : {&group.addressed, &group.located}) {
      for (const int64_t row : *rows) {
        keys.rows.push_back(first_rows_[row]);
        if (knows_positions) keys.positions.push_back(PositionOf(row));
      }
    }
    if (knows_positions) return keys;
    std::ranges::sort(keys.rows);
    keys.rows.erase(std::ranges::unique(keys.rows).begin(), keys.rows.end());
    return keys;
  }

  void Pair(const Group& group, MatchedGroup& matched) const {
    if (rules_.traits.assigns_groups) matched.assigned = group.located;
    auto next = group.addressed.begin();
    for (int64_t i = 0; const StoredRow& old : matched.stored->rows) {
      const int64_t arrival = arrivals_[old.row];
      const bool is_addressed = old.is_live && next != group.addressed.end() && PositionOf(*next) == old.position;
      const int64_t row = is_addressed ? *next++ : -1;
      const bool goes = !old.is_live || (is_addressed && batch_.IsDelete(row));
      if (is_statement_ && !goes) CheckStays(old, row, arrival, matched.stored->ordering, i);
      // A log could not both delete a key and add it, so a new row takes the place of the one that goes.
      matched.changers.push_back(goes && arrival >= 0 && *partitions_[arrival] == group.partition ? arrival : row);
      ++i;
    }
    if (next != group.addressed.end()) throw OvertakenScan(table_);
  }

  void CheckStays(const StoredRow& old, int64_t update, int64_t arrival, const Ordering& stored, int64_t i) const {
    const std::string_view key = batch_.keys.keys[old.row];
    if (arrival >= 0 && arrival != update) {
      Reject(
          "cannot insert a row with the key '{}': the table has one that stays. Match rows by their key, or delete "
          "that row in the same statement; in an overwrite, widen the filter.",
          key);
    }
    if (update >= 0 && !batch_.ordering.Replaces(update, stored, i)) {
      const std::string fields = Join(rules_.format->ordering, "', '");
      Reject(
          "cannot lower '{}' in the row with the key '{}': the row with the higher precombine value stays. Leave such "
          "rows out by a condition.",
          fields, key);
    }
  }

  const WritableSnapshot& table_;
  const BatchRules& rules_;
  const Batch& batch_;
  bool is_statement_;
  std::vector<const std::string*> partitions_;
  std::vector<int64_t> first_rows_;
  std::vector<int64_t> arrivals_;  ///< By the first row of each key, the row that brings it into a partition.
  std::vector<Group> groups_;      ///< Those of Batch::files come first.
  std::map<std::pair<std::string, std::string>, size_t> numbers_;
};

}  // namespace

Matches MatchByAddress(const WritableSnapshot& table, const BatchRules& rules, Batch& batch, bool is_statement,
                       KnownRows known) {
  if (const auto tied = is_statement ? CombineAddressed(batch, rules.traits.global) : std::nullopt) {
    const std::string fields = Join(rules.shape.precombine, "', '");
    Reject(
        "two source rows {} the row with the key '{}'. Keep one of them{}.",
        batch.HasAddress(*tied) ? "change" : "insert", batch.keys.keys[*tied],
        fields.empty() ? "" : fmt::format(", or give them different values of '{}', of which the higher wins", fields));
  }
  return AddressMatcher(table, rules, batch, is_statement).Run(std::move(known));
}

}  // namespace lakedex
