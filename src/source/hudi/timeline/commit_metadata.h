#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace lakedex::hudi {

/// What a commit wrote to one file.
struct WriteStat {
  std::string partition;
  std::string file_id;
  std::string path;
  std::string previous_instant;  ///< Of the slice that it changes; empty for a new file group.
  int64_t rows = 0;              ///< All of the file's, copied ones too.
  int64_t inserted = 0;
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t size_bytes = 0;
};

/// The content of a completed commit, deltacommit or replacecommit.
struct CommitMetadata {
  static CommitMetadata Parse(std::string_view file);
  /// The two encodings. Timeline::Serialize() knows which of them a table takes.
  std::string ToJson(bool replaces) const;
  std::string ToAvro(bool replaces) const;

  std::string operation;  ///< UPSERT, BULK_INSERT, COMPACT...
  std::string schema;     ///< Avro JSON without the meta columns; may be empty.
  std::vector<WriteStat> stats;
  std::map<std::string, std::vector<std::string>> replaced;  ///< File ids by partition, in a replacecommit.
  std::map<std::string, std::string> extra;  ///< The rest of Hudi's extraMetadata, such as a stream's checkpoint.
};

}  // namespace lakedex::hudi
