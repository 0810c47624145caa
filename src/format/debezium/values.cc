#include "format/debezium/values.h"

#include <arrow/builder.h>
#include <arrow/scalar.h>
#include <arrow/util/decimal.h>

#include <charconv>
#include <cmath>
#include <map>

#include "base/base64.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "base/time_text.h"

namespace lakedex::debezium {
namespace {

using arrow::Type;
using Kind = JsonNode::Kind;
using Spelling = SourceType::Spelling;

constexpr int64_t kMicrosPerDay = kNanosPerDay / 1000;
/// Infinite times become the ends of SQL's range, the years 1 to 9999, which every engine can show.
constexpr int32_t kFirstDay = -719'162;
constexpr int32_t kLastDay = 2'932'896;

int64_t EndOfTime(bool is_last) { return is_last ? ((kLastDay + 1) * kMicrosPerDay) - 1 : kFirstDay * kMicrosPerDay; }

/// The connector's counts of days for infinity have overflowed, and in other ways in a snapshot.
int32_t WithoutInfinity(int32_t days) {
  if (days == -2'147'472'692 || days == -622'191'234) return kLastDay;
  return days == -2'147'472'691 || days == -625'821'272 ? kFirstDay : days;
}

/// Java spells a year outside 0 to 9999 with a sign. The calendar repeats every 400 years.
std::optional<Int128> ParseAnyYear(std::string_view text) {
  constexpr int64_t kDaysPerCycle = 146'097;
  if (!text.starts_with('+') && !text.starts_with('-')) return ParseTimestamp(text);
  const size_t end = std::min(text.find('-', 1), text.size());
  const std::optional<int64_t> digits = end < 10 ? ParseInteger(text.substr(1, end - 1)) : std::nullopt;
  if (!digits) return std::nullopt;
  const int64_t year = text[0] == '-' ? -*digits : *digits;
  const auto cycles = static_cast<int64_t>(FloorDivide(year - 2000, 400));
  const std::optional<Int128> nanos = ParseTimestamp(fmt::format("{}{}", year - (400 * cycles), text.substr(end)));
  return nanos ? std::optional(*nanos + (Int128{cycles} * kDaysPerCycle * kNanosPerDay)) : std::nullopt;
}

[[noreturn]] void RefuseValue(const JsonNode& value, const SourceType& source, const arrow::DataType& type) {
  std::string json;
  value.AppendJson(json);
  Reject("{} cannot hold the {} {:.80}", type.ToString(), source.arrow ? source.arrow->name() : "value", json);
}

template <typename Float>
std::optional<Float> ParseFloat(std::string_view text) {
  Float number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Whether the shortest text of `number` is the same number as `digits`.
template <typename Float>
bool Spells(Float number, const Digits& digits) {
  const std::optional<Digits> shortest = Digits::Parse(fmt::format("{}", number));
  const auto fraction_of = [](const Digits& one) { return one.fraction.substr(0, one.fraction_count()); };
  return shortest && shortest->whole == digits.whole && fraction_of(*shortest) == fraction_of(digits);
}

/// A column of 64 bits counts microseconds, whatever the source's precision, and one of 32 bits milliseconds.
void AppendTimeOfDay(const JsonNode& value, const SourceType& source, const arrow::DataType& type,
                     arrow::ArrayBuilder& out) {
  const std::optional<int64_t> ticks = ParseInteger(value.text);
  const Int128 micros = Int128{ticks.value_or(0)} * source.nanos_per_tick / 1000;
  const bool fits = type.id() == Type::INT64 ? micros == static_cast<int64_t>(micros)
                                             : micros == Int128{static_cast<int32_t>(micros / 1000)} * 1000;
  if (!ticks || !fits) RefuseValue(value, source, type);
  Check(type.id() == Type::INT64 ? static_cast<arrow::Int64Builder&>(out).Append(static_cast<int64_t>(micros))
                                 : static_cast<arrow::Int32Builder&>(out).Append(static_cast<int32_t>(micros / 1000)));
}

bool MayBeBase64(std::string_view text) {
  return !text.empty() && text.size() % 4 == 0 && text.find_first_of(".-") == std::string_view::npos;
}

}  // namespace

ValueDecoder::ValueDecoder(std::string column, const Options& options) : column_(std::move(column)) {
  static const std::map<std::string, int64_t> kUnits = {{"ms", 1'000'000}, {"us", 1000}, {"ns", 1}};
  for (const std::string& entry : SplitList(TextOption(options, kTimeUnitOption).value_or(""))) {
    const size_t mark = entry.find('=');
    const auto unit = kUnits.find(entry.substr(mark + 1));
    if (unit == kUnits.end())
      Reject("{} is ms, us or ns, or a list such as 'us,shipped=ms', not '{}'", kTimeUnitOption, entry);
    if (mark == std::string::npos ? !nanos_per_tick_ : entry.substr(0, mark) == column_) nanos_per_tick_ = unit->second;
  }
  const std::optional<std::string> mode = TextOption(options, kDecimalOption);
  if (mode && mode != "precise" && mode != "string") Reject("{} is precise or string, not '{}'", kDecimalOption, *mode);
  if (mode) is_precise_ = mode == "precise";
}

std::optional<Digits> ValueDecoder::NumberIn(const JsonNode& value, const SourceType& source,
                                             const arrow::DataType& type) const {
  if (value.kind == Kind::kObject) {
    const std::optional<int64_t> scale = ParseInteger(value["scale"].text);
    return scale ? std::optional(Digits::OfUnscaled(FromBase64(value["value"].text), *scale)) : std::nullopt;
  }
  if (value.kind == Kind::kString && source.spelling == Spelling::kDecimal)
    return Digits::OfUnscaled(FromBase64(value.text), source.scale);
  if (value.kind == Kind::kString && source.spelling == Spelling::kUnknown && type.id() == Type::DECIMAL128 &&
      MayBeBase64(value.text)) {
    if (!is_precise_) {
      throw NeedsAnswer(
          fmt::format("cannot tell how the decimal '{:.80}' of '{}' is spelt. Send the events with their schemas, or "
                      "set {} to precise (base64, in the column's scale) or string, as the connector has it.",
                      value.text, column_, kDecimalOption));
    }
    if (*is_precise_)
      return Digits::OfUnscaled(FromBase64(value.text), static_cast<const arrow::DecimalType&>(type).scale());
  }
  return Digits::Parse(value.text);
}

int64_t ValueDecoder::MicrosOf(const JsonNode& value, const SourceType& source) const {
  constexpr Int128 kInfiniteMicros = 9'223'372'036'825'200'000;
  if (value.text == "infinity" || value.text == "-infinity") return EndOfTime(value.text == "infinity");
  const std::optional<int64_t> count = value.kind == Kind::kNumber ? ParseInteger(value.text) : std::nullopt;
  std::optional<Int128> nanos = count ? std::optional<Int128>(0) : ParseAnyYear(value.text);
  if (count && source.spelling == Spelling::kDays) {
    nanos = Int128{WithoutInfinity(static_cast<int32_t>(*count))} * kNanosPerDay;
  } else if (count && *count != 0) {
    if (source.spelling != Spelling::kTicks && !nanos_per_tick_) {
      throw NeedsAnswer(fmt::format(
          "cannot tell the unit of the time {} of '{}'. Send the events with their schemas, or set {} to ms, us or ns.",
          *count, column_, kTimeUnitOption));
    }
    if (*count >= kInfiniteMicros || *count <= -kInfiniteMicros) return EndOfTime(*count > 0);
    nanos = Int128{*count} * (source.spelling == Spelling::kTicks ? source.nanos_per_tick : *nanos_per_tick_);
  }
  if (!nanos) RefuseValue(value, source, *arrow::timestamp(arrow::TimeUnit::MICRO));
  const Int128 micros = FloorDivide(*nanos, 1000);
  return micros >= kInfiniteMicros || micros <= -kInfiniteMicros ? EndOfTime(micros > 0) : static_cast<int64_t>(micros);
}

std::string ValueDecoder::TextOf(const JsonNode& value, const SourceType& source) const {
  if (source.spelling == Spelling::kDays || source.spelling == Spelling::kTicks) {
    const std::string time = arrow::TimestampScalar(MicrosOf(value, source), arrow::TimeUnit::MICRO).ToString();
    return source.spelling == Spelling::kDays ? time.substr(0, time.find(' ')) : time;
  }
  const bool is_decimal = source.spelling == Spelling::kDecimal || value.kind == Kind::kObject;
  if (const std::optional<Digits> number = is_decimal ? NumberIn(value, source, *arrow::utf8()) : std::nullopt)
    return number->Text();
  if (value.kind >= Kind::kArray) RefuseValue(value, source, *arrow::utf8());
  return std::string(value.text);
}

void ValueDecoder::AppendNumber(const JsonNode& value, const SourceType& source, const arrow::DataType& type,
                                arrow::ArrayBuilder& out) const {
  if (source.spelling == Spelling::kDays || source.spelling == Spelling::kTicks) {
    if (type.id() != Type::INT64 && type.id() != Type::INT32) RefuseValue(value, source, type);
  }
  if (source.spelling == Spelling::kTimeOfDay && arrow::is_integer(type.id()))
    return AppendTimeOfDay(value, source, type, out);
  const bool is_decimal = source.spelling == Spelling::kDecimal || value.kind == Kind::kObject;
  const std::optional<Digits> digits =
      is_decimal || !arrow::is_floating(type.id()) ? NumberIn(value, source, type) : std::nullopt;
  if (arrow::is_floating(type.id())) {
    const std::string text = digits ? digits->Text() : std::string(value.text);
    const bool is_single = type.id() == Type::FLOAT || (source.arrow && source.arrow->id() == Type::FLOAT);
    const std::optional<double> number =
        is_single ? std::optional<double>(ParseFloat<float>(text)) : ParseFloat<double>(text);
    // A float of the source's is exact whatever its text. Any other number must survive the way there and back.
    const bool is_native =
        source.arrow ? source.arrow->id() == type.id() || source.arrow->id() == Type::FLOAT : !is_single && !digits;
    const std::optional<Digits> exact = is_native ? std::nullopt : Digits::Parse(text);
    if (!number || (exact && !(is_single ? Spells(static_cast<float>(*number), *exact) : Spells(*number, *exact))))
      RefuseValue(value, source, type);
    return Check(type.id() == Type::FLOAT ? static_cast<arrow::FloatBuilder&>(out).Append(static_cast<float>(*number))
                                          : static_cast<arrow::DoubleBuilder&>(out).Append(*number));
  }
  const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(&type);
  const int scale = decimal != nullptr ? decimal->scale() : 0;
  // Text such as "007" is not the number that it looks like.
  const bool is_text = value.kind == Kind::kString && source.spelling != Spelling::kDecimal && decimal == nullptr;
  if (!digits || (is_text && digits->Text() != value.text)) RefuseValue(value, source, type);
  const bool fits = digits->fraction_count() <= scale &&
                    digits->whole_count() <= (decimal != nullptr ? decimal->precision() - scale : 19);
  const Int128 number = fits ? digits->Unscaled(scale) : 0;
  const auto low = static_cast<int64_t>(number);
  if (!fits || (decimal == nullptr && number != (type.id() == Type::INT32 ? static_cast<int32_t>(low) : low)))
    Reject("{} cannot hold the number {:.80}", type.ToString(), digits->Text());
  if (decimal != nullptr)
    return Check(
        static_cast<arrow::Decimal128Builder&>(out).Append(arrow::Decimal128(static_cast<int64_t>(number >> 64), low)));
  Check(type.id() == Type::INT32 ? static_cast<arrow::Int32Builder&>(out).Append(static_cast<int32_t>(low))
                                 : static_cast<arrow::Int64Builder&>(out).Append(low));
}

void ValueDecoder::AppendNested(const JsonNode& value, const SourceType& source, const arrow::DataType& type,
                                arrow::ArrayBuilder& out) const {
  if (value.kind != (type.id() == Type::LIST ? Kind::kArray : Kind::kObject)) RefuseValue(value, source, type);
  if (type.id() == Type::LIST) {
    auto& list = static_cast<arrow::ListBuilder&>(out);
    Check(list.Append());
    for (const JsonNode& item : value) Append(item, source.Item(), type.field(0)->type(), *list.value_builder());
  } else if (type.id() == Type::MAP) {
    auto& map = static_cast<arrow::MapBuilder&>(out);
    Check(map.Append());
    for (const JsonNode& entry : value) {
      Check(static_cast<arrow::StringBuilder*>(map.key_builder())->Append(entry.name));
      Append(entry, source.Item(), static_cast<const arrow::MapType&>(type).item_type(), *map.item_builder());
    }
  } else {
    auto& members = static_cast<arrow::StructBuilder&>(out);
    Check(members.Append());
    for (const JsonNode& member : value) {
      if (!member.is_null() && static_cast<const arrow::StructType&>(type).GetFieldIndex(std::string(member.name)) < 0)
        Reject("the table has no field '{}' in it", member.name);
    }
    for (int i = 0; const FieldPtr& field : type.fields())
      Append(value[field->name()], source.Child(field->name()), field->type(), *members.field_builder(i++));
  }
}

void ValueDecoder::Append(const JsonNode& value, const SourceType& source, const TypePtr& type,
                          arrow::ArrayBuilder& out) const {
  if (value.is_null()) return Check(out.AppendNull());
  switch (type->id()) {
    case Type::BOOL:
      if (value.text != "true" && value.text != "false" && value.text != "0" && value.text != "1") break;
      return Check(static_cast<arrow::BooleanBuilder&>(out).Append(value.text == "true" || value.text == "1"));
    case Type::INT32:
    case Type::INT64:
    case Type::FLOAT:
    case Type::DOUBLE:
    case Type::DECIMAL128:
      return AppendNumber(value, source, *type, out);
    case Type::STRING:
      return Check(static_cast<arrow::StringBuilder&>(out).Append(TextOf(value, source)));
    case Type::BINARY:
      if (value.kind != Kind::kString) break;
      return Check(static_cast<arrow::BinaryBuilder&>(out).Append(FromBase64(value.text)));
    case Type::DATE32: {
      const std::optional<int64_t> days = source.spelling != Spelling::kTicks ? ParseInteger(value.text) : std::nullopt;
      const int64_t micros = days ? 0 : MicrosOf(value, source);
      if (days ? *days != static_cast<int32_t>(*days) : micros % kMicrosPerDay != 0 && micros != EndOfTime(true)) break;
      return Check(static_cast<arrow::Date32Builder&>(out).Append(
          WithoutInfinity(static_cast<int32_t>(days.value_or(micros / kMicrosPerDay)))));
    }
    case Type::TIMESTAMP: {
      const arrow::TimeUnit::type unit = static_cast<const arrow::TimestampType&>(*type).unit();
      const int64_t micros = MicrosOf(value, source);
      if (unit != arrow::TimeUnit::MICRO && (unit != arrow::TimeUnit::MILLI || micros % 1000 != 0)) break;
      return Check(
          static_cast<arrow::TimestampBuilder&>(out).Append(unit == arrow::TimeUnit::MICRO ? micros : micros / 1000));
    }
    case Type::LIST:
    case Type::MAP:
    case Type::STRUCT:
      return AppendNested(value, source, *type, out);
    default:
      break;
  }
  RefuseValue(value, source, *type);
}

}  // namespace lakedex::debezium
