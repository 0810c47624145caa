#include "write/staged/regroup.h"

#include <arrow/table.h>

#include <deque>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "write/core/key_changes.h"
#include "write/plan/key_scope.h"
#include "write/prepare/combine.h"
#include "write/prepare/prepare_batch.h"
#include "write_index/key_search.h"

namespace lakedex {

using GroupName = std::pair<std::string, std::string>;

struct ListingTask {
  std::vector<KeyList> lists;
  int64_t first_number = 0;
  Binning binning;
};

/// The stored keys of a share's bins, each with the number of its file group.
struct StoredShare {
  Share keys;
  Note groups;
};

struct RegroupTask {
  const std::vector<Extent>& inputs() const { return rows.extents; }

  Share rows;
  std::optional<StoredShare> stored;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ListingTask, lists, first_number, binning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredShare, keys, groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RegroupTask, rows, stored)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Regrouped, runs, lookup)

namespace {

ColumnPtr KeysInFiles(const TableView& table, const FileSlice& slice) {
  std::mutex mutex;
  std::vector<ColumnPtr> pages;
  table.VisitKeys(slice,
                  [&](std::optional<int64_t> /*first_position*/, std::span<const std::string_view> keys) {
                    ColumnPtr page = StringColumn(keys);
                    const std::scoped_lock lock(mutex);
                    pages.push_back(std::move(page));
                  },
                  {});
  return JoinColumns(pages, arrow::utf8());
}

BinnedRun BinStoredKeys(const TaskContext& context, const ListingTask& task) {
  const auto columns =
      ParallelMap(task.lists, [&](const KeyList& list) { return KeysInFiles(context.table(), *list.slice); });
  return BinKeys(context.scratch(), columns, task.first_number, [&](size_t list, std::string_view key) {
    return task.binning.BinOf(task.lists[list].partition, key);
  });
}

std::vector<GroupRows> JoinStoredKeys(const BatchContext& context, const KeyBatch& batch, const StoredShare& stored) {
  const bool is_global = context.rules().traits.global || context.rules().by_key_alone;
  std::map<std::string, std::vector<int64_t>> rows_by_scope;
  for (const auto& [partition, rows] : batch.partitions)
    std::ranges::copy(rows, std::back_inserter(rows_by_scope[is_global ? "" : partition]));
  std::map<std::string, WantedKeys> wanted;
  for (auto& [scope, rows] : rows_by_scope) wanted.try_emplace(scope, batch.keys, rows);
  std::vector<GroupRows> groups;
  std::vector<const WantedKeys*> wanted_in;
  for (const auto& [partition, file_id] : stored.groups.Read(context.scratch()).get<std::vector<GroupName>>()) {
    groups.push_back({partition, file_id});
    wanted_in.push_back(&wanted[is_global ? "" : partition]);
  }
  const auto search = [&](const Extent& extent) {
    std::vector<std::pair<int64_t, int64_t>> matches;
    VisitBinnedKeys(stored.keys.Read(context.scratch(), extent), [&](int64_t group, std::string_view key) {
      if (const int64_t row = wanted_in[group]->RowOf(key); row >= 0) matches.emplace_back(group, row);
    });
    return matches;
  };
  for (const auto& matches : ParallelMap(stored.keys.extents, search)) {
    for (const auto& [group, row] : matches) groups[group].rows.push_back(row);
  }
  return groups;
}

/// For each row, the partition and the id of each group that it was located in, all ended by zeros. A group
/// with no name stands for Locations::unindexed.
ColumnPtr LocatedColumn(Locations locations, size_t rows) {
  locations.groups.push_back({.rows = std::move(locations.unindexed)});
  std::deque<std::string> names;
  std::vector<std::string_view> located(rows);
  for (const GroupRows& group : locations.groups) {
    const std::string& name = names.emplace_back(group.partition + '\0' + group.file_id + '\0');
    for (const int64_t row : group.rows) {
      if (located[row].ends_with(name)) continue;
      located[row] = located[row].empty() ? name : names.emplace_back(std::string(located[row]) + name);
    }
  }
  return StringColumn(located);
}

Regrouped RegroupShare(const BatchContext& context, const RegroupTask& task) {
  const TablePtr rows = task.rows.Read(context.scratch());
  if (!rows) return {};
  const BatchRules& rules = context.rules();
  Batch batch = PrepareBatch(context.table(), rules, {{rows}, rules.columns.kind});
  if (rules.combines) Combine(batch, rules.traits.global || rules.by_key_alone);
  CheckKeyScopeWithin(context.table(), rules, batch);
  const Locations located = task.stored ? Locations{JoinStoredKeys(context, batch.keys, *task.stored)}
                                        : rules.Locate(context.table(), batch.keys, rules.by_key_alone);
  std::vector<const GroupRows*> home(batch.keys.keys.size());
  for (const GroupRows& group : located.groups) {
    for (const int64_t row : group.rows) home[row] = &group;
  }
  std::vector<BinnedRow> bins;
  for (const auto& [partition, in_partition] : batch.keys.partitions) {
    for (const int64_t row : in_partition) {
      const uint32_t bin = home[row] != nullptr ? Binning().BinOf(home[row]->partition, home[row]->file_id)
                                                : Binning().BinOf(partition, batch.keys.keys[row]);
      bins.push_back({bin, static_cast<uint32_t>(row)});
    }
  }
  const TablePtr with_groups =
      Unwrap(rows->AddColumn(0, arrow::field("", arrow::utf8()), LocatedColumn(located, home.size())));
  return {{BinnedRun::Write(context.scratch(), *with_groups, std::move(bins))}, located.stats};
}

constexpr Job kBinStoredKeys = {"bin stored keys", BinStoredKeys};
constexpr Job kRegroupShare = {"regroup rows", RegroupShare};

/// For an index that would search the files: they are read once, and their keys go to the bins of the rows.
LookupStats AddStoredKeys(const BatchContext& context, const Binning& binning, const std::set<std::string>& partitions,
                          std::vector<RegroupTask>& tasks) {
  const std::vector<FileSlice> slices = binning.is_global
                                            ? context.table().AllSlices()
                                            : context.table().SlicesOf({partitions.begin(), partitions.end()});
  std::vector<GroupName> groups;
  std::vector<ListingTask> listings;
  int64_t files = 0;
  for (std::vector<KeyList>& lists :
       CutIntoTasks(context.resources(), ListsOf(context.table(), slices, /*is_removal=*/false), CostOf)) {
    const int64_t first_number = std::ssize(groups);
    for (const KeyList& list : lists) {
      groups.emplace_back(list.partition, list.file_id);
      files += std::ssize(list.slice->logs) + (list.slice->base ? 1 : 0);
    }
    listings.push_back({std::move(lists), first_number, binning});
  }
  const std::vector<BinnedRun> runs = kBinStoredKeys.Run(context, listings);
  const Note note = Note::Write(context.scratch(), groups);
  for (RegroupTask& task : tasks) {
    task.stored = {{task.rows.first_bin, task.rows.end_bin}, note};
    task.stored->keys.Cover(runs);
  }
  return {.files_considered = files, .files_read = files};
}

}  // namespace

