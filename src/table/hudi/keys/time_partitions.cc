#include "table/hudi/keys/time_partitions.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>

#include <algorithm>
#include <map>

#include "base/conform.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/time_text.h"

namespace lakedex::hudi {
namespace {

constexpr int64_t kNanosPerMilli = 1'000'000;

std::string Required(const TableConfig& config, const char* name) {
  std::string value = TimeProperty(config, name);
  if (value.empty()) Reject("the timestamp key generator needs the option {}. Give it as you would to Spark.", name);
  return value;
}

int64_t NanosPerUnit(const TableConfig& config) {
  static const std::map<std::string, int64_t> kTypes = {{"UNIX_TIMESTAMP", kNanosPerSecond},
                                                        {"EPOCHMILLISECONDS", kNanosPerMilli},
                                                        {"EPOCHMICROSECONDS", 1000},
                                                        {"DATE_STRING", 0},
                                                        {"MIXED", 0}};
  static const std::map<std::string, int64_t> kUnits = {{"NANOSECONDS", 1},
                                                        {"MICROSECONDS", 1000},
                                                        {"MILLISECONDS", kNanosPerMilli},
                                                        {"SECONDS", kNanosPerSecond},
                                                        {"", kNanosPerSecond},
                                                        {"MINUTES", 60 * kNanosPerSecond},
                                                        {"HOURS", 3600 * kNanosPerSecond},
                                                        {"DAYS", kNanosPerDay}};
  const std::string type = Upper(Required(config, time_property::kType));
  if (kTypes.contains(type)) return kTypes.at(type);
  if (type != "SCALAR") {
    Reject("{} must be UNIX_TIMESTAMP, EPOCHMILLISECONDS, EPOCHMICROSECONDS, SCALAR, DATE_STRING or MIXED, not '{}'",
           time_property::kType, type);
  }
  const std::string unit = Upper(TimeProperty(config, time_property::kUnit));
  if (!kUnits.contains(unit))
    Reject("{} must be a unit from nanoseconds to days, not '{}'", time_property::kUnit, unit);
  return kUnits.at(unit);
}

std::optional<TimeZone> ZoneOf(const TableConfig& config, const char* property) {
  if (!TimeProperty(config, time_property::kZone).empty()) property = time_property::kZone;
  const std::string name = TimeProperty(config, property);
  if (name.empty()) return std::nullopt;
  std::optional<TimeZone> zone = TimeZone::Named(name);
  if (!zone)
    Reject("{}={} is no time zone that lakedex knows. Use a name like Europe/Paris, UTC or GMT+8:00.", property, name);
  return zone;
}

/// Hudi takes a regular expression, and in practice gets one character, perhaps escaped.
char DelimiterOf(const TableConfig& config) {
  const std::string delimiter = TimeProperty(config, time_property::kDelimiter);
  if (delimiter.size() > (delimiter.starts_with('\\') ? 2 : 1))
    Fail(ErrorKind::kUnsupported, "{} must be a single character, not '{}'", time_property::kDelimiter, delimiter);
  return delimiter.empty() ? ',' : delimiter.back();
}

}  // namespace

std::string TimeProperty(const TableConfig& config, std::string_view name) {
  std::string value = config.Get(name);
  if (value.empty()) value = config.Get(fmt::format("hoodie.deltastreamer{}", name.substr(name.find('.'))));
  return std::string(Trim(value));
}

TimePartitions::TimePartitions(const TableConfig& config, TimeZone jvm_zone)
    : nanos_per_unit_(NanosPerUnit(config)),
      output_(Required(config, time_property::kOutputFormat)),
      jvm_zone_(jvm_zone),
      input_zone_(ZoneOf(config, time_property::kInputZone)),
      output_zone_(ZoneOf(config, time_property::kOutputZone)) {
  if (nanos_per_unit_ != 0) return;
  input_formats_ = Required(config, time_property::kInputFormats);
  for (const std::string_view pattern : Split(input_formats_, DelimiterOf(config))) inputs_.emplace_back(Trim(pattern));
}

std::string TimePartitions::FormatMillis(int64_t time, const TimeZone& zone) const {
  const int64_t offset = zone.OffsetAt(static_cast<int64_t>(FloorDivide(time, 1000)));
  return output_.Format(time + (offset * 1000), offset);
}

std::optional<std::string> TimePartitions::FormatText(std::string_view text) const {
  for (const TimePattern& pattern : inputs_) {
    const std::optional<TimePattern::Parsed> parsed = pattern.Parse(text);
    if (!parsed) continue;
    const TimeZone zone = input_zone_.value_or(parsed->offset ? TimeZone::Fixed(*parsed->offset) : jvm_zone_);
    const int64_t offset = parsed->offset
                               ? *parsed->offset
                               : zone.OffsetOfLocal(static_cast<int64_t>(FloorDivide(parsed->local_time, 1000)));
    return FormatMillis(parsed->local_time - (offset * 1000), output_zone_.value_or(zone));
  }
  return std::nullopt;
}

ArrayPtr TimePartitions::FormatTexts(const arrow::Array& texts, const std::string& name, int64_t first_row) const {
  const int64_t null_offset = input_zone_.value_or(output_zone_.value_or(TimeZone::Fixed(0))).OffsetAt(0);
  const std::string for_null = inputs_[0].Format(1 + (null_offset * 1000), null_offset);
  arrow::StringBuilder values;
  std::string_view previous;
  std::optional<std::string> value;
  for (int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view text =
        texts.IsNull(row) ? for_null : static_cast<const arrow::StringArray&>(texts).GetView(row);
    if (row == 0 || text != previous) value = FormatText(text);
    if (!value) {
      Reject("column '{}', row {}: '{:.80}' is no time in the format {}, so it names no partition. Correct the value.",
             name, first_row + row + 1, text, input_formats_);
    }
    Check(values.Append(*value));
    previous = text;
  }
  return Unwrap(values.Finish());
}

ArrayPtr TimePartitions::FormatNumbers(const ArrayPtr& numbers, bool knows_timestamps) const {
  constexpr Int128 kFarthestMillis = INT64_MAX / 2;
  const bool is_time = knows_timestamps && numbers->type_id() == arrow::Type::TIMESTAMP;
  const ArrayPtr plain = numbers->type_id() == arrow::Type::DATE32 ? Unwrap(numbers->View(arrow::int32())) : numbers;
  const ArrayPtr whole =
      Unwrap(arrow::compute::Cast(*plain, is_time ? arrow::timestamp(arrow::TimeUnit::MICRO) : arrow::int64(),
                                  arrow::compute::CastOptions::Unsafe()),
             ErrorKind::kInvalidArgument);
  const TimeZone zone = output_zone_.value_or(jvm_zone_);
  arrow::StringBuilder values;
  std::string value;
  std::optional<Int128> previous;
  for (int64_t row = 0; row < whole->length(); ++row) {
    const Int128 number = whole->IsNull(row) ? 1 : whole->data()->GetValues<int64_t>(1)[row];
    const Int128 time = is_time ? FloorDivide(number, 1000) : number * nanos_per_unit_ / kNanosPerMilli;
    if (time != previous)
      value = FormatMillis(static_cast<int64_t>(std::clamp(time, -kFarthestMillis, kFarthestMillis)), zone);
    Check(values.Append(value));
    previous = time;
  }
  return Unwrap(values.Finish());
}

ColumnPtr TimePartitions::Format(const ColumnPtr& column, const std::string& name, bool knows_timestamps) const {
  constexpr int64_t kPieceRows = 1 << 16;
  const arrow::Type::type type = column->type()->id();
  // Spark SQL makes a string column of a number that it partitions by time.
  if (type == arrow::Type::STRING && inputs_.empty())
    return Format(Conform(column, arrow::Field(name, arrow::int64()), Origin::kText), name, knows_timestamps);
  const bool is_number = arrow::is_numeric(type) || arrow::is_decimal(type) || arrow::is_temporal(type) ||
                         (inputs_.empty() && column->null_count() == column->length());
  const bool fits = (knows_timestamps && type == arrow::Type::TIMESTAMP) ||
                    (inputs_.empty() ? is_number : type == arrow::Type::STRING);
  if (!fits) {
    Reject("the partition column '{}' is {}, and {} asks for {}. Cast the column, or change that option.", name,
           column->type()->ToString(), time_property::kType, inputs_.empty() ? "a number" : "a string");
  }
  arrow::ArrayVector pieces((column->length() + kPieceRows - 1) / kPieceRows);
  ParallelFor(pieces.size(), [&](size_t i) {
    const auto first_row = static_cast<int64_t>(i) * kPieceRows;
    const ArrayPtr piece = Contiguous(*column->Slice(first_row, kPieceRows));
    pieces[i] = is_number ? FormatNumbers(piece, knows_timestamps) : FormatTexts(*piece, name, first_row);
  });
  return std::make_shared<arrow::ChunkedArray>(std::move(pieces), arrow::utf8());
}

}  // namespace lakedex::hudi
