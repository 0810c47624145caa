#include "base/conform.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/string.h>

#include <cmath>

#include "base/errors.h"
#include "base/java_text.h"
#include "base/text.h"

namespace lakedex {
namespace {

using arrow::Type;

/// Values convert within a family and never across, unless they are parsed from text.
enum class Family : uint8_t { kBoolean, kNumber, kText, kBytes, kDate, kInstant, kLocalTime, kOther };

Family FamilyOf(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id == Type::BOOL) return Family::kBoolean;
  if (arrow::is_numeric(id) || arrow::is_decimal(id)) return Family::kNumber;
  if (arrow::is_string(id) || id == Type::STRING_VIEW) return Family::kText;
  if (arrow::is_binary(id) || id == Type::BINARY_VIEW || id == Type::FIXED_SIZE_BINARY) return Family::kBytes;
  if (id == Type::DATE32 || id == Type::DATE64) return Family::kDate;
  if (id != Type::TIMESTAMP) return Family::kOther;
  return static_cast<const arrow::TimestampType&>(type).timezone().empty() ? Family::kLocalTime : Family::kInstant;
}

bool IsStored(Origin origin) { return origin == Origin::kStored || origin == Origin::kJava; }

bool Converts(Family from, Family to, Origin origin) {
  if (from == Family::kOther || (to == Family::kOther && origin == Origin::kText)) return false;
  if (from == to || IsStored(origin)) return true;
  return from == Family::kText && (origin == Origin::kText || to == Family::kBytes);
}

[[noreturn]] void RejectType(const arrow::DataType& from, const arrow::DataType& to) {
  Reject("it is {}, and the table holds {}", from.ToString(), to.ToString());
}

ArrayPtr Cast(const arrow::Array& array, const TypePtr& type) {
  return Unwrap(arrow::compute::Cast(array, type), ErrorKind::kInvalidArgument);
}

/// "7" for "7.00", which is how data frames write the integers of a column with nulls.
std::string_view WithoutZeroFraction(std::string_view number) {
  const size_t last = number.find_last_not_of('0');
  return last != std::string_view::npos && last > 0 && number[last] == '.' ? number.substr(0, last) : number;
}

/// Spaces around a number or a date mean nothing, and spaces alone are no value.
ArrayPtr ParseStrings(const arrow::StringArray& strings, const TypePtr& type) {
  const bool to_integer = arrow::is_integer(type->id());
  for (int64_t row = 0; to_integer && row < strings.length(); ++row) {
    // Arrow would read "0xFFFFFFFF" as -1.
    const auto is_x = [](char c) { return c == 'x' || c == 'X'; };
    if (strings.IsValid(row) && std::ranges::any_of(strings.GetView(row), is_x)) Reject("it is not a decimal integer");
  }
  if (auto parsed = arrow::compute::Cast(strings, type); parsed.ok()) return *parsed;
  arrow::StringBuilder trimmed;
  for (int64_t row = 0; row < strings.length(); ++row) {
    const std::string_view text = strings.IsValid(row) ? Trim(strings.GetView(row)) : "";
    Check(text.empty() ? trimmed.AppendNull() : trimmed.Append(to_integer ? WithoutZeroFraction(text) : text));
  }
  return Cast(*Unwrap(trimmed.Finish()), type);
}

template <typename FloatArray>
ArrayPtr JavaTexts(const arrow::Array& untyped) {
  const auto& array = static_cast<const FloatArray&>(untyped);
  arrow::StringBuilder texts;
  for (int64_t row = 0; row < array.length(); ++row)
    Check(array.IsNull(row) ? texts.AppendNull() : texts.Append(JavaText(array.Value(row))));
  return Unwrap(texts.Finish());
}

/// The validity bitmap as it would be for the same rows at offset 0.
std::shared_ptr<arrow::Buffer> Validity(const arrow::Array& array) {
  if (array.null_count() == 0) return nullptr;
  return Unwrap(arrow::internal::CopyBitmap(arrow::default_memory_pool(), array.null_bitmap_data(), array.offset(),
                                            array.length()));
}

bool IsTimestampIn(const arrow::DataType& type, arrow::TimeUnit::type unit) {
  return type.id() == Type::TIMESTAMP && static_cast<const arrow::TimestampType&>(type).unit() == unit;
}

/// Hudi stores a vector as its little-endian items, end to end.
ArrayPtr VectorsAsLists(const arrow::FixedSizeBinaryArray& vectors, const TypePtr& type) {
  const TypePtr& item = type->field(0)->type();
  if (item->byte_width() <= 0 || vectors.byte_width() % item->byte_width() != 0) RejectType(*vectors.type(), *type);
  std::string bytes;
  std::vector<int32_t> offsets = {0};
  for (const std::optional<std::string_view> vector : vectors) {
    bytes += vector.value_or("");
    offsets.push_back(static_cast<int32_t>(bytes.size() / item->byte_width()));
  }
  const auto items =
      arrow::ArrayData::Make(item, offsets.back(), {nullptr, arrow::Buffer::FromString(std::move(bytes))});
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, vectors.length(), {Validity(vectors), arrow::Buffer::FromVector(std::move(offsets))}, {items}));
}

