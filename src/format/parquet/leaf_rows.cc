#include "format/parquet/leaf_rows.h"

#include <algorithm>

namespace lakedex::pq {

void Values::Append(const Values& other, int64_t begin, int64_t end) {
  if (width_ == 0) {
    views_.insert(views_.end(), other.views_.begin() + begin, other.views_.begin() + end);
  } else {
    fixed_.insert(fixed_.end(), other.fixed_.begin() + begin * width_, other.fixed_.begin() + end * width_);
  }
}

int64_t Values::PlainBytes(int64_t begin, int64_t end) const {
  if (width_ != 0) return (end - begin) * width_;
  size_t bytes = (end - begin) * sizeof(uint32_t);
  for (int64_t i = begin; i < end; ++i) bytes += views_[i].size();
  return static_cast<int64_t>(bytes);
}

Mark LeafRows::Skip(Mark from, int64_t count) const {
  Mark to = {.row = from.row + count, .level = from.level + count, .value = from.value + count};
  if (definition.empty()) return to;
  if (!repetition.empty()) {
    to.level = from.level;
    for (int64_t row = 0; row < count; ++row) {
      ++to.level;
      while (to.level < std::ssize(repetition) && repetition[to.level] != 0) ++to.level;
    }
  }
  to.value =
      from.value + std::count(definition.begin() + from.level, definition.begin() + to.level, leaf->max_definition);
  return to;
}

void LeafRows::Append(const LeafRows& other, Mark from, Mark to) {
  if (!other.definition.empty()) {
    definition.resize(end().level, leaf->max_definition);
    definition.insert(definition.end(), other.definition.begin() + from.level, other.definition.begin() + to.level);
  } else if (!definition.empty()) {
    definition.insert(definition.end(), to.level - from.level, leaf->max_definition);
  }
  if (!other.repetition.empty()) {
    repetition.insert(repetition.end(), other.repetition.begin() + from.level, other.repetition.begin() + to.level);
  }
  values.Append(other.values, from.value, to.value);
  rows += to.row - from.row;
}

}  // namespace lakedex::pq
