#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "table/delta/log/actions.h"
#include "table/delta/log/log.h"
#include "table/delta/log/table_schema.h"

namespace lakedex::delta {

/// What the log says of one version. It reads a checkpoint's parts when they are first needed. Thread-safe.
class TableVersion {
 public:
  TableVersion(std::string table, Options options, LogSegment segment);
  /// A table that is yet to be created, whose number is -1. It has no schema().
  TableVersion(std::string table, Options options, Json protocol, Json metadata);

  /// The version that follows by this commit.
  std::shared_ptr<const TableVersion> Next(Actions commit) const;

  const std::string& table() const { return table_; }
  const Options& options() const { return options_; }
  int64_t number() const { return segment_.version; }
  /// Of the commits that a reader must replay.
  int64_t commit_count() const { return std::ssize(commits_); }
  const Json& protocol() const { return protocol_; }
  const Json& metadata() const { return metadata_; }
  const DeltaSchema& schema() const { return *schema_; }

  /// Oldest first. They live as long as this version.
  std::vector<const FileAction*> Files() const;
  /// The removes after that time that no add has undone, as a column of RemoveType().
  ColumnPtr Tombstones(int64_t after_millis) const;
  /// By the app's id.
  std::map<std::string, Json> Txns() const;
  /// By name, without the removed ones.
  std::map<std::string, Json> Domains() const;
  /// Of this version's own commit; null if it has none.
  Json CommitInfo() const;

  /// A logical file is a path and a deletion vector.
  std::string IdOf(const FileAction& file) const { return ResolveUri(table_, file.path) + "\n" + file.vector.Id(); }

 private:
  struct Checkpoint {
    std::once_flag has_headers;
    std::vector<Actions> headers;
    std::once_flag has_files;
    std::vector<std::string> locations;  ///< Its parts, and then its sidecars.
    std::vector<Actions> files;          ///< For each of those.
  };

  const std::vector<Actions>& Headers() const;
  const Checkpoint& WithFiles() const;
  void ReadSchema();
  std::map<std::string, Json> NewestOf(std::vector<Json> Actions::* kind, const char* id) const;
  void CheckFileCount(int64_t files) const;

  std::string table_;
  Options options_;
  LogSegment segment_;
  std::vector<std::shared_ptr<const Actions>> commits_;  ///< Newest first.
  std::shared_ptr<Checkpoint> checkpoint_ = std::make_shared<Checkpoint>();
  Json protocol_;
  Json metadata_;
  std::shared_ptr<const DeltaSchema> schema_;
};

using VersionPtr = std::shared_ptr<const TableVersion>;

}  // namespace lakedex::delta
