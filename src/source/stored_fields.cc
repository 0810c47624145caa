#include "source/stored_fields.h"

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/scalar.h>
#include <arrow/util/key_value_metadata.h>

#include <arrow/compute/cast.h>
#include "base/conform.h"
#include "base/errors.h"
#include "base/text.h"
#include "format/parquet/column_reader.h"

namespace lakedex {
namespace {

using arrow::Type;

std::optional<int64_t> IdOf(const arrow::Field& field) {
  for (const char* key : {"PARQUET:field_id", "iceberg.id"}) {
    const int index = field.metadata() ? field.metadata()->FindKey(key) : -1;
    if (index >= 0) return ParseInteger(field.metadata()->value(index));
  }
  return std::nullopt;
}

[[noreturn]] void FailToConvert(const arrow::DataType& stored, const arrow::Field& field) {
  Fail(ErrorKind::kCorrupt, "it holds '{}' as {}, with values that do not fit the table's {}", field.name(),
       stored.ToString(), field.type()->ToString());
}

ArrayPtr AdaptFlat(const ArrayPtr& stored, const arrow::Field& field, Origin origin) {
  if (stored->type()->Equals(field.type())) return stored;
  try {
    if (stored->type_id() == Type::DURATION) return Unwrap(arrow::compute::Cast(*stored, field.type()));
    return Conform(AsColumn(stored), field, origin)->chunk(0);
  } catch (const Error&) {
    FailToConvert(*stored->type(), field);
  }
}

/// With `by_position`, it is a map's entry, whose two fields writers name as they like.
ArrayPtr AdaptArray(const ArrayPtr& stored, const arrow::Field& field, const FieldMapping& mapping, bool by_position) {
  const TypePtr& type = field.type();
  if (type->id() == Type::NA || stored->type_id() == Type::NA) return NullColumn(type, stored->length())->chunk(0);
  if (!arrow::is_nested(type->id()) || stored->type_id() == Type::FIXED_SIZE_BINARY)
    return AdaptFlat(stored, field, mapping.widens_as_java ? Origin::kJava : Origin::kStored);
  // Avro has maps with text keys alone, so Iceberg stores the others as lists of entries.
  const bool fits = stored->type_id() == type->id() || (stored->type_id() == Type::LIST && type->id() == Type::MAP);
  if (!fits || (by_position && stored->num_fields() != type->num_fields())) FailToConvert(*stored->type(), field);

  const StoredFields fields(stored->type()->fields());
  const std::shared_ptr<arrow::ArrayData> data = stored->data()->Copy();
  data->type = type;
  data->child_data.clear();
  for (int i = 0; i < type->num_fields(); ++i) {
    const FieldMapping& child = mapping.children.at(i);
    const int index = by_position || type->id() != Type::STRUCT ? i : fields.Find(child);
    const ArrayPtr values =
        index < 0
            ? Unwrap(arrow::MakeArrayFromScalar(*AbsentValue(*type->field(i), child), data->offset + data->length))
            : AdaptArray(arrow::MakeArray(stored->data()->child_data[index]), *type->field(i), child,
                         type->id() == Type::MAP);
    data->child_data.push_back(values->data());
  }
  if (type->id() == Type::MAP) Check(arrow::MapArray::ValidateChildData(data->child_data), ErrorKind::kCorrupt);
  return arrow::MakeArray(data);
}

}  // namespace

StoredFields::StoredFields(const arrow::FieldVector& fields) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    if (const std::optional<int64_t> id = IdOf(*fields[i])) by_id_.emplace(*id, i);
    by_name_.emplace(fields[i]->name(), i);
    by_lower_name_.emplace(Lower(fields[i]->name()), i);
  }
}

int StoredFields::Find(const FieldMapping& mapping) const {
  const auto find = [](const auto& indices, const auto& key) { return indices.contains(key) ? indices.at(key) : -1; };
  if (mapping.id && has_ids()) return find(by_id_, *mapping.id);
  for (const std::string& name : mapping.names) {
    int index = find(by_name_, name);
    if (index < 0 && mapping.ignore_case) index = find(by_lower_name_, Lower(name));
    if (index >= 0) return index;
  }
  return -1;
}

std::vector<FieldMapping> MappingByName(const arrow::FieldVector& fields, bool ignore_case) {
  std::vector<FieldMapping> mappings;
  for (const FieldPtr& field : fields) {
    mappings.push_back({.names = {field->name()},
                        .ignore_case = ignore_case,
                        .children = MappingByName(field->type()->fields(), ignore_case)});
  }
  return mappings;
}

std::vector<FieldMapping> SourceSnapshot::Mapping() const { return MappingByName(schema()->fields()); }

ColumnPtr Adapt(const ColumnPtr& stored, const arrow::Field& field, const FieldMapping& mapping) {
  arrow::ArrayVector chunks;
  for (const ArrayPtr& chunk : stored->chunks()) chunks.push_back(AdaptArray(chunk, field, mapping, false));
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), field.type());
}

ScalarPtr AbsentValue(const arrow::Field& field, const FieldMapping& mapping) {
  return mapping.absent_value ? mapping.absent_value : arrow::MakeNullScalar(field.type());
}

ColumnPtr Repeat(const arrow::Scalar& value, int64_t rows) {
  const ArrayPtr batch = Unwrap(arrow::MakeArrayFromScalar(value, std::min(rows, pq::kBatchRows)));
  arrow::ArrayVector chunks;
  for (int64_t left = rows; left > 0; left -= batch->length()) chunks.push_back(batch->Slice(0, left));
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), value.type);
}

ColumnPtr DescendTo(ColumnPtr top_level, const ColumnPath& path) {
  ColumnPtr column = std::move(top_level);
  for (size_t step = 1; step < path.size(); ++step) column = Unwrap(column->Flatten())[path[step]];
  return column;
}

}  // namespace lakedex
