#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/columns.h"
#include "lakedex/file_group.h"
#include "shuffle/job.h"
#include "shuffle/pieces.h"
#include "write/core/file_change.h"
#include "write/core/task_context.h"

/// Joins the rows of some files, and sorts them, in bounded memory.
namespace lakedex {

struct RowOrder {
  bool operator==(const RowOrder&) const = default;

  /// Throws, naming the column, if such rows cannot be put in this order. `schema` may be null.
  void Check(const SchemaPtr& schema) const;

  std::vector<std::string> columns;  ///< None if rows keep their order.
  bool is_zorder = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowOrder, columns, is_zorder)

/// The rows of `slices` go to `files`, in order and in equal shares.
struct ClusterTask {
  std::vector<FileSlice> slices;
  RowOrder order;
  std::vector<FileChange> files;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClusterTask, slices, order, files)

Cost CostOfClustering(const ClusterTask& task);

/// Shows a visitor the live rows of a slice, in these columns and in their order.
using SliceReader =
    std::function<void(const FileSlice&, const SchemaPtr& columns, const std::function<void(const TablePtr&)>&)>;
/// Writes the next `count` rows as one file.
using FileStorer = std::function<void(RowCutter& rows, int64_t count, FileChange& file)>;

/// Gives the files that it has written, which leaves out any that would get no rows.
std::vector<FileChange> WriteInOrder(const ClusterTask& task, const SchemaPtr& schema, const Limits& limits,
                                     const SliceReader& read, const FileStorer& store);

}  // namespace lakedex
