#include "format/parquet/random_rows.h"

#include <arrow/builder.h>
#include <arrow/table.h>
#include <arrow/util/decimal.h>

#include <array>
#include <limits>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex::pq {
namespace {

template <typename Builder, typename Value>
void Add(arrow::ArrayBuilder& builder, const Value& value) {
  Check(static_cast<Builder&>(builder).Append(value));
}

/// Spreads small numbers over all 64 bits.
int64_t Scatter(int64_t choice) { return static_cast<int64_t>(choice * 0x9e3779b97f4a7c15); }

double Real(int64_t choice) {
  using Limits = std::numeric_limits<double>;
  constexpr std::array kEdges = {Limits::quiet_NaN(), 0.0, -0.0, Limits::infinity(), -Limits::infinity()};
  return choice < std::ssize(kEdges) ? kEdges.at(choice) : static_cast<double>(Scatter(choice) >> 40) / 7;
}

std::string Text(int64_t choice, std::string_view filler) {
  std::string text;
  for (int64_t i = 0; i < (choice % 9 == 1 ? 90 : choice % 3); ++i) text += filler;
  return choice == 0 ? "" : text + std::to_string(Scatter(choice) >> 44);
}

void AppendLeaf(const arrow::DataType& type, arrow::ArrayBuilder& builder, int64_t choice) {
  const int64_t wide = Scatter(choice);
  switch (type.id()) {
    case arrow::Type::BOOL:
      return Add<arrow::BooleanBuilder>(builder, choice % 2 == 1);
    case arrow::Type::INT32:
      return Add<arrow::Int32Builder>(builder, static_cast<int32_t>(wide >> 32));
    case arrow::Type::DATE32:
      return Add<arrow::Date32Builder>(builder, static_cast<int32_t>(wide >> 48));
    case arrow::Type::INT64:
      return Add<arrow::Int64Builder>(builder, wide);
    case arrow::Type::TIMESTAMP:
      return Add<arrow::TimestampBuilder>(builder, wide >> 12);
    case arrow::Type::FLOAT:
      return Add<arrow::FloatBuilder>(builder, static_cast<float>(Real(choice)));
    case arrow::Type::DOUBLE:
      return Add<arrow::DoubleBuilder>(builder, Real(choice));
    case arrow::Type::STRING:
      return Add<arrow::StringBuilder>(builder, Text(choice, choice % 2 == 0 ? "a" : "\U0010FFFF"));
    case arrow::Type::BINARY:
      return Add<arrow::BinaryBuilder>(builder, Text(choice, choice % 2 == 0 ? "\x01" : "\xff"));
    case arrow::Type::FIXED_SIZE_BINARY:
      return Add<arrow::FixedSizeBinaryBuilder>(builder, BytesOf(wide).substr(0, type.byte_width()));
    default: {
      const int32_t digits = static_cast<const arrow::DecimalType&>(type).precision();
      const arrow::Decimal128 value = arrow::Decimal128(wide) * arrow::Decimal128(wide >> 3 | 1) * (wide % 2);
      return Add<arrow::Decimal128Builder>(builder,
                                           arrow::Decimal128(value % arrow::Decimal128::GetScaleMultiplier(digits)));
    }
  }
}

}  // namespace

FieldPtr RandomRows::Field(const std::string& name, int depth) {
  TypePtr type;
  switch (depth < 3 ? Below(9) : -1) {
    case 0:
      type = arrow::struct_({Field("a", depth + 1), Field("b", depth + 1)});
      break;
    case 1:
      type = arrow::list(Field("element", depth + 1));
      break;
    case 2:
      type = arrow::map(arrow::utf8(), Field("value", depth + 1));
      break;
    default:
      type = Pick<TypePtr>({arrow::boolean(), arrow::int32(), arrow::int64(), arrow::float32(), arrow::float64(),
                            arrow::utf8(), arrow::utf8(), arrow::binary(), arrow::fixed_size_binary(5), arrow::date32(),
                            arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), arrow::timestamp(arrow::TimeUnit::MICRO),
                            arrow::decimal128(7, 2), arrow::decimal128(17, 0), arrow::decimal128(38, 10)});
  }
  return arrow::field(name, type, /*nullable=*/!OneIn(4));
}

void RandomRows::Append(const arrow::Field& field, arrow::ArrayBuilder& builder, const Spread& spread) {
  const arrow::DataType& type = *field.type();
  if (field.nullable() && Below(100) < spread.null_percent) {
    Check(builder.AppendNull());
  } else if (type.id() == arrow::Type::STRUCT) {
    Check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int i = 0; i < type.num_fields(); ++i) Append(*type.field(i), *builder.child(i), spread);
  } else if (type.id() == arrow::Type::LIST) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    Check(list.Append());
    for (int64_t left = Below(4); left > 0; --left) Append(*type.field(0), *list.value_builder(), spread);
  } else if (type.id() == arrow::Type::MAP) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    Check(map.Append());
    for (int64_t left = Below(3); left > 0; --left) {
      AppendLeaf(*arrow::utf8(), *map.key_builder(), left);
      Append(*static_cast<const arrow::MapType&>(type).item_field(), *map.item_builder(), spread);
    }
  } else {
    AppendLeaf(type, builder, Below(spread.distinct));
  }
}

TablePtr RandomRows::Table(const SchemaPtr& schema, int64_t rows) {
  arrow::ArrayVector columns;
  for (const FieldPtr& field : schema->fields()) {
    const Spread spread = {.null_percent = Pick<int64_t>({0, 0, 10, 50, 97, 100}),
                           .distinct = Pick<int64_t>({1, 3, 20, 300, 1'000'000})};
    const auto builder = Unwrap(arrow::MakeBuilder(field->type()));
    for (int64_t row = 0; row < rows; ++row) Append(*field, *builder, spread);
    columns.push_back(Unwrap(builder->Finish()));
  }
  return arrow::Table::Make(schema, columns, rows);
}

}  // namespace lakedex::pq