/// Null where Hudi's way is the usual one.
ArrayPtr WidenAsJava(const arrow::Array& array, const TypePtr& type) {
  const Type::type from = array.type_id();
  // Hudi Streamer before 1.1 labelled milliseconds as microseconds. Later releases mend the table's schema alone.
  if (IsTimestampIn(*array.type(), arrow::TimeUnit::MICRO) && IsTimestampIn(*type, arrow::TimeUnit::MILLI))
    return Unwrap(array.View(type));
  if (from == Type::FIXED_SIZE_BINARY && type->id() == Type::LIST)
    return VectorsAsLists(static_cast<const arrow::FixedSizeBinaryArray&>(array), type);
  if (arrow::is_integer(from) && arrow::is_floating(type->id()))
    return Unwrap(arrow::compute::Cast(array, type, arrow::compute::CastOptions::Unsafe()));
  if (from == Type::FLOAT && type->id() == Type::DOUBLE) return Cast(*Cast(array, arrow::utf8()), type);
  if (!arrow::is_floating(from) || type->id() != Type::STRING) return nullptr;
  return from == Type::FLOAT ? JavaTexts<arrow::FloatArray>(array) : JavaTexts<arrow::DoubleArray>(array);
}

/// Data frames make floats of integers that have gaps, which rounds the large ones.
void CheckNotRounded(const arrow::Array& floats) {
  const double limit = floats.type_id() == Type::FLOAT ? 0x1p24 : 0x1p53;
  const ArrayPtr doubles = Cast(floats, arrow::float64());
  for (const std::optional<double> value : static_cast<const arrow::DoubleArray&>(*doubles)) {
    if (std::abs(value.value_or(0)) >= limit)
      Reject("so large a float may be a rounded integer; use a nullable integer type");
  }
}

ArrayPtr UuidTexts(const arrow::FixedSizeBinaryArray& uuids) {
  arrow::StringBuilder texts;
  for (const std::optional<std::string_view> bytes : uuids)
    Check(bytes ? texts.Append(UuidText(*bytes)) : texts.AppendNull());
  return Unwrap(texts.Finish());
}

ArrayPtr ConvertFlat(const ArrayPtr& array, const TypePtr& type, Origin origin) {
  const Type::type from = array->type_id();
  const Family family = FamilyOf(*type);
  if (!Converts(FamilyOf(*array->type()), family, origin)) RejectType(*array->type(), *type);
  if (origin == Origin::kText && from == Type::STRING && family != Family::kText && family != Family::kBytes) {
    return ParseStrings(static_cast<const arrow::StringArray&>(*array), type);
  }
  if (from == Type::HALF_FLOAT) return ConvertFlat(Cast(*array, arrow::float32()), type, origin);
  if (ArrayPtr widened = origin == Origin::kJava ? WidenAsJava(*array, type) : nullptr) return widened;
  // Arrow judges integer to decimal by the types' widths; going through the widest decimal judges the values.
  if (arrow::is_integer(from) && arrow::is_decimal(type->id()))
    return Cast(*Cast(*array, arrow::decimal128(38, 0)), type);
  // By way of its shortest text, 0.1 is the decimal 0.1 and not the binary fraction nearest to it.
  if (arrow::is_floating(from) && arrow::is_decimal(type->id())) return Cast(*Cast(*array, arrow::utf8()), type);

  if (arrow::is_floating(from) && arrow::is_integer(type->id()) && !IsStored(origin)) CheckNotRounded(*array);

  ArrayPtr converted = Cast(*array, type);
  const bool may_round = (from == Type::DOUBLE && type->id() == Type::FLOAT) ||
                         (arrow::is_decimal(from) && arrow::is_floating(type->id()));
  if (may_round && !Cast(*converted, array->type())->Equals(*array, arrow::EqualOptions().nans_equal(true))) {
    Reject("{} would round it", type->ToString());
  }
  return converted;
}

ArrayPtr Convert(const ArrayPtr& array, const TypePtr& type, Origin origin);

