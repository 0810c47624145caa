#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "write/core/file_change.h"

namespace lakedex::hudi {

/// The keys that a secondary index gains and loses.
struct EntryChanges {
  std::vector<std::string> added;
  std::vector<std::string> removed;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EntryChanges, added, removed)

/// What FileChange::details holds.
struct WriteDetails {
  static WriteDetails Of(const FileChange& file);
  std::string Packed() const;

  std::string change_log;  ///< The path of the base file's change log, if it has one.
  int64_t change_log_bytes = 0;
  /// For a log: the names of the files that it follows, from which Spark's reader of changes takes the old rows.
  std::string base_file;
  std::vector<std::string> earlier_logs;
  std::map<std::string, EntryChanges> entries;  ///< By index. A new group's base file has none, and is read instead.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriteDetails, change_log, change_log_bytes, base_file, earlier_logs, entries)

inline WriteDetails WriteDetails::Of(const FileChange& file) {
  return file.details.empty() ? WriteDetails() : nlohmann::json::from_cbor(file.details).get<WriteDetails>();
}

inline std::string WriteDetails::Packed() const {
  std::string bytes;
  nlohmann::json::to_cbor(*this, bytes);
  return bytes;
}

}  // namespace lakedex::hudi
