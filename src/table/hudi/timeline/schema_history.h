#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/columns.h"
#include "lakedex/source.h"
#include "table/hudi/timeline/timeline.h"

namespace lakedex::hudi {

/// Every schema of a table that Spark alters with hoodie.schema.on.read.enable. Each field has an id, which outlasts a
/// rename. A file has the names that were in force at its instant.
class SchemaHistory {
 public:
  /// Absent if the table has none.
  static std::optional<SchemaHistory> Load(const Storage& table, const Timeline& timeline);

  /// Whether a name in a file of the instant `written` may mean another field at `now`.
  bool Renames(std::string_view written, std::string_view now) const;
  /// Gives `mappings`, which go by the names of `now`, those of `written`.
  void Translate(std::string_view written, std::string_view now, const arrow::FieldVector& fields,
                 std::vector<FieldMapping>& mappings) const;

  /// Each commit stores the history anew, since Hudi looks for it among the active ones. The schemas have the meta
  /// columns. Gives the value for kLatestSchemaEntry.
  std::string Store(Storage& table, const Timeline& timeline, const std::string& instant, const arrow::Schema& before,
                    const arrow::Schema& after) const;

 private:
  const Json& At(std::string_view instant) const;

  std::string path_;
  std::map<int64_t, Json> versions_;  ///< By the instant from which each holds; never empty.
};

/// In a commit's extraMetadata.
inline constexpr const char* kLatestSchemaEntry = "latest_schema";

}  // namespace lakedex::hudi
