#pragma once

#include <cstdint>
#include <future>
#include <span>
#include <string>
#include <vector>

#include "base/columns.h"
#include "shuffle/scratch.h"

/// Rows on their way from one step to the next, which reads any ranges of them.
namespace lakedex {

/// What it takes to work on rows: they themselves, and so much a row for its key, its place and its fate.
int64_t WorkingBytes(int64_t bytes, int64_t rows);
int64_t WorkingBytes(const arrow::Table& rows);

BufferPtr EncodeRows(const arrow::Table& rows);
TablePtr DecodeRows(const BufferPtr& encoded);

/// Where to read some consecutive rows of a run.
struct Extent {
  std::string file;
  int64_t offset = 0;
  int64_t length = 0;
  int64_t skipped = 0;  ///< Rows in those bytes that come before the wanted ones.
  int64_t rows = 0;
};

/// A scratch file of pages. Each is an Arrow IPC stream of `page_rows`, but for the last.
struct Run {
  /// The rows of `table` that `order` names, with their `tags` as one more column, which comes first.
  static Run Write(Scratch& scratch, const arrow::Table& table, std::span<const int64_t> order, const ColumnPtr& tags);

  /// Each is small enough to be read beside others.
  std::vector<Extent> Extents(int64_t first, int64_t count) const;
  int64_t WorkingBytes(int64_t first, int64_t count) const;

  std::string file;
  int64_t rows = 0;
  int64_t page_rows = 1;
  std::vector<int64_t> page_starts = {0};  ///< And then the file's size.
};

/// Each column is one chunk, which keeps no other rows in memory.
TablePtr ReadExtent(const Scratch& scratch, const Extent& extent);
/// On all cores. There must be at least one.
TablePtr ReadExtents(const Scratch& scratch, const std::vector<Extent>& extents);

/// Has the disk fetch them while the cores do something else. `extents` must outlive the result.
std::future<void> ReadAhead(const Scratch& scratch, const std::vector<Extent>& extents);

struct RunRange {
  size_t run = 0;
  int64_t first = 0;
  int64_t count = 0;
};

/// The few reads that fetch many ranges, along with the short gaps between them.
struct Gathering {
  Gathering(std::span<const Run> runs, std::span<const RunRange> ranges);

  std::vector<Extent> extents;
  std::vector<int64_t> starts;  ///< For each range, where it is among the rows that ReadExtents() gives.
};

}  // namespace lakedex
