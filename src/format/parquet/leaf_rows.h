#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "format/parquet/layout.h"

namespace lakedex::pq {

/// Non-null values of one leaf in their stored form. Fixed-width ones are held; the others are views.
class Values {
 public:
  explicit Values(int width) : width_(width) {}

  int width() const { return width_; }
  int64_t size() const { return width_ == 0 ? std::ssize(views_) : std::ssize(fixed_) / width_; }
  std::string_view operator[](int64_t i) const {
    return width_ == 0 ? views_[i] : std::string_view(fixed_.data() + i * width_, width_);
  }
  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(fixed_.data()), fixed_.size() / sizeof(T)};
  }
  std::vector<std::string_view>& views() { return views_; }
  const std::vector<std::string_view>& views() const { return views_; }

  void Reserve(int64_t count) { width_ == 0 ? views_.reserve(count) : fixed_.reserve(count * width_); }
  /// One value; or, if their width is fixed, any number back to back.
  void Append(std::string_view bytes) {
    if (width_ == 0) return views_.push_back(bytes);
    fixed_.insert(fixed_.end(), bytes.begin(), bytes.end());
  }
  void Append(const Values& other, int64_t begin, int64_t end);
  /// Adds `count` fixed-width values for the caller to fill.
  template <typename T>
  std::span<T> Extend(int64_t count) {
    fixed_.resize(fixed_.size() + count * sizeof(T));
    return {reinterpret_cast<T*>(fixed_.data() + fixed_.size()) - count, static_cast<size_t>(count)};
  }

  /// The size of a range in the plain encoding, counting a byte for a boolean.
  int64_t PlainBytes(int64_t begin, int64_t end) const;

 private:
  int width_;
  std::vector<char> fixed_;
  std::vector<std::string_view> views_;
};

/// The boundary before a row of LeafRows.
struct Mark {
  int64_t row = 0;
  int64_t level = 0;
  int64_t value = 0;
};

/// Whole rows of one leaf, as Parquet sees them: levels that say where the nulls and list items are, and the values.
struct LeafRows {
  LeafRows(const Leaf& leaf, int width) : leaf(&leaf), values(width) {}
  explicit LeafRows(const Leaf& leaf) : LeafRows(leaf, leaf.width) {}

  Mark end() const { return {rows, definition.empty() ? values.size() : std::ssize(definition), values.size()}; }
  Mark Skip(Mark from, int64_t count) const;
  int16_t DefinitionAt(int64_t level) const { return definition.empty() ? leaf->max_definition : definition[level]; }

  /// Views keep pointing into `other`'s memory; see KeepAlive().
  void Append(const LeafRows& other, Mark from, Mark to);
  void KeepAlive(const LeafRows& other) { owners.insert(owners.end(), other.owners.begin(), other.owners.end()); }

  const Leaf* leaf;
  int64_t rows = 0;
  std::vector<int16_t> definition;  ///< Empty if the leaf is outside any list and no row is null.
  std::vector<int16_t> repetition;  ///< Empty if the leaf is outside any list.
  Values values;
  std::vector<std::shared_ptr<const void>> owners;  ///< Of the memory that `values` views.
};

}  // namespace lakedex::pq
