#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "report/sections.h"

namespace lakedex::cli {
namespace {

/// Parquet stores a lower bound of zero as negative.
std::string Shown(const arrow::Scalar& bound) {
  const std::string text = bound.ToString();
  return text == "-0" && arrow::is_floating(bound.type->id()) ? "0" : text;
}

/// Of one column in one file.
struct Range {
  const FileStatistics* file;
  const ColumnStatistics* values;
  double low = 0;
  double high = 0;
};

std::optional<std::string_view> BytesOf(const arrow::Scalar& value) {
  const auto* binary = dynamic_cast<const arrow::BaseBinaryScalar*>(&value);
  return binary != nullptr ? std::optional(binary->view()) : std::nullopt;
}

/// Where a value lies on an axis. Text goes by its first bytes after the `shared` ones. NaN if it has no place.
double PlaceOf(const std::shared_ptr<arrow::Scalar>& value, size_t shared) {
  if (const auto bytes = BytesOf(*value)) {
    double place = 0;
    for (size_t i = shared; i < shared + 6; ++i)
      place = 256 * place + (i < bytes->size() ? static_cast<uint8_t>((*bytes)[i]) : 0);
    return place;
  }
  arrow::Result<arrow::Datum> number = arrow::Datum(value);
  if (arrow::is_temporal(value->type->id()))
    number = arrow::compute::Cast(*number, value->type->bit_width() == 32 ? arrow::int32() : arrow::int64());
  if (number.ok()) number = arrow::compute::Cast(*number, arrow::compute::CastOptions::Unsafe(arrow::float64()));
  return number.ok() ? number->scalar_as<arrow::DoubleScalar>().value : NAN;
}

/// By their low ends.
std::vector<Range> RangesOf(const Survey& survey, size_t column) {
  std::vector<Range> ranges;
  for (const FileStatistics& file : survey.files) {
    if (column < file.columns.size() && file.columns[column].min && file.columns[column].max)
      ranges.push_back({&file, &file.columns[column]});
  }
  std::string_view shared = ranges.empty() ? "" : BytesOf(*ranges[0].values->min).value_or("");
  for (const Range& range : ranges) {
    for (const auto& end : {range.values->min, range.values->max})
      shared = shared.substr(0, std::ranges::mismatch(shared, BytesOf(*end).value_or("")).in1 - shared.begin());
  }
  for (Range& range : ranges) {
    range.low = PlaceOf(range.values->min, shared.size());
    range.high = PlaceOf(range.values->max, shared.size());
  }
  std::erase_if(ranges, [](const Range& range) { return !std::isfinite(range.high - range.low); });
  std::ranges::sort(ranges, {}, [](const Range& range) { return std::pair(range.low, range.high); });
  return ranges;
}

/// How many files hold, on average, the value in the middle of a file's range.
double Depth(const std::vector<Range>& ranges) {
  int64_t met = 0;
  for (const Range& range : ranges) {
    const double middle = std::midpoint(range.low, range.high);
    met +=
        std::ranges::count_if(ranges, [&](const Range& other) { return other.low <= middle && middle <= other.high; });
  }
  return static_cast<double>(met) / static_cast<double>(ranges.size());
}

Html Figure(const std::string& column, const std::vector<Range>& ranges) {
  constexpr double kThinnest = 1;  // In hundredths of the axis.
  const Range& highest = *std::ranges::max_element(ranges, {}, &Range::high);
  const double span = highest.high - ranges[0].low;
  const double scale = span > 0 ? (100 - kThinnest) / span : 0;
  Html lines;
  for (int row = 0; const Range& range : ranges) {
    const std::string tip =
        fmt::format("{} to {} in {}", Shown(*range.values->min), Shown(*range.values->max), range.file->location);
    lines += Html::Element("rect", Html::Element("title", tip),
                           {{"x", fmt::format("{:.2f}", (range.low - ranges[0].low) * scale)},
                            {"width", fmt::format("{:.2f}", (range.high - range.low) * scale + kThinnest)},
                            {"y", fmt::format("{}.2", row++)},
                            {"height", "0.6"}});
  }
  const Html ends =
      Html::Element("span", Shown(*ranges[0].values->min)) + Html::Element("span", Shown(*highest.values->max));
  return Html::Element("figure", Html::Element("figcaption", column) +
                                     Paragraph(fmt::format("A value is in range of {:.1f} of {}", Depth(ranges),
                                                           Count(std::ssize(ranges), "file"))) +
                                     Html::Element("svg", lines,
                                                   {{"viewBox", fmt::format("0 0 100 {}", ranges.size())},
                                                    {"preserveAspectRatio", "none"}}) +
                                     Html::Element("div", ends, {{"class", "ends"}}));
}

}  // namespace

Html RangesSection(const Survey& survey) {
  constexpr size_t kMostColumns = 48;
  const std::vector<std::string> columns = survey.table.schema()->field_names();
  Html figures;
  size_t drawn = 0;
  for (size_t column = 0; column < columns.size() && drawn < kMostColumns; ++column) {
    const std::vector<Range> ranges = RangesOf(survey, column);
    if (ranges.empty()) continue;
    figures += Figure(columns[column], ranges);
    ++drawn;
  }
  const auto sampled =
      std::ranges::count_if(survey.files, [](const FileStatistics& file) { return !file.columns.empty(); });
  const Html about = Paragraph(fmt::format(
      "Each line is one data file, from its least value to its greatest. A staircase lets a filter skip files. Where "
      "the lines overlap, sort by the column or index it. Drawn: {} of {}, for {} of {}.",
      drawn, Count(std::ssize(columns), "column"), sampled, Count(std::ssize(survey.files), "file")));
  return Section("Value ranges", drawn == 0 ? Paragraph("No file states any.")
                                            : about + Html::Element("div", figures, {{"class", "ranges"}}));
}

}  // namespace lakedex::cli
