#pragma once

#include <span>
#include <vector>

#include "base/key_table.h"
#include "format/parquet/file.h"

namespace lakedex::hudi {

class Snapshot;

/// Record keys to look for, each with the row that asks for it.
class WantedKeys {
 public:
  WantedKeys() = default;
  /// The keys of `rows`, which must be distinct.
  WantedKeys(std::span<const std::string_view> keys, std::vector<int64_t> rows);

  const std::vector<int64_t>& rows() const { return rows_; }
  /// -1 if the key is not wanted.
  int64_t RowOf(std::string_view key) const {
    const int32_t id = table_.Find(key);
    return id == KeyTable::kAbsent ? -1 : rows_[id];
  }
  /// Calls `visit(i, row)` for each `keys[i]` that is wanted.
  template <typename Visitor>
  void Match(std::span<const std::string_view> keys, const Visitor& visit) const {
    table_.FindEach(keys, [&](size_t i, int32_t id) {
      if (id != KeyTable::kAbsent) visit(static_cast<int64_t>(i), rows_[id]);
    });
  }

 private:
  KeyTable table_;
  std::vector<int64_t> rows_;
};

/// Row `rows[i]` has the key at `positions[i]` of a base file. A key that the file holds twice is there twice.
struct KeyMatches {
  std::vector<int64_t> rows;
  std::vector<int64_t> positions;  ///< Ascending.
};

/// Reads the keys alone.
KeyMatches FindKeys(const Snapshot& table, const pq::File& base, const WantedKeys& wanted);

}  // namespace lakedex::hudi
