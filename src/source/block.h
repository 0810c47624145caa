#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "expr/evaluate.h"
#include "source/read_request.h"
#include "source/split_part.h"
#include "source/stored_fields.h"
#include "storage/storage.h"

namespace lakedex {

/// What all the blocks of one split share.
struct SplitContext {
  /// The result of a leaf on a partition column; absent for any other leaf.
  std::optional<bool> DecideByPartition(const expr::Predicate& leaf) const;
  /// Throws if the table finds its columns by field ids alone, and the file has none.
  void CheckIds(const StoredFields& stored) const;
  /// Throws if the table lists the file with another count, or deletes a position that the file lacks.
  void CheckRowCount(int64_t rows) const;

  std::shared_ptr<const ReadRequest> request;
  SplitFile file;
  std::map<int, ScalarPtr> partition;         ///< By column, of those that the request needs.
  IntervalRows wanted = IntervalRows::All();  ///< Positions. Other rows may be read too, where positions are unknown.
  std::optional<int64_t> last_deleted;
  mutable std::optional<int64_t> counted_rows;  ///< What CheckRowCount() was last given.
};

/// Where a block is, in one of Hive's row formats.
struct Placement {
  std::optional<int64_t> block_offset;  ///< Its first byte, if its rows are stored together.
  std::vector<int64_t> row_offsets;     ///< Or else the first byte of each, which is then its position.
};

/// Consecutive rows of a data file, in the table's columns: the unit of work of a scan.
/// Read() may be called for different top-level columns at once.
class Block : public expr::RowBlock {
 public:
  explicit Block(std::shared_ptr<const SplitContext> split) : split_(std::move(split)) {}

  /// Absent in a text file, whose blocks are parsed before the rows ahead of them are counted.
  virtual std::optional<int64_t> first_row() const = 0;
  /// The rows that may pass the filter, for all that is known before reading them.
  virtual IntervalRows Candidates() = 0;
  /// Announces that these rows will be tested and read, so that remote storage is asked once for all columns.
  virtual void Prefetch(std::span<const int32_t> /*rows*/) {}

  ColumnPtr Read(const expr::Column& column, std::span<const int32_t> rows) final;
  expr::Rows Select(const expr::Predicate& leaf, std::span<const int32_t> rows) final;

  Placement placement;

 protected:
  const SplitContext& split() const { return *split_; }
  const ReadRequest& request() const { return *split_->request; }
  /// The field at `path` of a whole top-level column, at `rows`.
  static ColumnPtr Pick(ColumnPtr top_level, const ColumnPath& path, std::span<const int32_t> rows);

 private:
  virtual ColumnPtr ReadStored(const expr::Column& column, std::span<const int32_t> rows) = 0;
  virtual expr::Rows SelectStored(const expr::Predicate& leaf, std::span<const int32_t> rows) {
    return SelectByReading(leaf, rows);
  }

  std::shared_ptr<const SplitContext> split_;
};

/// Loads a block; any thread may call it.
using BlockLoader = std::function<std::unique_ptr<Block>()>;
/// Gives a loader for each block of a file in turn, then null.
using BlockSequence = std::function<BlockLoader()>;

/// Rows in memory. `rows` has the columns of a data file, or with `is_adapted`, the table's names and types.
std::unique_ptr<Block> MakeTableBlock(std::shared_ptr<const SplitContext> split, const arrow::Table& rows,
                                      std::optional<int64_t> first_row, bool is_adapted);

/// Leaves out the row groups that statistics rule out.
BlockSequence OpenParquetBlocks(std::shared_ptr<const SplitContext> split, std::shared_ptr<InputFile> input);

/// For text, sequence and RC files.
bool IsHiveFormat(std::string_view format);
BlockSequence OpenHiveBlocks(const std::shared_ptr<const SplitContext>& split, std::shared_ptr<InputFile> input);

}  // namespace lakedex
