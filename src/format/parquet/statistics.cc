#include "format/parquet/statistics.h"

#include <algorithm>
#include <cmath>

#include "format/parquet/spec.h"

namespace lakedex::pq {
namespace {

using thrift::Value;

/// Writers cut a column index's bounds to 64 bytes, or up to three fewer to end on a whole character.
constexpr size_t kIndexBoundBytes = 64;
constexpr size_t kShortestCutBound = kIndexBoundBytes - 4;
constexpr size_t kMaxChunkBoundBytes = 4096;

/// The first eight bytes as a number that sorts as they do; it settles most comparisons without a call.
uint64_t Prefix(std::string_view bytes) {
  if (bytes.size() >= sizeof(uint64_t)) return __builtin_bswap64(Load<uint64_t>(bytes.data()));
  uint64_t word = 0;
  for (size_t i = 0; i < bytes.size(); ++i) word |= uint64_t{static_cast<uint8_t>(bytes[i])} << (56 - 8 * i);
  return word;
}

bool Less(Order order, std::string_view a, std::string_view b) {
  switch (order) {
    case Order::kInt32:
      return Load<int32_t>(a.data()) < Load<int32_t>(b.data());
    case Order::kInt64:
      return Load<int64_t>(a.data()) < Load<int64_t>(b.data());
    case Order::kFloat:
      return Load<float>(a.data()) < Load<float>(b.data());
    case Order::kDouble:
      return Load<double>(a.data()) < Load<double>(b.data());
    case Order::kDecimal:
      return a[0] != b[0] ? static_cast<int8_t>(a[0]) < static_cast<int8_t>(b[0]) : a < b;
    default:
      return a < b;
  }
}

template <typename T>
void MeasureNumbers(std::span<const T> values, Statistics& stats) {
  T min = values[0];
  T max = values[0];
  bool has_nan = false;
  for (const T value : values) {
    min = value < min ? value : min;
    max = value > max ? value : max;
    if constexpr (std::is_floating_point_v<T>) has_nan |= std::isnan(value);
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (min == 0) min = -T{0};
    if (max == 0) max = T{0};
  }
  stats.has_nan = has_nan;
  stats.min = BytesOf(min);
  stats.max = BytesOf(max);
}

void MeasureBytes(Order order, const Values& values, int64_t begin, int64_t end, Statistics& stats) {
  std::string_view min = values[begin];
  std::string_view max = min;
  for (int64_t i = begin + 1; i < end; ++i) {
    const std::string_view value = values[i];
    if (order == Order::kBytes && Prefix(value) > Prefix(min) && Prefix(value) < Prefix(max)) continue;
    if (Less(order, max, value)) {
      max = value;
    } else if (Less(order, value, min)) {
      min = value;
    }
  }
  stats.min = min;
  stats.max = max;
}

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

/// Cuts only where valid UTF-8 stays valid.
std::string LowerBound(const std::string& min) {
  size_t size = std::min(kIndexBoundBytes, min.size());
  while (size < min.size() && IsContinuation(min[size])) ++size;
  return min.substr(0, size);
}

std::string UpperBound(const std::string& max) {
  for (size_t size = kIndexBoundBytes; size < max.size(); ++size) {
    const auto last = static_cast<uint8_t>(max[size - 1]);
    const bool can_raise = last < 0x7f || (IsContinuation(max[size - 1]) && last < 0xbf && !IsContinuation(max[size]));
    if (can_raise) return max.substr(0, size - 1) + static_cast<char>(last + 1);
  }
  return max;
}

}  // namespace

Statistics Measure(const Leaf& leaf, const Values& values, int64_t begin, int64_t end) {
  Statistics stats{.has_values = begin < end};
  if (!stats.has_values) return stats;
  switch (leaf.order) {
    case Order::kInt32:
      MeasureNumbers(values.As<int32_t>().subspan(begin, end - begin), stats);
      break;
    case Order::kInt64:
      MeasureNumbers(values.As<int64_t>().subspan(begin, end - begin), stats);
      break;
    case Order::kFloat:
      MeasureNumbers(values.As<float>().subspan(begin, end - begin), stats);
      break;
    case Order::kDouble:
      MeasureNumbers(values.As<double>().subspan(begin, end - begin), stats);
      break;
    default:
      MeasureBytes(leaf.order, values, begin, end, stats);
  }
  return stats;
}

Value ChunkStatistics(const Leaf& leaf, std::span<const Statistics> pages) {
  int64_t nulls = 0;
  const std::string* min = nullptr;
  const std::string* max = nullptr;
  for (const Statistics& page : pages) {
    nulls += page.nulls;
    if (!page.has_values) continue;
    if (min == nullptr || Less(leaf.order, page.min, *min)) min = &page.min;
    if (max == nullptr || Less(leaf.order, *max, page.max)) max = &page.max;
  }
  Value stats;
  stats.Set(statistics::kNulls, Value::I64(nulls));
  if (min == nullptr || min->size() + max->size() > kMaxChunkBoundBytes) return stats;
  if (std::ranges::any_of(pages, &Statistics::has_nan)) return stats;
  stats.Set(statistics::kMax, Value::Binary(*max)).Set(statistics::kMin, Value::Binary(*min));
  return stats.Set(statistics::kMaxIsExact, Value::Bool(true)).Set(statistics::kMinIsExact, Value::Bool(true));
}

std::optional<Value> ColumnIndex(const Leaf& leaf, std::span<const Statistics> pages) {
  if (std::ranges::any_of(pages, &Statistics::has_nan)) return std::nullopt;
  Value all_null = Value::List(thrift::Type::kBool);
  Value mins = Value::List(thrift::Type::kBinary);
  Value maxes = Value::List(thrift::Type::kBinary);
  Value nulls = Value::List(thrift::Type::kI64);
  bool ascending = true;
  bool descending = true;
  std::optional<size_t> previous;
  for (size_t i = 0; i < pages.size(); ++i) {
    all_null.Add(Value::Bool(!pages[i].has_values));
    mins.Add(Value::Binary(leaf.width == 0 ? LowerBound(pages[i].min) : pages[i].min));
    maxes.Add(Value::Binary(leaf.width == 0 ? UpperBound(pages[i].max) : pages[i].max));
    nulls.Add(Value::I64(pages[i].nulls));
    if (!pages[i].has_values) continue;
    for (const Value* bounds : {&mins, &maxes}) {
      const std::string& before = bounds->items()[previous.value_or(i)].bytes();
      ascending = ascending && !Less(leaf.order, bounds->items()[i].bytes(), before);
      descending = descending && !Less(leaf.order, before, bounds->items()[i].bytes());
    }
    previous = i;
  }
  const int order = ascending    ? column_index::kAscending
                    : descending ? column_index::kDescending
                                 : column_index::kUnordered;
  Value index;
  index.Set(column_index::kAllNull, std::move(all_null)).Set(column_index::kBoundaryOrder, Value::I32(order));
  index.Set(column_index::kMins, std::move(mins)).Set(column_index::kMaxes, std::move(maxes));
  index.Set(column_index::kNulls, std::move(nulls));
  return index;
}

std::optional<Statistics> ExactPageStatistics(const Leaf& leaf, const Value& index, size_t page) {
  const Value* nulls = index.Find(column_index::kNulls);
  if (nulls == nullptr) return std::nullopt;
  Statistics stats{.nulls = nulls->items().at(page).number(),
                   .has_values = index[column_index::kAllNull].items().at(page).number() == 0};
  if (stats.nulls < 0) return std::nullopt;
  if (!stats.has_values) return stats;
  stats.min = index[column_index::kMins].items().at(page).bytes();
  stats.max = index[column_index::kMaxes].items().at(page).bytes();
  const auto is_exact = [&](const std::string& bound) {
    return leaf.width == 0 ? bound.size() < kShortestCutBound : std::ssize(bound) == leaf.width;
  };
  if (!is_exact(stats.min) || !is_exact(stats.max)) return std::nullopt;
  return stats;
}

}  // namespace lakedex::pq
