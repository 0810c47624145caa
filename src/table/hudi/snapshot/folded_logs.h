#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "base/columns.h"
#include "source/ordering.h"
#include "table/hudi/log/block.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// The blocks of a slice's logs that this version of the table sees, in merge order.
std::vector<LogBlock> VisibleBlocks(const Snapshot& table, const FileSlice& slice);

/// The records of a slice's logs, numbered in merge order, and the one that has the last word on each key.
/// As in Hudi, the logs are folded among themselves first, and only the survivor meets the base file's row.
class FoldedLogs {
 public:
  /// Reads the keys, the ordering values and `columns`, which may include meta columns.
  FoldedLogs(const Snapshot& table, const FileSlice& slice, const arrow::FieldVector& columns = {});

  /// Ascending by position if has_positions().
  const std::vector<int64_t>& survivors() const { return survivors_; }
  /// By record.
  const std::vector<std::string_view>& keys() const { return keys_; }
  const Ordering& ordering() const { return ordering_; }

  /// Whether every record says which row of the base file it changes.
  bool has_positions() const { return positions_.size() == keys_.size(); }
  int64_t PositionOf(int64_t record) const { return positions_[record]; }

  bool IsDelete(int64_t record) const { return kinds_[record] != Kind::kRow; }
  bool IsUnconditional(int64_t record) const { return kinds_[record] == Kind::kUnconditionalDelete; }
  /// Whether the record prevails over a row of `base`.
  bool Beats(int64_t record, const Ordering& base, int64_t base_row) const {
    const bool is_final = IsUnconditional(record) || (is_version_6_ && kinds_[record] == Kind::kDelete);
    return is_final || !orders_base_ || ordering_.Replaces(record, base, base_row);
  }

  /// Whether a survivor may lack values, which the records that it beat or the base file's row then have.
  bool has_gaps() const { return !donors_.empty(); }
  /// For each of these survivors, the record that has its value in the column; negative if none has one.
  std::vector<int64_t> DonorsOf(std::span<const int64_t> records, const std::string& column) const;

  /// These survivors or their donors, none of them a delete, in some of the columns that were read.
  TablePtr Take(std::span<const int64_t> records, const SchemaPtr& columns) const;

 private:
  enum class Kind : uint8_t { kRow, kMarkedRow, kDelete, kUnconditionalDelete };
  struct Part;

  static Part ReadPart(const Snapshot& table, const FileSlice& slice, const LogBlock& block, const SchemaPtr& columns,
                       const std::vector<std::string>& ordering_fields);
  bool Supersedes(int64_t record, int64_t earlier) const;
  void Fold(bool shares_values);
  int64_t RowOf(int64_t record) const;

  bool is_version_6_;  ///< Hudi 0.15 forgets the ordering value of a delete once it has won among the logs.
  bool orders_base_;
  TablePtr rows_;              ///< A delete block's rows are null.
  std::vector<int64_t> held_;  ///< The records that `rows_` has, ascending; empty for all.
  std::vector<ColumnPtr> key_columns_;
  std::vector<std::string_view> keys_;
  std::vector<Kind> kinds_;
  std::vector<int64_t> positions_;
  Ordering ordering_;
  std::vector<int64_t> survivors_;
  GapRule gap_rule_;
  std::vector<int64_t> donors_;  ///< For each record, the next to ask for a value that it lacks, or -1. May be empty.
  /// By the first record of each block, the columns that it lacks.
  std::map<int64_t, std::set<std::string>> left_out_;
};

}  // namespace lakedex::hudi
