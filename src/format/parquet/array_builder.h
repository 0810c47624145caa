#pragma once

#include <arrow/buffer_builder.h>

#include <cstdint>
#include <span>

#include "format/parquet/leaf_rows.h"

namespace lakedex::pq {

/// Gathers the stored values of a leaf that is outside any list into an array of the leaf's Arrow type.
class ArrayBuilder {
 public:
  static constexpr int32_t kNull = -1;

  /// It takes at most `capacity` values.
  ArrayBuilder(const Leaf& leaf, int64_t capacity);
  static ArrayPtr Of(const Leaf& leaf, const Values& values);

  int64_t length() const { return length_; }
  int64_t size_bytes() const { return data_.length(); }

  void Append(const Values& values, int64_t begin, int64_t end);
  /// Only with `has_nulls` may an index be kNull.
  void Gather(const Values& values, std::span<const int32_t> indices, bool has_nulls);
  ArrayPtr Finish();

 private:
  template <typename Function>
  void AppendViews(int64_t count, const Function& view_at);
  void GatherFixed(const Values& values, std::span<const int32_t> indices, bool has_nulls);
  void Advance(int64_t count, std::span<const int32_t> indices_with_nulls);

  const Leaf& leaf_;
  int64_t capacity_;
  int64_t length_ = 0;
  arrow::BufferBuilder data_;
  arrow::TypedBufferBuilder<int32_t> offsets_;
  arrow::TypedBufferBuilder<bool> validity_;  ///< Empty until the first null.
};

}  // namespace lakedex::pq
