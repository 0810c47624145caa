#pragma once

#include <string>
#include <vector>

#include "table/iceberg/write/snapshot_draft.h"
#include "write/files/file_table.h"

/// From what the tasks of a write have done to the updates that a catalog takes.
namespace lakedex::iceberg {

/// It writes the delete files, adding their paths to `written` first.
SnapshotDraft DraftCommit(const WriteSnapshot& table, const FileCommit& commit, const FileChanges& changes,
                          std::vector<std::string>& written);

/// The metadata of a new table, once it has this schema.
Json Defined(const WriteSnapshot& blank, const TableSchema& schema);

/// The updates that put the draft on top of `parent`. It writes the manifests, adding their paths to `written` first.
Json WriteUpdates(const WriteSnapshot& parent, const FileCommit& commit, const SnapshotDraft& draft,
                  std::vector<std::string>& written);

/// The update that moves the branch of a write to a snapshot.
Json MoveBranch(const WriteSnapshot& table, const Json& snapshot_id);

/// Whether a commit that was planned on one snapshot is still right on top of what rivals have made of it. No catalog
/// checks this.
bool MayFollow(const WriteSnapshot& planned, const WriteSnapshot& rivals, const FileCommit& commit,
               const SnapshotDraft& draft);

}  // namespace lakedex::iceberg