ArrayPtr ConvertStruct(const arrow::StructArray& array, const TypePtr& type, Origin origin) {
  const auto& wanted = static_cast<const arrow::StructType&>(*type);
  for (const FieldPtr& field : array.type()->fields()) {
    if (!IsStored(origin) && wanted.GetFieldIndex(field->name()) < 0) {
      Reject("the table has no field '{}' in it", field->name());
    }
  }
  arrow::ArrayVector children;
  for (const FieldPtr& field : wanted.fields()) {
    const int index = array.struct_type()->GetFieldIndex(field->name());
    if (index < 0 && origin == Origin::kTyped) Reject("it lacks the field '{}'", field->name());
    children.push_back(index < 0 ? Unwrap(arrow::MakeArrayOfNull(field->type(), array.length()))
                                 : Convert(Unwrap(array.GetFlattenedField(index)), field->type(), origin));
  }
  return std::make_shared<arrow::StructArray>(type, array.length(), children, Validity(array));
}

/// Any of Arrow's list layouts, or a map, as a plain list or map.
template <typename ListArray>
ArrayPtr ConvertList(const arrow::Array& untyped, const TypePtr& type, Origin origin) {
  const auto& array = static_cast<const ListArray&>(untyped);
  std::vector<int32_t> offsets = {0};
  std::vector<int64_t> items;
  for (int64_t row = 0; row < array.length(); ++row) {
    for (int64_t i = 0; array.IsValid(row) && i < array.value_length(row); ++i) {
      items.push_back(array.value_offset(row) + i);
    }
    if (items.size() > INT32_MAX) Reject("one batch holds over 2^31 list items");
    offsets.push_back(static_cast<int32_t>(items.size()));
  }
  ArrayPtr values = Contiguous(*TakeRows(AsColumn(array.values()), items));
  const TypePtr& item_type = type->field(0)->type();
  // Writers name a map's key and value as they like.
  if (type->id() == Type::MAP && values->type_id() == Type::STRUCT) {
    const auto& entries = static_cast<const arrow::StructArray&>(*values);
    values =
        Unwrap(arrow::StructArray::Make(entries.fields(), {item_type->field(0)->name(), item_type->field(1)->name()}));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(type, array.length(),
                                                 {Validity(array), arrow::Buffer::FromVector(std::move(offsets))},
                                                 {Convert(values, item_type, origin)->data()}));
}

/// A map that was read from text is a list of keys and values, or of nothing at all.
bool IsMapEntries(const arrow::DataType& list, const arrow::DataType& map) {
  const TypePtr& item = list.field(0)->type();
  if (map.id() != Type::MAP) return false;
  return item->id() == Type::NA ||
         (item->num_fields() == 2 && item->field(0)->name() == "key" && item->field(1)->name() == "value");
}

ArrayPtr ExpandRuns(const arrow::RunEndEncodedArray& array) {
  const ArrayPtr ends = Cast(*Unwrap(array.LogicalRunEnds(arrow::default_memory_pool())), arrow::int64());
  std::vector<int64_t> run_of_row;
  for (int64_t run = 0; run < ends->length(); ++run) {
    run_of_row.resize(static_cast<const arrow::Int64Array&>(*ends).Value(run), run);
  }
  return Contiguous(*TakeRows(AsColumn(array.LogicalValues()), run_of_row));
}

ArrayPtr Convert(const ArrayPtr& array, const TypePtr& type, Origin origin) {
  if (array->type()->Equals(*type, /*check_metadata=*/true)) return array;
  if (array->null_count() == array->length()) return Unwrap(arrow::MakeArrayOfNull(type, array->length()));
  const bool to_list = type->id() == Type::LIST;
  switch (array->type_id()) {
    case Type::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionArray&>(*array);
      if (extension.extension_type()->extension_name() == "arrow.uuid" && type->id() == Type::STRING)
        return UuidTexts(static_cast<const arrow::FixedSizeBinaryArray&>(*extension.storage()));
      const bool is_bool8 = extension.extension_type()->extension_name() == "arrow.bool8";
      return Convert(is_bool8 ? Cast(*extension.storage(), arrow::boolean()) : extension.storage(), type, origin);
    }
    case Type::DICTIONARY: {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(*array);
      const TypePtr& entry_type = coded.dictionary()->type();
      const ArrayPtr entries =
          arrow::is_binary_view_like(entry_type->id()) ? Convert(coded.dictionary(), type, origin) : coded.dictionary();
      return Convert(Unwrap(arrow::compute::CallFunction("take", {entries, coded.indices()})).make_array(), type,
                     origin);
    }
    case Type::RUN_END_ENCODED:
      return Convert(ExpandRuns(static_cast<const arrow::RunEndEncodedArray&>(*array)), type, origin);
    case Type::STRUCT:
      if (type->id() != Type::STRUCT) break;
      return ConvertStruct(static_cast<const arrow::StructArray&>(*array), type, origin);
    case Type::MAP:
      if (type->id() != Type::MAP) break;
      return ConvertList<arrow::MapArray>(*array, type, origin);
    case Type::LIST:
      if (!to_list && !(origin == Origin::kText && IsMapEntries(*array->type(), *type))) break;
      return ConvertList<arrow::ListArray>(*array, type, origin);
    case Type::LARGE_LIST:
      if (!to_list) break;
      return ConvertList<arrow::LargeListArray>(*array, type, origin);
    case Type::FIXED_SIZE_LIST:
      if (!to_list) break;
      return ConvertList<arrow::FixedSizeListArray>(*array, type, origin);
    case Type::LIST_VIEW:
      if (!to_list) break;
      return ConvertList<arrow::ListViewArray>(*array, type, origin);
    case Type::LARGE_LIST_VIEW:
      if (!to_list) break;
      return ConvertList<arrow::LargeListViewArray>(*array, type, origin);
    default:
      return ConvertFlat(array, type, origin);
  }
  RejectType(*array->type(), *type);
}

