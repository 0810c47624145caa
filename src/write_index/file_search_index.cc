#include "write_index/file_search_index.h"

#include "base/parallel.h"

namespace lakedex {
namespace {

Locations Combine(std::vector<Locations> parts) {
  Locations all;
  for (Locations& part : parts) {
    std::ranges::move(part.groups, std::back_inserter(all.groups));
    all.stats.files_considered += part.stats.files_considered;
    all.stats.files_pruned_by_range += part.stats.files_pruned_by_range;
    all.stats.files_pruned_by_filter += part.stats.files_pruned_by_filter;
    all.stats.files_read += part.stats.files_read;
  }
  return all;
}

}  // namespace

Locations FileSearchIndex::Locate(const KeyBatch& batch) {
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
    if (!slice.base) return found;
    found.stats.files_considered = 1;
    hudi::KeyMatches matches = Search(pq::File(table_.storage(), slice.base->path), batch, wanted, found.stats);
    if (!matches.rows.empty())
      found.groups.push_back({slice.partition, slice.file_id, std::move(matches.rows), std::move(matches.positions)});
    return found;
  }));
}

}  // namespace lakedex
