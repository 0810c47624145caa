#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/key_table.h"
#include "source/hudi/snapshot.h"
#include "write/check/findings.h"

namespace lakedex::check {

struct SliceKeys {
  hudi::GroupId group() const { return {slice.partition, slice.file_id}; }
  /// The file to name in a report.
  const std::string& path() const { return slice.base ? slice.base->path : slice.logs.at(0).path; }

  FileSlice slice;
  ColumnPtr column;
  std::vector<std::string_view> keys;  ///< Of its live rows.
};

/// The distinct keys of some slices, which must outlive it, and where each one is.
class StoredKeys {
 public:
  struct Copy {
    int32_t slice = 0;
    int64_t position = 0;
  };

  explicit StoredKeys(std::span<const SliceKeys> slices);

  std::span<const SliceKeys> slices() const { return slices_; }
  /// A key's id is its index here.
  const std::vector<std::string_view>& keys() const { return table_.keys(); }
  int32_t Find(std::string_view key) const { return table_.Find(key); }
  const SliceKeys& FirstHolder(int32_t id) const { return slices_[first_copies_[id].slice]; }
  /// Every copy of each key that has several.
  const std::map<int32_t, std::vector<Copy>>& doubled() const { return doubled_; }
  bool IsIn(int32_t id, const hudi::GroupId& group) const;

 private:
  std::span<const SliceKeys> slices_;
  KeyTable table_;
  std::vector<Copy> first_copies_;
  std::map<int32_t, std::vector<Copy>> doubled_;
};

}  // namespace lakedex::check
