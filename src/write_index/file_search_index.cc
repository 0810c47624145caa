#include "write_index/file_search_index.h"

#include <unordered_set>

#include "base/option_values.h"
#include "base/parallel.h"
#include "source/hudi/log/folded_logs.h"
#include "write_index/lookup_stats.h"

namespace lakedex {
namespace {

Locations Combine(std::vector<Locations> parts) {
  Locations all;
  for (Locations& part : parts) {
    std::ranges::move(part.groups, std::back_inserter(all.groups));
    AddLookup(part.stats, all.stats);
  }
  return all;
}

/// Adds the wanted keys that are in the slice's logs and not in its base file.
void AddLoggedKeys(const hudi::Snapshot& table, const FileSlice& slice, const hudi::WantedKeys& wanted,
                   hudi::KeyMatches& matches) {
  const hudi::FoldedLogs logs(table, slice);
  std::unordered_set<int64_t> found(matches.rows.begin(), matches.rows.end());
  for (const int64_t record : logs.survivors()) {
    const int64_t row = wanted.RowOf(logs.keys()[record]);
    if (row >= 0 && found.insert(row).second) matches.positions.clear();
  }
  if (matches.positions.empty()) matches.rows.assign(found.begin(), found.end());
}

}  // namespace

FileSearchIndex::FileSearchIndex(const hudi::Snapshot& table, const Options& options, std::string_view move_option)
    : table_(table) {
  traits_.global = true;
  traits_.moves_rows = BoolOption(options, move_option).value_or(true);
}

Locations FileSearchIndex::Locate(const KeyBatch& batch) {
  if (traits_.global) {
    const std::vector<FileSlice> slices = table_.AllSlices();
    if (slices.empty()) return {};
    std::vector<int64_t> rows;
    for (const PartitionRows& partition : batch.partitions)
      rows.insert(rows.end(), partition.rows.begin(), partition.rows.end());
    return SearchSlices(slices, batch, std::move(rows));
  }
  return Combine(ParallelMap(batch.partitions, [&](const PartitionRows& partition) {
    const std::vector<FileSlice> slices = table_.Slices(partition.partition);
    return slices.empty() ? Locations() : SearchSlices(slices, batch, partition.rows);
  }));
}

Locations FileSearchIndex::SearchSlices(const std::vector<FileSlice>& slices, const KeyBatch& batch,
                                        std::vector<int64_t> rows) const {
  const hudi::WantedKeys wanted(batch.keys, std::move(rows));
  return Combine(ParallelMap(slices, [&](const FileSlice& slice) {
    Locations found;
    found.stats.files_considered = std::ssize(slice.logs) + (slice.base ? 1 : 0);
    found.stats.files_read = std::ssize(slice.logs);
    hudi::KeyMatches matches;
    if (slice.base) matches = Search(pq::File(table_.storage(), slice.base->path), batch, wanted, found.stats);
    if (!slice.logs.empty()) AddLoggedKeys(table_, slice, wanted, matches);
    if (!matches.rows.empty())
      found.groups.push_back({slice.partition, slice.file_id, std::move(matches.rows), std::move(matches.positions)});
    return found;
  }));
}

}  // namespace lakedex
