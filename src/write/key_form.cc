#include "write/key_form.h"

#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "source/hudi/meta_columns.h"
#include "source/hudi/ordering.h"
#include "write/sample.h"

namespace lakedex {
namespace {

using hudi::kMetaColumns;

bool HasOneSpelling(const arrow::Schema& schema, const std::vector<std::string>& fields) {
  return std::ranges::none_of(fields, [&](const std::string& name) {
    const FieldPtr field = FindField(schema, name);
    return field && (field->type()->id() == arrow::Type::TIMESTAMP || field->type()->id() == arrow::Type::BINARY);
  });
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

  std::vector<std::string> fields = {kMetaColumns[hudi::kKeyColumn]};
  fields.insert(fields.end(), generator.key_fields.begin(), generator.key_fields.end());
  fields.insert(fields.end(), generator.partition_fields.begin(), generator.partition_fields.end());
  const std::vector<SliceSample> samples =
      SampleRows(table, arrow::schema(hudi::ColumnsHolding(*hudi::WithMetaColumns(*schema), fields)), 1);
  for (const auto& [slice, row] : samples) {
    const std::string key = FirstText(row->column(0));
    if (has_two_forms && row == samples.front().rows && key != FirstText(generator.RecordKeys(*row)))
      generator.names_key_fields = !generator.names_key_fields;
    CheckSame(table, "record key", key, FirstText(generator.RecordKeys(*row)));
    if (checks_partitions) CheckSame(table, "partition", slice.partition, generator.Partition(*row)[0].partition);
  }
  return generator;
}

}  // namespace lakedex
