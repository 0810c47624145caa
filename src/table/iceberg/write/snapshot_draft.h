#pragma once

#include <set>
#include <string>
#include <vector>

#include "table/iceberg/write/write_snapshot.h"

namespace lakedex::iceberg {

struct NewFile {
  int64_t spec_id = 0;
  Json record;  ///< See ManifestWriter::AddNew().
};

/// What a new snapshot changes. It fits on any parent that still has the files that it names.
struct SnapshotDraft {
  int64_t id = 0;
  bool keeps_rows = false;
  bool joins_all_manifests = false;
  std::vector<NewFile> added;
  // Data files, by their paths as the manifests spell them.
  std::set<std::string, std::less<>> removed;
  std::set<std::string, std::less<>> with_new_deletes;  ///< These hold all that the file's own earlier ones did.
  Options notes;                                        ///< For the summary.
};

/// Writes the manifests and their list, adding their paths to `written` first, and gives the snapshot as the metadata
/// is to have it. `schema` has its id.
Json WriteSnapshotFiles(const WriteSnapshot& parent, const SnapshotDraft& draft, const Json& schema,
                        const Partitioning& newest, std::vector<std::string>& written);

}  // namespace lakedex::iceberg
