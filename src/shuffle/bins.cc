#include "shuffle/bins.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/table.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"

namespace lakedex {
namespace {

/// A radix sort, by two digits of 16 bits.
void SortByBin(std::vector<BinnedRow>& rows) {
  constexpr uint32_t kDigits = 1 << 16;
  if (rows.size() < kDigits / 16) return void(std::ranges::stable_sort(rows, {}, &BinnedRow::bin));
  std::vector<BinnedRow> sorted(rows.size());
  for (const int shift : {0, 16}) {
    std::vector<uint32_t> next(kDigits);
    for (const BinnedRow& row : rows) ++next[(row.bin >> shift) % kDigits];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    for (const BinnedRow& row : rows) sorted[next[(row.bin >> shift) % kDigits]++] = row;
    std::swap(rows, sorted);
  }
}

void AddPages(const BinnedRun& binned, Share& share) {
  const auto page_of = [](const std::vector<uint32_t>& bins, int64_t bin) {
    return std::ranges::partition_point(bins, [&](int64_t other) { return other < bin; }) - bins.begin();
  };
  const Run& run = binned.run;
  const int64_t first = page_of(binned.last_bins, share.first_bin) * run.page_rows;
  const int64_t end = std::min(page_of(binned.first_bins, share.end_bin) * run.page_rows, run.rows);
  std::ranges::move(run.Extents(first, end - first), std::back_inserter(share.extents));
}

}  // namespace

BinnedRun BinnedRun::Write(Scratch& scratch, const arrow::Table& table, std::vector<BinnedRow> rows) {
  SortByBin(rows);
  std::vector<int64_t> order(rows.size());
  std::vector<uint32_t> bins(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    order[i] = rows[i].row;
    bins[i] = rows[i].bin;
  }
  const auto column = std::make_shared<arrow::UInt32Array>(std::ssize(bins), arrow::Buffer::Wrap(bins));
  BinnedRun binned = {Run::Write(scratch, table, order, AsColumn(column))};
  for (int64_t first = 0; first < binned.run.rows; first += binned.run.page_rows) {
    binned.first_bins.push_back(rows[first].bin);
    binned.last_bins.push_back(rows[std::min(first + binned.run.page_rows, binned.run.rows) - 1].bin);
  }
  return binned;
}

TablePtr Share::Read(const Scratch& scratch, const Extent& extent) const {
  const TablePtr rows = ReadExtent(scratch, extent);
  const std::span bins(rows->column(0)->chunk(0)->data()->GetValues<uint32_t>(1), rows->num_rows());
  const auto first = std::ranges::partition_point(bins, [&](int64_t bin) { return bin < first_bin; });
  const auto end = std::ranges::partition_point(bins, [&](int64_t bin) { return bin < end_bin; });
  return first == end ? nullptr : Unwrap(rows->RemoveColumn(0))->Slice(first - bins.begin(), end - first);
}

void Share::Cover(std::span<const BinnedRun> runs) {
  extents.clear();
  for (const BinnedRun& run : runs) AddPages(run, *this);
}

TablePtr Share::Read(const Scratch& scratch) const {
  std::vector<TablePtr> pieces = ParallelMap(extents, [&](const Extent& extent) { return Read(scratch, extent); });
  std::erase(pieces, nullptr);
  return pieces.empty() ? nullptr : Unwrap(arrow::ConcatenateTables(pieces));
}

std::vector<Share> CutIntoShares(std::span<const BinnedRun> runs, int64_t working_bytes) {
  std::map<uint32_t, int64_t> bytes_from;  // The pages are a sample of the bins.
  for (const auto& [run, first_bins, last_bins] : runs) {
    for (int64_t page = 0; page < std::ssize(first_bins); ++page) {
      const int64_t first = page * run.page_rows;
      bytes_from[first_bins[page]] += run.WorkingBytes(first, std::min(run.page_rows, run.rows - first));
    }
  }
  std::vector<Share> shares(1);
  for (int64_t taken = 0; const auto& [bin, bytes] : bytes_from) {
    if (taken > 0 && taken + bytes > working_bytes) {
      shares.back().end_bin = bin;
      shares.push_back({.first_bin = bin});
      taken = 0;
    }
    taken += bytes;
  }
  for (Share& share : shares) share.Cover(runs);
  return shares;
}

int64_t WorkingBytes(std::span<const BinnedRun> runs) {
  int64_t bytes = 0;
  for (const BinnedRun& binned : runs) bytes += binned.run.WorkingBytes(0, binned.run.rows);
  return bytes;
}

}  // namespace lakedex
