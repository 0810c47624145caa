#include "format/parquet/stored_bounds.h"

#include <arrow/array.h>

#include <array>
#include <cmath>

#include "base/errors.h"
#include "format/parquet/array_builder.h"
#include "format/parquet/page_index.h"
#include "format/parquet/spec.h"
#include "format/parquet/statistics.h"

namespace lakedex::pq {
namespace {

bool HasUsableBounds(const Layout& layout, int leaf) {
  const Order order = layout.leaves()[leaf].order;
  const thrift::Value* orders = layout.bare_footer().Find(footer::kColumnOrders);
  if (order == Order::kUnknown || orders == nullptr || orders->items().size() != layout.leaves().size()) return false;
  // Converting from the legacy calendar keeps the order of dates, but not of all times.
  if (order == Order::kInt64 && layout.leaves()[leaf].calendar) return false;
  if (order == Order::kDecimal) {  // Arrow compared these as unsigned bytes before its version 4.
    const thrift::Value* writer = layout.bare_footer().Find(footer::kCreatedBy);
    if (writer != nullptr && writer->bytes().starts_with("parquet-cpp version")) return false;
  }
  return orders->items()[leaf].Find(column_order::kByType) != nullptr;
}

/// Null where a bound is absent or is not the size of a value.
ArrayPtr DecodeBounds(const Leaf& leaf, std::span<const thrift::Value* const> bounds) {
  Values values(leaf.width);
  std::vector<int32_t> indices;
  for (const thrift::Value* bound : bounds) {
    const bool is_valid = bound != nullptr && (leaf.width == 0 || std::ssize(bound->bytes()) == leaf.width);
    indices.push_back(is_valid ? static_cast<int32_t>(values.size()) : ArrayBuilder::kNull);
    if (is_valid) values.Append(bound->bytes());
  }
  ArrayBuilder builder(leaf, std::ssize(indices));
  builder.Gather(values, indices, /*has_nulls=*/true);
  return builder.Finish();
}

void SetBounds(const arrow::Array& pairs, int64_t index, ColumnStatistics& out) {
  out.min = Unwrap(pairs.GetScalar(index * 2));
  out.max = Unwrap(pairs.GetScalar(index * 2 + 1));
}

}  // namespace

ColumnStatistics ChunkBounds(const File& file, const RowGroup& group, int leaf) {
  const thrift::Value* stored = group.chunks[leaf][chunk::kMeta].Find(chunk_meta::kStatistics);
  if (stored == nullptr) return {};
  const int64_t nulls = stored->NumberOr(statistics::kNulls, -1);
  ColumnStatistics known = {.may_hold_null = nulls != 0, .may_hold_value = nulls != group.rows};
  if (HasUsableBounds(*file.layout(), leaf)) {
    const std::array bounds = {stored->Find(statistics::kMin), stored->Find(statistics::kMax)};
    SetBounds(*DecodeBounds(file.layout()->leaves()[leaf], bounds), 0, known);
  }
  return known;
}

LeafSummary SummarizeChunks(const Leaf& leaf, std::span<const thrift::Value* const> chunks) {
  const auto is_valid = [&](const thrift::Value* bound) {
    if (bound == nullptr || (leaf.width != 0 && std::ssize(bound->bytes()) != leaf.width)) return false;
    const char* bytes = bound->bytes().data();
    return leaf.order == Order::kFloat ? !std::isnan(Load<float>(bytes))
                                       : leaf.order != Order::kDouble || !std::isnan(Load<double>(bytes));
  };
  LeafSummary summary = {.nulls = 0};
  std::vector<Statistics> parts;
  bool is_bounded = true;
  for (const thrift::Value* chunk : chunks) {
    static const thrift::Value kNone;
    const thrift::Value* found = chunk->Find(chunk_meta::kStatistics);
    const thrift::Value& stored = found != nullptr ? *found : kNone;
    const int64_t nulls = stored.NumberOr(statistics::kNulls, -1);
    summary.nulls = summary.nulls && nulls >= 0 ? std::optional(*summary.nulls + nulls) : std::nullopt;
    summary.size_bytes += (*chunk)[chunk_meta::kStoredBytes].number();
    if (nulls == (*chunk)[chunk_meta::kLevels].number()) continue;
    is_bounded = is_bounded && is_valid(stored.Find(statistics::kMin)) && is_valid(stored.Find(statistics::kMax));
    if (is_bounded)
      parts.push_back(
          {.has_values = true, .min = stored[statistics::kMin].bytes(), .max = stored[statistics::kMax].bytes()});
  }
  const thrift::Value all = ChunkStatistics(leaf, parts);
  if (!is_bounded || all.Find(statistics::kMin) == nullptr) return summary;
  const ArrayPtr bounds = DecodeBounds(leaf, std::array{all.Find(statistics::kMin), all.Find(statistics::kMax)});
  summary.min = Unwrap(bounds->GetScalar(0));
  summary.max = Unwrap(bounds->GetScalar(1));
  return summary;
}

std::vector<PageBounds> ReadPageBounds(const File& file, const RowGroup& group, int leaf) {
  if (!HasUsableBounds(*file.layout(), leaf)) return {};
  const auto index = ReadPageIndex(file, group.chunks[leaf], chunk::kColumnIndexAt, chunk::kColumnIndexBytes);
  const std::vector<PagePlace> locations = ReadPagePlaces(file, group, leaf);
  if (!index || locations.empty()) return {};

  const auto list = [&](int16_t field) -> const std::vector<thrift::Value>& {
    const std::vector<thrift::Value>& items = (*index)[field].items();
    if (items.size() != locations.size()) Fail(ErrorKind::kCorrupt, "a column index does not match its offset index");
    return items;
  };
  std::vector<PageBounds> pages(locations.size());
  std::vector<const thrift::Value*> bounds;
  for (size_t i = 0; i < pages.size(); ++i) {
    PageBounds& page = pages[i];
    page.first_row = locations[i].first_row;
    page.end_row = page.first_row + locations[i].rows;
    const int64_t nulls = index->Find(column_index::kNulls) != nullptr ? list(column_index::kNulls)[i].number() : -1;
    // Some writers mark as null every page that they have no bounds for, so the count has to agree.
    const bool has_bounds = list(column_index::kAllNull)[i].number() == 0;
    page.statistics = {.may_hold_null = nulls != 0 || !has_bounds,
                       .may_hold_value = has_bounds || nulls != locations[i].rows};
    for (const int16_t field : {column_index::kMins, column_index::kMaxes}) {
      bounds.push_back(has_bounds ? &list(field)[i] : nullptr);
    }
  }
  const ArrayPtr decoded = DecodeBounds(file.layout()->leaves()[leaf], bounds);
  for (int64_t i = 0; i < std::ssize(pages); ++i) SetBounds(*decoded, i, pages[i].statistics);
  return pages;
}

}  // namespace lakedex::pq
