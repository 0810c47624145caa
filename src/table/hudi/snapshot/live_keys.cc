#include "table/hudi/snapshot/live_keys.h"

#include <arrow/table.h>

#include <ranges>
#include "base/errors.h"
#include "base/parallel.h"
#include "source/file_slices.h"
#include "table/hudi/files/key_footer.h"
#include "table/hudi/snapshot/folded_logs.h"
#include "table/hudi/snapshot/log_merge.h"
#include "table/hudi/snapshot/row_keys.h"
#include "table/hudi/snapshot/stored_columns.h"

namespace lakedex::hudi {

namespace {

void VisitBaseKeys(const Snapshot& table, const pq::File& base, const KeyVisitor& visit) {
  ParallelFor(base.row_groups().size(), [&](size_t i) { VisitKeys(table, base, base.row_groups()[i], visit); });
}

/// Whether the footer leaves room for one of the keys, by its key range and then by its bloom filter.
bool MayHoldAny(const pq::File& base, std::span<const std::string_view> keys, LookupStats& stats) {
  const auto range = KeyRange::Read(base.key_values());
  auto in_range = keys | std::views::filter([&](std::string_view key) { return !range || range->MayContain(key); });
  if (in_range.empty()) {
    ++stats.files_pruned_by_range;
    return false;
  }
  const auto filter = Reading(base.name(), [&] { return ReadKeyFilter(base.key_values()); });
  if (!filter || std::ranges::any_of(in_range, [&](std::string_view key) { return filter->MayContain(key); }))
    return true;
  ++stats.files_pruned_by_filter;
  return false;
}

}  // namespace

LookupStats Snapshot::VisitKeys(const FileSlice& slice, const KeyVisitor& visit,
                                std::span<const std::string_view> wanted) const {
  LookupStats stats = {.files_considered = std::ssize(FilesOf(slice)), .files_read = std::ssize(slice.logs)};
  if (slice.base) {
    if (const auto base = OpenBaseFile(*this, slice); wanted.empty() || MayHoldAny(*base, wanted, stats)) {
      ++stats.files_read;
      VisitBaseKeys(*this, *base, visit);
    }
  }
  const FoldedLogs logs(*this, slice);
  std::vector<std::string_view> logged;
  for (const int64_t record : logs.survivors()) logged.push_back(logs.keys()[record]);
  if (!logged.empty()) visit(std::nullopt, logged);
  return stats;
}

int64_t Snapshot::CountRows(const FileSlice& slice) const {
  return slice.logs.empty() ? OpenBaseFile(*this, slice)->rows() : ReadLiveKeys(*this, slice)->length();
}

ColumnPtr ReadLiveKeys(const Snapshot& table, const FileSlice& slice) {
  const SchemaPtr columns = KeyColumns(table);
  const auto base = OpenBaseFile(table, slice);
  const MergedLogs edit = slice.logs.empty() ? MergedLogs() : MergeLogs(table, slice, base.get(), columns);
  std::vector<ColumnPtr> pieces(base ? base->row_groups().size() : 0);
  ParallelFor(pieces.size(), [&](size_t i) {
    pieces[i] = KeysOf(table, *base->Read(i, columns));
    const pq::RowGroup& group = base->row_groups()[i];
    const auto deleted = pq::Within(edit.deleted, group.first_row, group.rows);
    if (deleted.empty()) return;
    std::vector<int64_t> kept;
    for (int64_t row = 0; row < group.rows; ++row) {
      if (!std::ranges::binary_search(deleted, group.first_row + row)) kept.push_back(row);
    }
    pieces[i] = TakeRows(pieces[i], kept);
  });
  if (edit.appended) pieces.push_back(KeysOf(table, *edit.appended));
  return JoinColumns(pieces, arrow::utf8());
}

KeyMatches FindKeys(const Snapshot& table, const pq::File& base, const WantedKeys& wanted) {
  return MatchKeys(wanted, [&](const KeyVisitor& visit) { VisitBaseKeys(table, base, visit); });
}

}  // namespace lakedex::hudi
