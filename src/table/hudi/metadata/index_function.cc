#include "table/hudi/metadata/index_function.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <chrono>

#include "base/option_values.h"
#include "base/text.h"
#include "base/time_text.h"
#include "table/hudi/keys/time_pattern.h"

namespace lakedex::hudi {
namespace {

using Result = IndexFunction::Result;

constexpr int64_t kSecondsPerDay = 86'400;

bool IsAscii(char c) { return static_cast<uint8_t>(c) < 0x80; }

/// Where each character of UTF-8 text starts, and then where the text ends.
std::vector<size_t> CharacterStarts(std::string_view text) {
  std::vector<size_t> starts;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || (static_cast<uint8_t>(text[at]) & 0xc0) != 0x80) starts.push_back(at);
  }
  return starts;
}

/// Positions count from 1, and negative ones from the end.
std::string Substring(const std::string& text, int64_t position, int64_t length) {
  const std::vector<size_t> starts = CharacterStarts(text);
  const int64_t count = std::ssize(starts) - 1;
  const int64_t first = position > 0 ? position - 1 : position < 0 ? count + position : 0;
  const size_t begin = starts[std::clamp<int64_t>(first, 0, count)];
  return text.substr(begin, std::max(begin, starts[std::clamp<int64_t>(first + length, 0, count)]) - begin);
}

std::optional<int32_t> NumberOption(const IndexDefinition& index, const char* name) {
  const std::optional<int64_t> number = ParseInteger(TextOption(index.options, name).value_or(""));
  return number && std::in_range<int32_t>(*number) ? std::optional<int32_t>(*number) : std::nullopt;
}

std::optional<IndexFunction> OfText(const IndexDefinition& index) {
  const std::string& name = index.function;
  const auto giving = [](TypePtr type, const auto& function) {
    return IndexFunction{std::move(type),
                         [function](const expr::Value& value) { return function(std::get<std::string>(value)); }};
  };
  if (name == "lower" || name == "upper") {
    return giving(arrow::utf8(), [change = name == "lower" ? Lower : Upper](const std::string& text) {
      const size_t plain = std::ranges::find_if_not(text, IsAscii) - text.begin();
      return Result{change(text.substr(0, plain)), plain < text.size()};
    });
  }
  if (name == "length")
    return giving(arrow::int32(),
                  [](const std::string& text) { return Result{Int128{std::ssize(CharacterStarts(text)) - 1}}; });
  const std::string trimmed = TextOption(index.options, "trimString").value_or(" ");
  if ((name == "trim" || name == "ltrim" || name == "rtrim") && std::ranges::all_of(trimmed, IsAscii)) {
    return giving(arrow::utf8(), [name, trimmed](std::string text) {
      if (name != "ltrim") text.erase(text.find_last_not_of(trimmed) + 1);
      if (name != "rtrim") text.erase(0, text.find_first_not_of(trimmed));
      return Result{std::move(text)};
    });
  }
  const std::optional<int32_t> position = NumberOption(index, "pos");
  const std::optional<int32_t> length = NumberOption(index, "len");
  if (name != "substring" || !position || !length) return std::nullopt;
  return giving(arrow::utf8(), [=](const std::string& text) { return Result{Substring(text, *position, *length)}; });
}

/// Whether the pattern means the same to Spark as to TimePattern.
bool IsPlainPattern(std::string_view pattern) {
  return !pattern.empty() && pattern.find_first_not_of("yMdHms-/:. _") == std::string_view::npos &&
         pattern.find("MMMMM") == std::string_view::npos;
}

/// `local_seconds` gives the time on the session's clock.
std::optional<IndexFunction> OfTime(const IndexDefinition& index,
                                    const std::function<int64_t(const expr::Value&)>& local_seconds) {
  const std::string& name = index.function;
  const std::string format =
      TextOption(index.options, "format").value_or(name == "from_unixtime" ? "yyyy-MM-dd HH:mm:ss" : "");
  if (name == "date_format" || name == "from_unixtime") {
    if (!IsPlainPattern(format)) return std::nullopt;
    return IndexFunction{arrow::utf8(), [=, pattern = TimePattern(format)](const expr::Value& value) {
                           return Result{pattern.Format(local_seconds(value) * 1000, 0)};
                         }};
  }
  const auto giving = [&](TypePtr type, const auto& function) {
    return IndexFunction{std::move(type), [=](const expr::Value& value) {
                           const int64_t seconds = local_seconds(value);
                           const auto days = static_cast<int64_t>(FloorDivide(seconds, kSecondsPerDay));
                           return Result{Int128{function(days, seconds - (days * kSecondsPerDay))}};
                         }};
  };
  if (name == "hour") return giving(arrow::int32(), [](int64_t /*days*/, int64_t seconds) { return seconds / 3600; });
  if (name == "year" || name == "month" || name == "day") {
    return giving(arrow::int32(), [name](int64_t days, int64_t /*seconds*/) -> int64_t {
      const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
      return name == "year"    ? int64_t{int{date.year()}}
             : name == "month" ? unsigned{date.month()}
                               : unsigned{date.day()};
    });
  }
  const std::optional<int32_t> added = name == "to_date"                          ? 0
                                       : name == "date_add" || name == "date_sub" ? NumberOption(index, "days")
                                                                                  : std::nullopt;
  if (!added) return std::nullopt;
  return giving(arrow::date32(), [shift = name == "date_sub" ? -int64_t{*added} : *added](
                                     int64_t days, int64_t /*seconds*/) { return days + shift; });
}

}  // namespace

std::optional<IndexFunction> IndexFunction::Of(const IndexDefinition& index, const TypePtr& input,
                                               const std::function<TimeZone()>& zone) {
  const auto number = [](const expr::Value& value) { return static_cast<int64_t>(std::get<Int128>(value)); };
  const auto* time = dynamic_cast<const arrow::TimestampType*>(input.get());
  // Version 1 stores the times of an expression in another form than those of a column.
  if (index.function == "identity") {
    if (time != nullptr && !index.is_version_2) return std::nullopt;
    return IndexFunction{input, [](const expr::Value& value) { return Result{value}; }};
  }
  if (input->id() == arrow::Type::STRING) return OfText(index);
  if (input->id() == arrow::Type::DATE32)
    return OfTime(index, [=](const expr::Value& value) { return number(value) * kSecondsPerDay; });

  if (index.function == "from_unixtime" ? !arrow::is_integer(input->id()) : time == nullptr) return std::nullopt;
  const int64_t per_second = time == nullptr ? 1 : std::array{1, 1'000, 1'000'000, 1'000'000'000}.at(time->unit());
  const auto seconds = [=](const expr::Value& value) {
    constexpr int64_t kFarthest = INT64_MAX / 1'000'000;
    return std::clamp(static_cast<int64_t>(FloorDivide(number(value), per_second)), -kFarthest, kFarthest);
  };
  const bool is_instant = time == nullptr || !time->timezone().empty();
  if (index.function == "unix_timestamp" && is_instant)
    return IndexFunction{arrow::int64(), [=](const expr::Value& value) { return Result{Int128{seconds(value)}}; }};
  std::optional<IndexFunction> in_utc = OfTime(index, seconds);
  if (!in_utc || !is_instant) return in_utc;
  return OfTime(index, [=, session = zone()](const expr::Value& value) {
    return seconds(value) + session.OffsetAt(seconds(value));
  });
}

}  // namespace lakedex::hudi
