#pragma once

#include <vector>

#include "write/core/row_order.h"
#include "write/core/schema_change.h"
#include "write/files/file_snapshot.h"

/// The tasks that write a table's own rows anew.
namespace lakedex {

/// The live rows of `slice` go to `file`, which takes its place.
struct Fold {
  FileSlice slice;
  FileChange file;
};

std::vector<FileChange> RunFolds(const FileSnapshot& table, const TableSchema& schema, std::vector<Fold> folds);

/// The same while the columns change.
std::vector<FileChange> RewriteAltered(const FileSnapshot& table, const TableSchema& after, const SchemaChange& change,
                                       const std::vector<Fold>& folds);

/// Gives the files that it has written, which leaves out any that would get no rows.
std::vector<FileChange> RunJoins(const FileSnapshot& table, std::vector<ClusterTask> tasks);

void AddFileJobs(Jobs& jobs);

}  // namespace lakedex