Regrouped Regroup(const BatchContext& context, const std::vector<Share>& shares, const Binning& binning,
                  const std::set<std::string>& partitions) {
  std::vector<RegroupTask> tasks;
  for (const Share& share : shares) tasks.push_back({share});
  Regrouped all;
  if (context.rules().searches_files) all.lookup = AddStoredKeys(context, binning, partitions, tasks);
  for (Regrouped& part : kRegroupShare.Run(context, tasks)) {
    std::ranges::move(part.runs, std::back_inserter(all.runs));
    AddLookup(part.lookup, all.lookup);
  }
  return all;
}

Locations ReadLocated(const arrow::ChunkedArray& column) {
  std::vector<std::string_view> located;
  AppendViews(column, located);
  std::map<std::pair<std::string_view, std::string_view>, std::vector<int64_t>> rows_by_group;
  std::vector<std::vector<int64_t>*> homes;
  for (int64_t row = 0; row < std::ssize(located); ++row) {
    if (row == 0 || located[row] != located[row - 1]) {
      homes.clear();
      const std::vector<std::string_view> names = Split(located[row], '\0');
      for (size_t i = 0; i + 1 < names.size(); i += 2) homes.push_back(&rows_by_group[{names[i], names[i + 1]}]);
    }
    for (std::vector<int64_t>* home : homes) home->push_back(row);
  }
  Locations locations = {.unindexed = std::move(rows_by_group[{}])};
  for (auto& [group, rows] : rows_by_group) {
    if (!group.second.empty())
      locations.groups.push_back({std::string(group.first), std::string(group.second), std::move(rows)});
  }
  return locations;
}

void AddRegroupJobs(Jobs& jobs) {
  kBinStoredKeys.AddTo(jobs);
  kRegroupShare.AddTo(jobs);
}

}  // namespace lakedex
