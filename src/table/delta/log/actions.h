#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "format/avro/schema.h"
#include "lakedex/options.h"

namespace lakedex::delta {

/// Where the positions of a file's deleted rows are.
struct DeletionVector {
  bool exists() const { return !storage.empty(); }
  /// With the file's path, it identifies a logical file.
  std::string Id() const { return storage + text + (offset ? "@" + std::to_string(*offset) : ""); }

  std::string storage;  ///< "i" if `text` is the vector itself, "p" if it is a path, and "u" if it ends in a UUID.
  std::string text;
  std::optional<int64_t> offset;
  int64_t size_bytes = 0;
  int64_t cardinality = 0;
};

/// An add, a remove or a change file.
struct FileAction {
  std::string path;  ///< A URI.
  DeletionVector vector;
  int64_t size_bytes = 0;
  int64_t modified_millis = 0;                                 ///< For a remove, when that happened.
  std::vector<std::pair<std::string, std::string>> partition;  ///< By physical name. Null is empty, as is the reverse.
  std::string statistics;                                      ///< JSON; may be empty.
  bool changes_data = true;
  std::optional<int64_t> base_row_id;
  std::optional<int64_t> row_version;
  Json tags;
  Json clustering_provider;
};

/// One file of the log. An action that the file lacks is null.
struct Actions {
  std::vector<FileAction> added;
  std::vector<FileAction> removed;
  std::vector<FileAction> change_files;  ///< Only written.
  std::vector<std::string> sidecars;
  std::vector<Json> txns;
  std::vector<Json> domains;
  Json protocol;
  Json metadata;
  Json commit_info;
};

/// A commit, or a checkpoint in JSON.
Actions ReadJsonActions(const std::string& location, const Options& options);
/// The reverse.
std::string ToJsonLines(const Actions& actions);

Json AddAsJson(const FileAction& add);
Json RemoveAsJson(const FileAction& remove);
DeletionVector ParseVector(const Json& descriptor);

/// The location that a URI in the log stands for, if relative then under `folder`.
std::string ResolveUri(const std::string& folder, const std::string& uri);
/// The URI of a path within the table.
std::string ToUri(std::string_view path);

}  // namespace lakedex::delta
