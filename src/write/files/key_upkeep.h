#pragma once

#include <vector>

#include "shuffle/job.h"
#include "write/files/file_snapshot.h"

namespace lakedex {

/// Builds segments for the files that none covers, merges the small ones, and deletes those that serve no live file.
/// Nothing is synced: a segment that a crash has damaged is found out by its checksums, and is built again.
void KeepKeyIndex(const FileSnapshot& table);

/// The paths of the segments whose entries are not those that the table's files give now.
std::vector<std::string> FindWrongSegments(const FileSnapshot& table);

void AddKeyIndexJobs(Jobs& jobs);

}  // namespace lakedex
