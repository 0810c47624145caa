#include "write/stream/event_column.h"

#include <arrow/builder.h>

#include <nlohmann/json.hpp>

#include <arrow/table.h>
#include "base/errors.h"
#include "base/text.h"
#include "format/debezium/values.h"
#include "format/text/input_files.h"

namespace lakedex {
namespace {

using arrow::Type;
using debezium::SourceType;
using debezium::ValueDecoder;

constexpr int kMaxDigits = arrow::Decimal128Type::kMaxPrecision;

/// The most digits that some numbers have before the point, and after it.
struct Room {
  void Take(const JsonNode& value, const SourceType& source, const arrow::DataType& type, const ValueDecoder& decoder) {
    if (type.id() == Type::LIST) {
      for (const JsonNode& item : value) Take(item, source.Item(), *type.field(0)->type(), decoder);
    } else if (source.spelling == SourceType::Spelling::kTimeOfDay) {
      may_widen = false;
    } else if (const std::optional<debezium::Digits> number = decoder.NumberIn(value, source, type)) {
      whole = std::max(whole, number->whole_count());
      scale = std::max(scale, number->fraction_count());
      exceeds_int64 = exceeds_int64 || (number->whole.size() >= 19 && !ParseInteger(number->Text()));
    }
  }

  /// It keeps the digits that `type` has, as far as there is room for them.
  TypePtr Widened(const TypePtr& type) const {
    if (!may_widen) return type;
    if (type->id() == Type::LIST) return arrow::list(type->field(0)->WithType(Widened(type->field(0)->type())));
    if (type->id() == Type::FLOAT) return arrow::float64();
    if (arrow::is_integer(type->id()))
      return scale == 0 && !exceeds_int64 ? arrow::int64()
                                          : Widened(arrow::decimal128(type->id() == Type::INT32 ? 10 : 19, 0));
    const auto* old = dynamic_cast<const arrow::Decimal128Type*>(type.get());
    if (old == nullptr) return type;
    const int new_scale = std::min(std::max(scale, old->scale()), kMaxDigits - whole);
    return arrow::decimal128(std::min(std::max(whole, old->precision() - old->scale()) + new_scale, kMaxDigits),
                             new_scale);
  }

  int whole = 0;
  int scale = 0;
  bool exceeds_int64 = false;
  bool may_widen = true;  ///< The width of a time of day gives its unit.
};

DecodedColumn Decode(std::span<const Cell> cells, const std::string& column, const TypePtr& type,
                     const ValueDecoder& decoder) {
  DecodedColumn decoded;
  std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(type));
  for (const Cell& cell : cells) {
    try {
      cell.value != nullptr ? decoder.Append(*cell.value, *cell.type, type, *builder) : Check(builder->AppendNull());
    } catch (const debezium::NeedsAnswer&) {
      throw;
    } catch (const Error& error) {
      decoded.faults.emplace(cell.line, fmt::format("column '{0}': {1}. To take such values, run `lakedex alter` with "
                                                    "`--type {0}=string`, or create the table with that type.",
                                                    column, error.what()));
      builder->Reset();
    }
  }
  if (decoded.faults.empty()) decoded.values = AsColumn(Unwrap(builder->Finish()));
  return decoded;
}

}  // namespace

DecodedColumn DecodedColumn::Of(std::span<const Cell> cells, const arrow::Field& field, bool may_widen,
                                const Options& options) {
  if (field.type()->id() == Type::NA) return {NullColumn(field.type(), std::ssize(cells))};
  const ValueDecoder decoder(field.name(), options);
  DecodedColumn narrow = Decode(cells, field.name(), field.type(), decoder);
  if (narrow.faults.empty() || !may_widen) return narrow;
  Room room;
  for (const bool has_failed : {false, true}) {
    for (const Cell& cell : cells) {
      if (cell.value == nullptr || narrow.faults.contains(cell.line) != has_failed) continue;
      try {
        Room more = room;
        more.Take(*cell.value, *cell.type, *field.type(), decoder);
        if (more.whole + more.scale <= kMaxDigits) room = more;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): decoding reports it.
      }
    }
  }
  DecodedColumn wide = Decode(cells, field.name(), room.Widened(field.type()), decoder);
  wide.widened_by = std::move(narrow.faults);
  return wide;
}

TypePtr GuessType(std::span<const Cell> cells, const std::string& column, const InputTarget& target) {
  const std::string start = fmt::format("{{{}:", nlohmann::json(column).dump());
  std::string text;
  for (const Cell& cell : cells) {
    if (cell.value == nullptr || cell.value->is_null()) continue;
    if (cell.type->arrow) return cell.type->arrow;
    cell.value->AppendJson(text += start);
    text += "}\n";
  }
  if (text.empty()) return arrow::null();
  InputTarget untyped = target;
  untyped.schema = nullptr;
  return ReadJsonText({"the events", text}, untyped).rows->field(0)->type();
}

}  // namespace lakedex
