#include "write/files/keyed_rows.h"

#include <arrow/table.h>

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "base/key_table.h"
#include "base/parallel.h"
#include "write/files/key_text.h"

namespace lakedex {

KeyedRows::KeyedRows(const TableShape& shape, TableSchema after, Namer name_of)
    : key_(shape.key), partition_(shape.partition), name_of_(std::move(name_of)) {
  schema = std::move(after);
  ordering = combining = shape.precombine;
  const FieldPtr field = key_.size() == 1 && schema.arrow ? schema.arrow->GetFieldByName(key_[0]) : nullptr;
  if (field && field->type()->id() == arrow::Type::STRING) key_as_column = field->name();
}

bool KeyedRows::CanIdentifyBy(const arrow::DataType& type) const { return IsPlainType(type); }

ColumnPtr KeyedRows::Keys(const arrow::Table& rows) const {
  return key_.empty() ? MakeUpKeys(rows.num_rows()) : SpellNewKeys(rows, key_);
}

ColumnPtr KeyedRows::StoredKeys(const arrow::Table& rows) const { return SpellKeys(rows, key_); }

std::vector<ColumnPtr> KeyedRows::PartitionColumns(const arrow::Table& rows) const {
  std::vector<ColumnPtr> columns;
  for (const std::string& name : partition_) columns.push_back(FindColumn(rows, name));
  return columns;
}

std::vector<PartitionRows> KeyedRows::Partition(const arrow::Table& rows) const {
  constexpr int64_t kRowsPerTask = 1 << 17;
  if (rows.num_rows() == 0) return {};
  const std::vector<ColumnPtr> columns = PartitionColumns(rows);
  if (columns.empty()) return {{name_of_({}), Sequence(rows.num_rows())}};
  const std::vector<int64_t> tasks = Sequence((rows.num_rows() - 1) / kRowsPerTask + 1);
  std::vector<std::map<std::string, std::vector<int64_t>>> parts = ParallelMap(tasks, [&](int64_t task) {
    const int64_t first_row = task * kRowsPerTask;
    const ColumnPtr texts = SpellValues(TableOf(columns)->Slice(first_row, kRowsPerTask)->columns());
    std::vector<std::string_view> views;
    AppendViews(*texts, views);
    std::map<std::string, std::vector<int64_t>> by_name;
    std::vector<std::vector<int64_t>*> by_values;
    KeyTable seen;
    for (int64_t i = 0, number = 0; i < std::ssize(views); ++i) {
      if (i == 0 || views[i] != views[i - 1]) number = seen.Add(views[i]);
      if (number == std::ssize(by_values)) {
        std::vector<ScalarPtr> values;
        for (const ColumnPtr& column : columns) values.push_back(Unwrap(column->GetScalar(first_row + i)));
        by_values.push_back(&by_name[name_of_(values)]);
      }
      by_values[number]->push_back(first_row + i);
    }
    return by_name;
  });
  std::map<std::string, std::vector<int64_t>> all;
  for (const auto& part : parts) {
    for (const auto& [name, some] : part) all[name].insert(all[name].end(), some.begin(), some.end());
  }
  std::vector<PartitionRows> partitions;
  for (auto& [name, some] : all) partitions.push_back({name, std::move(some)});
  return partitions;
}

}  // namespace lakedex
