#pragma once

#include <span>
#include <vector>

#include "base/key_table.h"
#include "format/parquet/file.h"
#include "lakedex/commit.h"
#include "lakedex/source.h"
#include "lakedex/write_index.h"

namespace lakedex {

/// Record keys to look for, each with the row that asks for it.
class WantedKeys {
 public:
  WantedKeys() = default;
  /// The keys of `rows`. Of several rows with one key, the first asks for it.
  WantedKeys(std::span<const std::string_view> keys, std::span<const int64_t> rows);

  const std::vector<std::string_view>& keys() const { return table_.keys(); }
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

/// The one search for keys: those of `wanted` that `visit_keys` shows to its visitor. If a key is only in a log, the
/// result has each row once, and no positions.
KeyMatches MatchKeys(const WantedKeys& wanted, const std::function<void(const KeyVisitor&)>& visit_keys);

/// Finds every copy of the batch's keys in the data files: of the whole table if `is_global`, or else of each key's
/// partition. With `prunes`, the footers of base files are asked first.
Locations SearchFiles(const TableView& table, const KeyBatch& batch, bool is_global, bool prunes);

/// The same for the keys of `rows`, in these slices.
Locations SearchSlices(const TableView& table, const std::vector<FileSlice>& slices, const KeyBatch& batch,
                       std::span<const int64_t> rows, bool prunes);

/// Every combination of the values to which a filter confines these columns; null unless those are few.
TablePtr ListedCombinations(const arrow::Schema& schema, std::span<const std::string> names, const SplitFilter& filter);

/// The rows of all partitions of a batch.
std::vector<int64_t> ListedRows(const KeyBatch& batch);

void AddLookup(const LookupStats& part, LookupStats& total);

}  // namespace lakedex
