#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/metadata_writer/index_edit.h"
#include "table/hudi/options/metadata_settings.h"
#include "table/hudi/timeline/commit_metadata.h"

/// Keeps true the indexes by which Spark skips files: statistics, bloom filters, and secondary and expression indexes.
namespace lakedex::hudi::metadata {

/// What has happened to the table's files. All paths are within the table.
struct FileEvents {
  /// `table` does not have the commit yet.
  static FileEvents OfCommit(const Snapshot& table, const std::string& instant, const CommitMetadata& commit);
  /// As if one commit had written all that the table has.
  static FileEvents OfWholeTable(const Snapshot& table);

  SchemaPtr schema;  ///< With the meta columns.
  std::string instant;
  std::vector<std::string> written;
  std::vector<std::string> deleted;
  std::map<std::string, std::vector<std::string>> live;  ///< For each partition that changes, its newest files.
  std::vector<FileSlice> entering;                       ///< All their rows are new to the table.
  std::vector<FileSlice> leaving;
  std::span<const FileChange> stats;  ///< Their details have the other rows that come and go.
};

/// Fills an edit for each of the settings' indexes, by name. `stored` has what they hold so far, and is null if they
/// are new.
void EditIndexes(const Snapshot& table, const MetadataSettings& settings, const MetadataTable* stored,
                 const FileEvents& events, std::map<std::string, IndexEdit>& edits);

}  // namespace lakedex::hudi::metadata
