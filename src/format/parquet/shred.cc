#include "format/parquet/shred.h"

#include <arrow/array.h>
#include <arrow/chunked_array.h>

#include <algorithm>

namespace lakedex::pq {
namespace {

void AppendDecimals(const arrow::Decimal128Array& array, int64_t begin, int64_t end, LeafRows& out) {
  const int width = out.leaf->width;
  char* next = out.values.Extend<char>((end - begin) * width).data();
  for (int64_t i = begin; i < end; ++i, next += width) {
    const uint8_t* little_endian = array.GetValue(i);
    if (out.leaf->order == Order::kDecimal) {
      std::reverse_copy(little_endian, little_endian + width, next);
    } else {
      std::copy_n(little_endian, width, next);
    }
  }
}

/// Parquet has no integers of fewer than 32 bits.
template <typename Small>
void AppendWidened(const arrow::Array& array, int64_t begin, int64_t end, LeafRows& out) {
  std::ranges::copy(std::span(array.data()->GetValues<Small>(1) + begin, end - begin),
                    out.values.Extend<int32_t>(end - begin).begin());
}

/// The range holds no null.
void AppendValues(const arrow::Array& array, int64_t begin, int64_t end, LeafRows& out) {
  if (begin == end) return;
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      for (char& value : out.values.Extend<char>(end - begin)) {
        value = static_cast<const arrow::BooleanArray&>(array).Value(begin++) ? 1 : 0;
      }
      break;
    case arrow::Type::STRING:
    case arrow::Type::BINARY: {
      std::vector<std::string_view>& views = out.values.views();
      views.resize(views.size() + (end - begin));
      for (std::string_view& view : std::span(views).last(end - begin)) {
        view = static_cast<const arrow::BinaryArray&>(array).GetView(begin++);
      }
      break;
    }
    case arrow::Type::DECIMAL128:
      return AppendDecimals(static_cast<const arrow::Decimal128Array&>(array), begin, end, out);
    case arrow::Type::INT8:
      return AppendWidened<int8_t>(array, begin, end, out);
    case arrow::Type::INT16:
      return AppendWidened<int16_t>(array, begin, end, out);
    default: {
      const int64_t width = out.leaf->width;
      out.values.Append({array.data()->GetValues<char>(1, (array.offset() + begin) * width),
                         static_cast<size_t>((end - begin) * width)});
    }
  }
}

/// One level in the making. `index` is its place in the array being visited, or kEnded below a null or an empty list.
struct Slot {
  static constexpr int64_t kEnded = -1;
  int64_t index = 0;
  int16_t definition = 0;
  int16_t repetition = 0;
};

std::vector<Slot> ExpandLists(const std::vector<Slot>& slots, const arrow::ListArray& lists, int16_t depth) {
  std::vector<Slot> items;
  items.reserve(slots.size());
  for (const Slot& slot : slots) {
    const int64_t length = slot.index == Slot::kEnded ? 0 : lists.value_length(slot.index);
    if (length == 0) items.push_back({Slot::kEnded, slot.definition, slot.repetition});
    for (int64_t i = 0; i < length; ++i) {
      items.push_back({lists.value_offset(slot.index) + i, static_cast<int16_t>(slot.definition + 1),
                       i == 0 ? slot.repetition : depth});
    }
  }
  return items;
}

/// Walks the leaf's path a step at a time, over all rows at once.
void AppendLevels(ArrayPtr array, LeafRows& out) {
  const Leaf& leaf = *out.leaf;
  std::vector<Slot> slots(array->length());
  for (int64_t i = 0; i < array->length(); ++i) slots[i].index = i;
  int16_t depth = 0;
  for (size_t step = 0; step < leaf.path.size(); ++step) {
    if (leaf.path[step]->nullable()) {
      for (Slot& slot : slots) {
        if (slot.index != Slot::kEnded && array->IsNull(slot.index)) slot.index = Slot::kEnded;
        if (slot.index != Slot::kEnded) ++slot.definition;
      }
    }
    if (array->type_id() == arrow::Type::STRUCT) {
      array = ArrayPtr(static_cast<const arrow::StructArray&>(*array).field(leaf.route[step]));
    } else if (arrow::is_list_like(array->type_id())) {
      slots = ExpandLists(slots, static_cast<const arrow::ListArray&>(*array), ++depth);
      array = ArrayPtr(static_cast<const arrow::ListArray&>(*array).values());
    }
  }

  out.definition.resize(out.end().level, leaf.max_definition);
  int64_t run_begin = 0;
  int64_t run_end = 0;
  for (const Slot& slot : slots) {
    out.definition.push_back(slot.definition);
    if (leaf.max_repetition > 0) out.repetition.push_back(slot.repetition);
    if (slot.index == Slot::kEnded) continue;
    if (slot.index != run_end) AppendValues(*array, std::exchange(run_begin, slot.index), run_end, out);
    run_end = slot.index + 1;
  }
  AppendValues(*array, run_begin, run_end, out);
}

}  // namespace

LeafRows Shred(const Leaf& leaf, const ColumnPtr& column) {
  LeafRows out(leaf);
  out.rows = column->length();
  out.owners.push_back(column);
  if (const auto constant = ConstantOf(*column)) {
    out.values.views().assign(out.rows, *constant);
    return out;
  }
  out.values.Reserve(out.rows);
  for (const ArrayPtr& chunk : column->chunks()) {
    if (leaf.path.size() == 1 && column->null_count() == 0) {
      AppendValues(*chunk, 0, chunk->length(), out);
    } else {
      AppendLevels(chunk, out);
    }
  }
  return out;
}

}  // namespace lakedex::pq
