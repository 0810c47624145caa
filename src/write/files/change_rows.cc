#include "write/files/change_rows.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "write/core/write_input.h"

namespace lakedex {

TablePtr AsStored(const arrow::Table& rows, std::span<const FileFormat::Column> columns) {
  arrow::FieldVector fields;
  std::vector<ColumnPtr> values;
  for (const auto& [field, stored] : columns) {
    fields.push_back(stored);
    values.push_back(Unwrap(rows.GetColumnByName(field->name())->View(stored->type())));
  }
  return arrow::Table::Make(arrow::schema(std::move(fields)), std::move(values), rows.num_rows());
}

ChangeRows::ChangeRows(const FileSnapshot& table, const FileFormat& format, const GroupChanges& changes,
                       const Batch& batch)
    : table_(table), format_(format), changes_(changes), batch_(batch) {
  const SchemaPtr lacking = LackingColumns();
  const bool needs_whole_rows = format.checks_rows || format.records_changes;
  updated_ = Complete(changes.updates.rows, needs_whole_rows ? ReadOld(changes.updates.positions, lacking) : nullptr);
  inserted_ = Complete(changes.inserts, ReadOrigins(lacking));
}

/// A changed row gets the version of this commit, by having none of its own.
SchemaPtr ChangeRows::LackingColumns() const {
  arrow::FieldVector fields;
  for (const FieldPtr& field : format_.rows->fields()) {
    if (field->name() != kRowVersionColumn && !batch_.rows->GetColumnByName(field->name())) fields.push_back(field);
  }
  return arrow::schema(std::move(fields));
}

TablePtr ChangeRows::ReadOld(std::span<const int64_t> positions, const SchemaPtr& columns) const {
  return positions.empty() || columns->num_fields() == 0 ? nullptr
                                                         : table_.ReadRows(*changes_.slice, positions, columns);
}

std::vector<ChangeRows::Origin> ChangeRows::OriginsOf(std::span<const int64_t> rows, TablePtr& memory) const {
  std::vector<Origin> origins(rows.size());
  const ColumnPtr files = batch_.rows->GetColumnByName(steering::kOriginFile);
  if (!files) return origins;
  memory = TakeRows(*TableOf({files, batch_.rows->GetColumnByName(steering::kOriginPosition)}), rows);
  std::vector<std::string_view> file_ids;
  AppendViews(*memory->column(0), file_ids);
  const std::vector<int64_t> positions = Numbers(*memory->column(1));
  for (int64_t i = 0; i < std::ssize(rows); ++i) origins[i] = {file_ids[i], positions[i], i};
  return origins;
}

/// One row for each insert, which is null for a new one. The result is null if there is nothing to read.
TablePtr ChangeRows::ReadOrigins(const SchemaPtr& columns) const {
  if (columns->num_fields() == 0) return nullptr;
  TablePtr memory;
  std::vector<Origin> origins = OriginsOf(changes_.inserts, memory);
  std::erase_if(origins, [](const Origin& origin) { return origin.file_id.empty(); });
  if (origins.empty()) return nullptr;
  std::ranges::sort(origins, {}, [](const Origin& origin) { return std::pair(origin.file_id, origin.position); });
  std::vector<std::pair<std::string, std::vector<int64_t>>> by_file;
  std::vector<int64_t> picks(changes_.inserts.size(), std::ssize(origins));  // A row of nulls follows those read.
  for (int64_t i = 0; const Origin& origin : origins) {
    if (by_file.empty() || by_file.back().first != origin.file_id) by_file.emplace_back().first = origin.file_id;
    by_file.back().second.push_back(origin.position);
    picks[origin.number] = i++;
  }
  std::vector<TablePtr> parts = ParallelMap(by_file, [&](const auto& file) {
    return table_.ReadRows(table_.SliceAt(table_.NumberOf(file.first)), file.second, columns);
  });
  parts.push_back(PadRows(*TableOf({NumberColumn({0})}), columns));
  return TakeRows(*Unwrap(arrow::ConcatenateTables(parts)), picks);
}

TablePtr ChangeRows::Complete(std::span<const int64_t> rows, const TablePtr& stored) const {
  std::vector<ColumnPtr> columns = ParallelMap(format_.rows->fields(), [&](const FieldPtr& field) {
    if (const ColumnPtr given = batch_.rows->GetColumnByName(field->name())) return TakeRows(given, rows);
    const ColumnPtr old = stored ? stored->GetColumnByName(field->name()) : nullptr;
    return old ? old : NullColumn(field->type(), std::ssize(rows));
  });
  return arrow::Table::Make(format_.rows, std::move(columns), std::ssize(rows));
}

TablePtr ChangeRows::Feed() const {
  std::vector<FileFormat::Column> columns = format_.columns;
  std::erase_if(columns, [](const FileFormat::Column& column) {
    return column.field->name() == kRowIdColumn || column.field->name() == kRowVersionColumn;
  });
  std::vector<TablePtr> parts;
  std::vector<std::string_view> types;
  const auto add = [&](const TablePtr& rows, const auto& type_of) {
    if (!rows) return;
    parts.push_back(AsStored(*rows, columns));
    for (int64_t row = 0; row < rows->num_rows(); ++row) types.emplace_back(type_of(row));
  };
  TablePtr memory;
  const std::vector<Origin> leaving = OriginsOf(changes_.deletes.rows, memory);
  add(ReadOld(changes_.deletes.positions, format_.rows), [&](int64_t i) {
    const bool moves =
        leaving[i].file_id == changes_.file.file_id && leaving[i].position == changes_.deletes.positions[i];
    return moves ? "update_preimage" : "delete";
  });
  add(ReadOld(changes_.updates.positions, format_.rows), [](int64_t /*row*/) { return "update_preimage"; });
  add(updated_, [](int64_t /*row*/) { return "update_postimage"; });
  const std::vector<Origin> coming = OriginsOf(changes_.inserts, memory);
  add(inserted_, [&](int64_t i) { return coming[i].file_id.empty() ? "insert" : "update_postimage"; });
  return WithColumn(*Unwrap(arrow::ConcatenateTables(parts)), "_change_type", StringColumn(types));
}

}  // namespace lakedex
