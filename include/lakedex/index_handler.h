#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/index.h"
#include "lakedex/source.h"

namespace lakedex {

/// One step of a build, which gives one segment.
struct BuildTask {
  std::string partition;           ///< Of the index, as in "day=2026-01-02"; empty if it has none.
  std::vector<std::string> files;  ///< The locations of the data files to read.
};

/// Where a row is in its data file.
struct RowPlace {
  static constexpr int64_t kWholeBlock = -1;
  int64_t block = 0;  ///< Its block's first byte in Hive's row formats, and first row in any other.
  int64_t row = 0;    ///< Within that block.
};

/// The columns of an index table that follow the indexed ones and `_bucketname`, and say where the rows are.
class IndexTableColumns {
 public:
  virtual ~IndexTableColumns() = default;
  virtual arrow::FieldVector fields() const = 0;
  /// How many rows make a block in a file that has no blocks of its own.
  virtual int64_t block_rows() const = 0;
  /// Appends one or more rows to each of `columns`, for the ascending places of one key in one file.
  virtual void Append(std::span<const RowPlace> places, std::span<arrow::ArrayBuilder* const> columns) const = 0;
  /// Appends to `places` those that one row stands for, or more.
  virtual void Read(const arrow::ArrayVector& columns, int64_t row, std::vector<RowPlace>& places) const = 0;
};

/// A kind of secondary index. It keeps the rows themselves, in an order of its choice; or a summary of each zone of
/// consecutive rows; or, as in Hive, a table of keys and their places. lakedex stores, refreshes and merges what it
/// keeps, and applies the table's changes to it. In every table, schema and filter here, the columns are the indexed
/// ones, in order. Called from several threads.
class IndexHandler {
 public:
  /// Gives a binary value for each row.
  using SortKey = std::function<std::shared_ptr<arrow::ChunkedArray>(const arrow::Table& rows)>;
  /// Gives one part of a zone's summary. A part that no call asks for is never read.
  using Summary = std::function<std::string_view(int part)>;

  virtual ~IndexHandler() = default;

  /// Throws if it cannot build this index. Only one that keeps rows can have included columns.
  virtual void Check(const IndexDefinition& /*definition*/, const arrow::Schema& /*indexed*/) const {}

  /// Null unless it uses an index table.
  virtual const IndexTableColumns* TableColumns() const { return nullptr; }

  /// The tasks of a build, given one for each partition of the index. It may split them, and drop files, which then
  /// stay uncovered; a task's files must be of its partition.
  virtual std::vector<BuildTask> BuildTasks(std::vector<BuildTask> partitions) const { return partitions; }

  /// How many byte strings a summary has; 0 to keep none.
  virtual int SummaryParts(const arrow::Schema& /*indexed*/) const { return 0; }

  /// For rows: the order of a segment, given its first rows. Searches skip pages by their bounds, so the order decides
  /// what is quick and never what is found. Null means by the indexed columns.
  virtual SortKey Order(const arrow::Table& /*sample*/) const { return nullptr; }

  /// For summaries: that of one zone.
  virtual std::vector<std::string> Summarize(const arrow::Table& /*zone*/) const { return {}; }
  /// For summaries: a test that is false only for a zone in which no row can pass `filter`, which outlives it.
  /// Null if it can rule none out.
  virtual std::function<bool(const Summary&)> Matcher(const SplitFilter& /*filter*/) const { return nullptr; }
};

/// Makes `kind` valid in an IndexDefinition in this process. Other processes scan as if such indexes were not there.
void RegisterIndexHandler(const std::string& kind, std::shared_ptr<const IndexHandler> handler);

std::vector<std::string> IndexKinds();

}  // namespace lakedex