/// `inherited` of the array's nulls only stand for a null struct around it.
bool HasForbiddenNull(const arrow::Array& array, const arrow::Field& field, int64_t inherited) {
  if (!field.nullable() && array.null_count() > inherited) return true;
  if (array.type_id() == Type::STRUCT) {
    for (int i = 0; i < array.num_fields(); ++i) {
      const ArrayPtr child = Unwrap(static_cast<const arrow::StructArray&>(array).GetFlattenedField(i));
      if (HasForbiddenNull(*child, *field.type()->field(i), array.null_count())) return true;
    }
  } else if (array.type_id() == Type::LIST || array.type_id() == Type::MAP) {
    return HasForbiddenNull(*Unwrap(static_cast<const arrow::ListArray&>(array).Flatten()), *field.type()->field(0), 0);
  }
  return false;
}

ArrayPtr ConvertChecked(const ArrayPtr& array, const arrow::Field& field, Origin origin) {
  ArrayPtr converted = Convert(array, field.type(), origin);
  if (!IsStored(origin) && HasForbiddenNull(*converted, field, 0)) Reject("the table allows no null there");
  return converted;
}

/// Throws the error for a chunk that did not convert, after bisecting for the first row at fault.
[[noreturn]] void RejectChunk(const ArrayPtr& chunk, int64_t first_row, const arrow::Field& field, Origin origin) {
  const auto failure = [&](int64_t rows) -> std::optional<std::string> {
    try {
      ConvertChecked(chunk->Slice(0, rows), field, origin);
      return std::nullopt;
    } catch (const Error& error) {
      return error.what();
    }
  };
  int64_t good = 0;
  int64_t bad = chunk->length();
  while (bad - good > 1) {
    const int64_t middle = (good + bad) / 2;
    (failure(middle) ? bad : good) = middle;
  }
  Reject("column '{}', row {}: the value {:.80} does not fit {} ({}). Correct the value{}.", field.name(),
         first_row + bad, Unwrap(chunk->GetScalar(good))->ToString(), field.type()->ToString(),
         failure(bad).value_or("out of memory"),
         origin == Origin::kText ? ", or set lakedex.csv.null if it marks null in a CSV file" : " or cast the column");
}

}  // namespace

ColumnPtr Conform(const ColumnPtr& column, const arrow::Field& field, Origin origin, int64_t rows_before) {
  arrow::ArrayVector chunks;
  int64_t first_row = rows_before;
  for (const ArrayPtr& chunk : column->chunks()) {
    try {
      chunks.push_back(ConvertChecked(chunk, field, origin));
    } catch (const Error&) {
      RejectChunk(chunk, first_row, field, origin);
    }
    first_row += chunk->length();
  }
  return std::make_shared<arrow::ChunkedArray>(std::move(chunks), field.type());
}

std::string UuidText(std::string_view bytes) {
  std::string text = Lower(arrow::HexEncode(bytes));
  for (const size_t at : {8, 13, 18, 23}) text.insert(at, "-");
  return text;
}

TablePtr ConformStored(const arrow::Table& rows, const SchemaPtr& schema) {
  std::vector<ColumnPtr> columns;
  for (const FieldPtr& field : schema->fields()) {
    const ColumnPtr column = rows.GetColumnByName(field->name());
    columns.push_back(column ? Conform(column, *field, Origin::kJava) : NullColumn(field->type(), rows.num_rows()));
  }
  return arrow::Table::Make(schema, std::move(columns), rows.num_rows());
}

bool HasForbiddenNull(const arrow::ChunkedArray& column, const arrow::Field& field) {
  return std::ranges::any_of(column.chunks(),
                             [&](const ArrayPtr& chunk) { return HasForbiddenNull(*chunk, field, 0); });
}

}  // namespace lakedex
