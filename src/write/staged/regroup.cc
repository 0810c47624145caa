#include "write/staged/regroup.h"

#include <arrow/table.h>

#include <deque>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/hudi/keys/live_keys.h"
#include "source/hudi/log/folded_logs.h"
#include "write/commit/key_changes.h"
#include "write_index/lookup_stats.h"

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

/// As an index that searches files finds them: those that a log deleted, too.
ColumnPtr KeysInFiles(const hudi::Snapshot& table, FileSlice slice) {
  const hudi::FoldedLogs logs(table, slice);
  std::vector<std::string_view> logged;
  for (const int64_t record : logs.survivors()) logged.push_back(logs.keys()[record]);
  slice.logs.clear();
  arrow::ArrayVector chunks = hudi::ReadLiveKeys(table, slice)->chunks();
  std::ranges::copy(StringColumn(logged)->chunks(), std::back_inserter(chunks));
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), arrow::utf8());
}

BinnedRun BinStoredKeys(const TableSite& site, const ListingTask& task) {
  const auto columns =
      ParallelMap(task.lists, [&](const KeyList& list) { return KeysInFiles(site.table(), *list.slice); });
  return BinKeys(site.scratch(), columns, task.first_number, [&](size_t list, std::string_view key) {
    return task.binning.BinOf(task.lists[list].partition, key);
  });
}

std::vector<GroupRows> JoinStoredKeys(const BatchSite& site, const KeyBatch& batch, const StoredShare& stored) {
  const bool is_global = site.rules().traits.global;
  std::map<std::string, std::vector<int64_t>> rows_by_scope;
  for (const auto& [partition, rows] : batch.partitions)
    std::ranges::copy(rows, std::back_inserter(rows_by_scope[is_global ? "" : partition]));
  std::map<std::string, hudi::WantedKeys> wanted;
  for (auto& [scope, rows] : rows_by_scope) wanted.try_emplace(scope, batch.keys, std::move(rows));
  std::vector<GroupRows> groups;
  std::vector<const hudi::WantedKeys*> wanted_in;
  for (const auto& [partition, file_id] : stored.groups.Read(site.scratch()).get<std::vector<GroupName>>()) {
    groups.push_back({partition, file_id});
    wanted_in.push_back(&wanted[is_global ? "" : partition]);
  }
  const auto search = [&](const Extent& extent) {
    std::vector<std::pair<int64_t, int64_t>> matches;
    VisitKeys(stored.keys.Read(site.scratch(), extent), [&](int64_t group, std::string_view key) {
      if (const int64_t row = wanted_in[group]->RowOf(key); row >= 0) matches.emplace_back(group, row);
    });
    return matches;
  };
  for (const auto& matches : ParallelMap(stored.keys.extents, search)) {
    for (const auto& [group, row] : matches) groups[group].rows.push_back(row);
  }
  return groups;
}

/// For each row, the partition and the id of each group that it was located in, all ended by zeros.
ColumnPtr LocatedColumn(const std::vector<GroupRows>& groups, size_t rows) {
  std::deque<std::string> names;
  std::vector<std::string_view> located(rows);
  for (const GroupRows& group : groups) {
    const std::string& name = names.emplace_back(group.partition + '\0' + group.file_id + '\0');
    for (const int64_t row : group.rows) {
      if (located[row].ends_with(name)) continue;
      located[row] = located[row].empty() ? name : names.emplace_back(std::string(located[row]) + name);
    }
  }
  return StringColumn(located);
}

Regrouped RegroupShare(const BatchSite& site, const RegroupTask& task) {
  const TablePtr rows = task.rows.Read(site.scratch());
  if (!rows) return {};
  const BatchRules& rules = site.rules();
  Batch batch = rules.Prepare(site.table(), {rows});
  if (rules.combines) batch.Combine(rules.traits.global);
  const Locations located = task.stored ? Locations{JoinStoredKeys(site, batch.keys, *task.stored)}
                                        : rules.OpenIndex(site.table())->Locate(batch.keys);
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
      Unwrap(rows->AddColumn(0, arrow::field("", arrow::utf8()), LocatedColumn(located.groups, home.size())));
  return {{BinnedRun::Write(site.scratch(), *with_groups, std::move(bins))}, located.stats};
}

constexpr Job kBinStoredKeys = {"bin stored keys", BinStoredKeys};
constexpr Job kRegroupShare = {"regroup rows", RegroupShare};

/// For an index that would search the files: they are read once, and their keys go to the bins of the rows.
LookupStats AddStoredKeys(const BatchSite& site, const Binning& binning, const std::set<std::string>& partitions,
                          std::vector<RegroupTask>& tasks) {
  const std::vector<FileSlice> slices =
      binning.is_global ? site.table().AllSlices() : site.table().SlicesOf({partitions.begin(), partitions.end()});
  std::vector<GroupName> groups;
  std::vector<ListingTask> listings;
  int64_t files = 0;
  for (std::vector<KeyList>& lists : CutIntoTasks(ListsOf(site.table(), slices, /*is_removal=*/false), CostOf)) {
    const int64_t first_number = std::ssize(groups);
    for (const KeyList& list : lists) {
      groups.emplace_back(list.partition, list.file_id);
      files += std::ssize(list.slice->logs) + (list.slice->base ? 1 : 0);
    }
    listings.push_back({std::move(lists), first_number, binning});
  }
  const std::vector<BinnedRun> runs = kBinStoredKeys.Run(site, listings);
  const Note note = Note::Write(site.scratch(), groups);
  for (RegroupTask& task : tasks) {
    task.stored = {{task.rows.first_bin, task.rows.end_bin}, note};
    task.stored->keys.Cover(runs);
  }
  return {.files_considered = files, .files_read = files};
}

}  // namespace

Regrouped Regroup(const BatchSite& site, const std::vector<Share>& shares, const Binning& binning,
                  const std::set<std::string>& partitions) {
  std::vector<RegroupTask> tasks;
  for (const Share& share : shares) tasks.push_back({share});
  Regrouped all;
  if (site.rules().searches_files) all.lookup = AddStoredKeys(site, binning, partitions, tasks);
  for (Regrouped& part : kRegroupShare.Run(site, tasks)) {
    std::ranges::move(part.runs, std::back_inserter(all.runs));
    AddLookup(part.lookup, all.lookup);
  }
  return all;
}

std::vector<GroupRows> ReadLocated(const arrow::ChunkedArray& column) {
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
  std::vector<GroupRows> groups;
  for (auto& [group, rows] : rows_by_group)
    groups.push_back({std::string(group.first), std::string(group.second), std::move(rows)});
  return groups;
}

void AddRegroupJobs(Jobs& jobs) {
  kBinStoredKeys.AddTo(jobs);
  kRegroupShare.AddTo(jobs);
}

}  // namespace lakedex
