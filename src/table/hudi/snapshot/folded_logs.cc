#include "table/hudi/snapshot/folded_logs.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/conform.h"
#include "base/errors.h"
#include "base/key_table.h"
#include "base/parallel.h"
#include "source/merge_rules.h"
#include "table/hudi/files/slice_blocks.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/log/data_block.h"
#include "table/hudi/log/delete_block.h"
#include "table/hudi/log/positions.h"
#include "table/hudi/snapshot/row_keys.h"
#include "table/hudi/snapshot/stored_columns.h"

namespace lakedex::hudi {
namespace {

SchemaPtr ColumnsToRead(const Snapshot& table, arrow::FieldVector columns, std::vector<std::string> merge_fields) {
  std::ranges::copy(KeyColumns(table)->field_names(), std::back_inserter(merge_fields));
  merge_fields.emplace_back(kDeleteMark);
  for (const DeleteMarker& marker : table.config().delete_markers()) merge_fields.push_back(marker.column);
  arrow::FieldVector needed = ColumnsHolding(*WithMetaColumns(*table.schema()), merge_fields);
  needed.push_back(arrow::field(kOperationColumn, arrow::utf8()));
  for (const FieldPtr& field : needed) {
    if (std::ranges::none_of(columns, [&](const FieldPtr& column) { return column->name() == field->name(); }))
      columns.push_back(field);
  }
  return arrow::schema(std::move(columns));
}

std::set<std::string> ColumnsNotIn(const Snapshot& table, const FileSlice& slice, const LogBlock& block,
                                   const arrow::Schema& columns) {
  if (block.type == BlockType::kDelete) return {};
  std::set<std::string> left_out =
      ColumnsLeftOut(block, columns, StoredColumns::Of(table, slice.partition, block.instant()).get());
  for (const std::string& field : table.config().ordering_fields()) {
    if (!left_out.contains(TopLevelName(field))) continue;
    Fail(ErrorKind::kUnsupported,
         "{} holds partial updates without the precombine column '{}'. Compact the table with Spark.", block.location,
         field);
  }
  return left_out;
}

TablePtr ReadRowsOf(const Snapshot& table, const FileSlice& slice, const LogBlock& block, const SchemaPtr& columns) {
  return ReadDataBlock(block, columns, StoredColumns::Of(table, slice.partition, block.instant()));
}

}  // namespace

std::vector<LogBlock> VisibleBlocks(const Snapshot& table, const FileSlice& slice) {
  return ReadSliceBlocks(table.storage(), table.timeline(), slice,
                         [&](std::string_view instant) { return table.IsVisible(instant); });
}

/// The records of one block.
struct FoldedLogs::Part {
  TablePtr rows;
  ColumnPtr keys;
  std::vector<Kind> kinds;
  std::vector<ArrayPtr> ordering;
};

FoldedLogs::Part FoldedLogs::ReadPart(const Snapshot& table, const FileSlice& slice, const LogBlock& block,
                                      const SchemaPtr& columns, const std::vector<std::string>& ordering_fields) {
  Part part;
  if (block.type == BlockType::kDelete) {
    std::vector<TypePtr> types;
    for (const std::string& field : ordering_fields) types.push_back(FindField(*columns, field)->type());
    Deletes deletes = ReadDeleteBlock(block, types);
    part.keys = deletes.keys;
    part.rows = ConformStored(
        *arrow::Table::Make(arrow::schema(arrow::FieldVector()), std::vector<ColumnPtr>(), part.keys->length()),
        columns);
    for (const bool always : deletes.unconditional)
      part.kinds.push_back(always ? Kind::kUnconditionalDelete : Kind::kDelete);
    part.ordering = std::move(deletes.ordering);
    return part;
  }
  part.rows = ReadRowsOf(table, slice, block, columns);

  part.keys = KeysOf(table, *part.rows);
  part.kinds.resize(part.rows->num_rows(), Kind::kRow);
  for (const std::string& field : ordering_fields) part.ordering.push_back(Contiguous(*FindColumn(*part.rows, field)));
  std::vector<bool> is_marked;
  const ColumnPtr marks = part.rows->GetColumnByName(kDeleteMark);
  if (marks && marks->type()->id() == arrow::Type::BOOL)
    DeleteMarker{kDeleteMark, {"true"}}.Mark(*part.rows, is_marked);
  for (const DeleteMarker& marker : table.config().delete_markers()) marker.Mark(*part.rows, is_marked);
  for (size_t row = 0; row < is_marked.size(); ++row) {
    if (is_marked[row]) part.kinds[row] = Kind::kMarkedRow;
  }
  return part;
}

FoldedLogs::FoldedLogs(const Snapshot& table, const FileSlice& slice, const arrow::FieldVector& columns)
    : is_version_6_(table.config().is_version_6()),
      orders_base_(!table.config().ordering_fields().empty()),
      gap_rule_(table.config().gap_rule()) {
  const std::vector<LogBlock> blocks = VisibleBlocks(table, slice);
  if (blocks.empty()) return;
  table.config().CheckMergeable(table.storage());
  const SchemaPtr schema = table.schema();
  if (!schema) Fail(ErrorKind::kCorrupt, "cannot read the logs of {}: no commit gives its schema", table.location());
  const std::vector<std::string> ordering_fields = table.config().CombiningFieldsOf(*schema);
  const SchemaPtr read = ColumnsToRead(table, columns, ordering_fields);
  for (const std::string& field : ordering_fields) {
    if (!FindField(*read, field))
      Fail(ErrorKind::kCorrupt, "the precombine field '{}' of {} is not among its columns", field, table.location());
  }

  int64_t logged_bytes = 0;
  for (const LogBlock& block : blocks) logged_bytes += block.content_bytes;
  // Logs may hold many versions of each row. Large ones are folded first, and then read again for the survivors.
  const bool reads_twice =
      !columns.empty() && blocks.size() > 1 && logged_bytes > table.resources().limits->spill_bytes / 2;
  const SchemaPtr first = reads_twice ? ColumnsToRead(table, {}, ordering_fields) : read;
  const std::vector<Part> parts =
      ParallelMap(blocks, [&](const LogBlock& block) { return ReadPart(table, slice, block, first, ordering_fields); });
  std::vector<TablePtr> tables;
  std::vector<arrow::ArrayVector> ordering(ordering_fields.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    tables.push_back(parts[i].rows);
    left_out_[std::ssize(keys_)] = ColumnsNotIn(table, slice, blocks[i], *read);
    AppendViews(*key_columns_.emplace_back(parts[i].keys), keys_);
    kinds_.insert(kinds_.end(), parts[i].kinds.begin(), parts[i].kinds.end());
    for (size_t field = 0; field < ordering.size(); ++field) ordering[field].push_back(parts[i].ordering[field]);
    const auto positions =
        slice.base ? ReadPositions(blocks[i], slice.base->instant, parts[i].rows->num_rows()) : std::nullopt;
    if (positions) positions_.insert(positions_.end(), positions->begin(), positions->end());
  }
  rows_ = Unwrap(arrow::ConcatenateTables(tables));
  ordering_ = Ordering(
      ParallelMap(ordering, [](const arrow::ArrayVector& chunks) { return Contiguous(arrow::ChunkedArray(chunks)); }));
  const auto is_partial = [](const auto& block) { return !block.second.empty(); };
  if (gap_rule_.is_on() || std::ranges::any_of(left_out_, is_partial)) donors_.resize(keys_.size(), -1);
  // Among logs, Hudi 0.15 fills the gaps of PartialUpdateAvroPayload alone.
  Fold(has_gaps() && (!is_version_6_ || (gap_rule_.kind == GapRule::Kind::kNulls && orders_base_)));
  if (!reads_twice) return;

  for (const int64_t survivor : survivors_) {
    for (int64_t record = survivor; record >= 0 && !IsDelete(record); record = has_gaps() ? donors_[record] : -1)
      held_.push_back(record);
  }
  std::ranges::sort(held_);
  tables = {Unwrap(arrow::Table::MakeEmpty(read))};
  for (int64_t start = 0, i = 0; i < std::ssize(blocks); start += parts[i++].rows->num_rows()) {
    std::vector<int64_t> rows(std::ranges::lower_bound(held_, start),
                              std::ranges::lower_bound(held_, start + parts[i].rows->num_rows()));
    for (int64_t& row : rows) row -= start;
    if (!rows.empty()) tables.push_back(TakeRows(*ReadRowsOf(table, slice, blocks[i], read), rows));
  }
  rows_ = Unwrap(arrow::ConcatenateTables(tables));
}

bool FoldedLogs::Supersedes(int64_t record, int64_t earlier) const {
  if (IsUnconditional(earlier)) return !IsDelete(record);
  if (is_version_6_ && kinds_[earlier] == Kind::kDelete) return true;
  return IsUnconditional(record) || ordering_.Replaces(record, ordering_, earlier);
}

void FoldedLogs::Fold(bool shares_values) {
  std::vector<int64_t> last_donors;  // For each survivor.
  // A position also tells apart the copies of a key that the base file holds twice.
  KeyTable identities(keys_.size());
  for (int64_t record = 0; record < std::ssize(keys_); ++record) {
    const size_t id = identities.Add(has_positions() ? BytesOf(positions_[record]) : keys_[record]);
    if (id == survivors_.size()) {
      survivors_.push_back(record);
      if (shares_values) last_donors.push_back(record);
      continue;
    }
    const bool wins = Supersedes(record, survivors_[id]);
    const int64_t loser = wins ? std::exchange(survivors_[id], record) : record;
    if (!shares_values) continue;
    if (IsDelete(loser) || IsDelete(survivors_[id])) {
      if (wins) last_donors[id] = record;
    } else {
      donors_[wins ? record : std::exchange(last_donors[id], record)] = loser;
    }
  }
  if (has_positions()) std::ranges::sort(survivors_, {}, [&](int64_t record) { return positions_[record]; });
}

int64_t FoldedLogs::RowOf(int64_t record) const {
  return held_.empty() ? record : std::ranges::lower_bound(held_, record) - held_.begin();
}

std::vector<int64_t> FoldedLogs::DonorsOf(std::span<const int64_t> records, const std::string& column) const {
  const std::vector<bool> gaps = gap_rule_.Find(*rows_->GetColumnByName(column));
  const auto lacks_value = [&](int64_t record) {
    return std::prev(left_out_.upper_bound(record))->second.contains(column) || (!gaps.empty() && gaps[RowOf(record)]);
  };
  std::vector<int64_t> donors(records.begin(), records.end());
  for (int64_t& record : donors) {
    while (record >= 0 && lacks_value(record)) record = donors_[record];
  }
  return donors;
}

TablePtr FoldedLogs::Take(std::span<const int64_t> records, const SchemaPtr& columns) const {
  if (records.empty()) return Unwrap(arrow::Table::MakeEmpty(columns));
  if (held_.empty()) return TakeRows(*ConformStored(*rows_, columns), records);
  std::vector<int64_t> rows;
  for (const int64_t record : records) rows.push_back(RowOf(record));
  return TakeRows(*ConformStored(*rows_, columns), rows);
}

}  // namespace lakedex::hudi
