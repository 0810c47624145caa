#include "write/files/live_file.h"

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/table.h>

#include <numeric>

#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "format/parquet/file.h"
#include "source/hive_partitions.h"
#include "source/split_reader.h"

namespace lakedex {
namespace {

/// Gives each null `base`, plus `step` for each row before it in the file.
ColumnPtr Inherit(const ColumnPtr& stored, std::optional<int64_t> base, int64_t step, int64_t first_row,
                  std::span<const int32_t> rows) {
  if (!base || stored->null_count() == 0) return stored;
  const auto own = std::static_pointer_cast<arrow::Int64Array>(Contiguous(*stored));
  std::vector<int64_t> values(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) values[i] = (*own)[i].value_or(*base + step * (first_row + rows[i]));
  return NumberColumn(std::move(values));
}

}  // namespace

std::string FileIdOf(std::string_view table, std::string_view location) {
  const bool is_within = location.starts_with(table) && location.substr(table.size()).starts_with('/');
  return hive::EscapePartitionValue(is_within ? location.substr(table.size() + 1) : location);
}

const std::vector<int64_t>& LiveFile::deleted() const {
  std::call_once(read_, [&] { deleted_ = split->ReadChanges(arrow::schema(arrow::FieldVector())).deleted; });
  return deleted_;
}

FileRows::FileRows(std::shared_ptr<const ReadRequest> request, const LiveFile& file, const SchemaPtr& columns)
    : file_(file), columns_(columns) {
  if (file.split->file().format != "parquet") {
    Fail(ErrorKind::kUnsupported, "{} is not a Parquet file, and lakedex changes no other. Rewrite it as Parquet.",
         file.split->file().location);
  }
  const auto narrowed = std::make_shared<ReadRequest>(*request);
  std::erase_if(narrowed->columns,
                [&](int column) { return !columns->GetFieldByName(request->table->field(column)->name()); });
  request_ = narrowed;
  blocks_ = OpenRowGroups(request_, *file.split);
  for (const std::unique_ptr<Block>& block : blocks_) starts_.push_back(*block->first_row());
  starts_.push_back(blocks_.empty() ? 0 : starts_.back() + CountOf(blocks_.back()->Candidates()));
}

std::vector<int32_t> FileRows::AllRows(size_t row_group) const {
  std::vector<int32_t> rows(starts_[row_group + 1] - starts_[row_group]);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

ColumnPtr FileRows::Read(size_t row_group, const arrow::Field& column, std::span<const int32_t> rows) const {
  const int index = request_->table->GetFieldIndex(column.name());
  if (index < 0) return NullColumn(column.type(), std::ssize(rows));
  const ColumnPtr values = Reading(file_.split->file().location, [&] {
    return blocks_[row_group]->Read({{index}, request_->table->field(index)->type(), column.name()}, rows);
  });
  if (column.name() == kRowIdColumn) return Inherit(values, file_.first_row_id, 1, starts_[row_group], rows);
  if (column.name() == kRowVersionColumn) return Inherit(values, file_.row_version, 0, starts_[row_group], rows);
  return values->type()->Equals(column.type()) ? values : Conform(values, column, Origin::kStored);
}

TablePtr FileRows::Read(size_t row_group, std::span<const int32_t> rows) const {
  blocks_[row_group]->Prefetch(rows);
  TablePtr read = arrow::Table::Make(
      columns_, ParallelMap(columns_->fields(), [&](const FieldPtr& field) { return Read(row_group, *field, rows); }),
      std::ssize(rows));
  blocks_[row_group]->Prefetch({});  // It lets go of what was fetched.
  return read;
}

ColumnPtr FileRows::ReadColumn(size_t row_group, const arrow::Field& column) const {
  return Read(row_group, column, AllRows(row_group));
}

TablePtr FileRows::ReadRowGroup(size_t row_group) const { return Read(row_group, AllRows(row_group)); }

TablePtr FileRows::ReadAt(std::span<const int64_t> positions) const {
  if (!positions.empty() && positions.back() >= starts_.back())
    Fail(ErrorKind::kCorrupt, "{} has no row at the position {}", file_.split->file().location, positions.back());
  std::vector<TablePtr> parts(row_groups());
  ParallelFor(parts.size(), [&](size_t i) {
    std::vector<int32_t> rows;
    for (const int64_t position : pq::Within(positions, starts_[i], starts_[i + 1] - starts_[i]))
      rows.push_back(static_cast<int32_t>(position - starts_[i]));
    if (!rows.empty()) parts[i] = Read(i, rows);
  });
  std::erase(parts, nullptr);
  return Unwrap(parts.empty() ? arrow::Table::MakeEmpty(columns_) : arrow::ConcatenateTables(parts));
}

}  // namespace lakedex
