#include "write/key_form.h"

#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "format/parquet/column_access.h"
#include "source/hudi/log_merge.h"
#include "source/hudi/meta_columns.h"
#include "source/hudi/ordering.h"

namespace lakedex {
namespace {

using hudi::kMetaColumns;

bool HasOneSpelling(const arrow::Schema& schema, const std::vector<std::string>& fields) {
  return std::ranges::none_of(fields, [&](const std::string& name) {
    const FieldPtr field = FindField(schema, name);
    return field && (field->type()->id() == arrow::Type::TIMESTAMP || field->type()->id() == arrow::Type::BINARY);
  });
}

/// The first row, if any, of each of a few slices.
std::vector<TablePtr> SampleRows(const hudi::Snapshot& table, const SchemaPtr& columns) {
  constexpr size_t kSlices = 16;
  const std::vector<FileSlice> slices = table.AllSlices();
  std::vector<TablePtr> samples;
  for (size_t i = 0; i < slices.size(); i += slices.size() / kSlices + 1) {
    if (!slices[i].base) {
      samples.push_back(hudi::MergeLogs(table, slices[i], nullptr, columns).appended->Slice(0, 1));
      continue;
    }
    const pq::File base(table.storage(), slices[i].base->path);
    std::vector<ColumnPtr> values;
    for (const FieldPtr& field : columns->fields()) values.push_back(pq::ReadAt(base, field, std::vector<int64_t>{0}));
    samples.push_back(arrow::Table::Make(columns, std::move(values)));
  }
  std::erase_if(samples, [](const TablePtr& rows) { return rows->num_rows() == 0; });
  return samples;
}

std::string FirstText(const ColumnPtr& column) { return Unwrap(column->GetScalar(0))->ToString(); }

void CheckSame(const hudi::Snapshot& table, std::string_view what, const std::string& stored, const std::string& ours) {
  if (stored == ours) return;
  Fail(ErrorKind::kUnsupported,
       "cannot write to {}: it holds the {} '{}', which lakedex would spell '{}', so rows would be doubled. Write this "
       "table with Spark.",
       table.location(), what, stored, ours);
}

}  // namespace

hudi::KeyGenerator KeyGeneratorFor(const hudi::Snapshot& table) {
  hudi::KeyGenerator generator = hudi::KeyGenerator::Of(table.config());
  const bool has_two_forms = generator.names_key_fields && generator.key_fields.size() == 1;
  if (has_two_forms)
    generator.names_key_fields = table.config().version() >= 9;  // As the release that makes this version.
  const SchemaPtr schema = table.schema();
  if (!schema) return generator;
  const bool checks_partitions = !HasOneSpelling(*schema, generator.partition_fields);
  if (!has_two_forms && !checks_partitions && HasOneSpelling(*schema, generator.key_fields)) return generator;

  std::vector<std::string> fields = {kMetaColumns[hudi::kKeyColumn], kMetaColumns[hudi::kPartitionColumn]};
  fields.insert(fields.end(), generator.key_fields.begin(), generator.key_fields.end());
  fields.insert(fields.end(), generator.partition_fields.begin(), generator.partition_fields.end());
  const std::vector<TablePtr> samples =
      SampleRows(table, arrow::schema(hudi::ColumnsHolding(*hudi::WithMetaColumns(*schema), fields)));
  for (const TablePtr& row : samples) {
    const std::string key = FirstText(row->column(0));
    if (has_two_forms && row == samples.front() && key != FirstText(generator.RecordKeys(*row)))
      generator.names_key_fields = !generator.names_key_fields;
    CheckSame(table, "record key", key, FirstText(generator.RecordKeys(*row)));
    if (checks_partitions)
      CheckSame(table, "partition", FirstText(row->column(1)), generator.Partition(*row)[0].partition);
  }
  return generator;
}

}  // namespace lakedex
