#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/columns.h"
#include "base/time_zone.h"
#include "table/hudi/keys/time_pattern.h"
#include "table/hudi/layout/table_config.h"

namespace lakedex::hudi {

/// The properties of the timestamp key generator. Writers take them as options of the same names.
namespace time_property {
inline constexpr const char* kType = "hoodie.keygen.timebased.timestamp.type";
inline constexpr const char* kUnit = "hoodie.keygen.timebased.timestamp.scalar.time.unit";
inline constexpr const char* kInputFormats = "hoodie.keygen.timebased.input.dateformat";
inline constexpr const char* kDelimiter = "hoodie.keygen.timebased.input.dateformat.list.delimiter.regex";
inline constexpr const char* kOutputFormat = "hoodie.keygen.timebased.output.dateformat";
inline constexpr const char* kZone = "hoodie.keygen.timebased.timezone";
inline constexpr const char* kInputZone = "hoodie.keygen.timebased.input.timezone";
inline constexpr const char* kOutputZone = "hoodie.keygen.timebased.output.timezone";
inline constexpr std::array kAll = {kType,         kUnit, kInputFormats, kDelimiter,
                                    kOutputFormat, kZone, kInputZone,    kOutputZone};
}  // namespace time_property

/// Empty if the table lacks it, under this name and under the one that it had before Hudi 0.14.
std::string TimeProperty(const TableConfig& config, std::string_view name);

/// Turns numbers or date strings into partition values, as Hudi's timestamp key generator does.
class TimePartitions {
 public:
  /// `jvm_zone` serves where the table names none. Throws if a property is missing or invalid.
  TimePartitions(const TableConfig& config, TimeZone jvm_zone);

  /// Text that is parsed and formatted in one zone gives the same partition in any.
  bool depends_on_jvm_zone() const { return nanos_per_unit_ != 0 ? !output_zone_ : output_zone_ && !input_zone_; }
  TimePartitions InZone(const TimeZone& jvm_zone) const {
    TimePartitions moved = *this;
    moved.jvm_zone_ = jvm_zone;
    return moved;
  }

  /// With `knows_timestamps`, a timestamp is the time that it is; otherwise its microseconds are a number like any.
  /// Throws, naming the row, for a value that is no time.
  ColumnPtr Format(const ColumnPtr& column, const std::string& name, bool knows_timestamps) const;

 private:
  std::string FormatMillis(int64_t time, const TimeZone& zone) const;
  std::optional<std::string> FormatText(std::string_view text) const;
  ArrayPtr FormatTexts(const arrow::Array& texts, const std::string& name, int64_t first_row) const;
  ArrayPtr FormatNumbers(const ArrayPtr& numbers, bool knows_timestamps) const;

  int64_t nanos_per_unit_ = 0;  ///< Zero if the values are strings.
  std::string input_formats_;
  std::vector<TimePattern> inputs_;
  TimePattern output_;
  TimeZone jvm_zone_;
  std::optional<TimeZone> input_zone_;
  std::optional<TimeZone> output_zone_;
};

}  // namespace lakedex::hudi
