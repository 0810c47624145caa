#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "table/hudi/metadata/index_function.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// What a write's options ask of the metadata table.
struct MetadataSettings {
  /// Throws if they contradict each other or the table, or would drop a user's index without saying so.
  MetadataSettings(const Snapshot& table, const Options& options);

  /// For a new record index, or a new partition of a partitioned one.
  int64_t ShardsFor(int64_t keys) const;

  /// For one of `indexes` that is on an expression, in a table with these columns.
  std::optional<IndexFunction> FunctionOf(const IndexDefinition& index, const Snapshot& table,
                                          const arrow::Schema& schema) const;
  /// Throws if one of `indexes` would be wrong once the table has this schema.
  void CheckKeepsIndexes(const Snapshot& table, const arrow::Schema& after) const;

  std::vector<IndexDefinition> indexes;  ///< Those of Spark that stay.
  std::set<std::string> kept;            ///< The listed partitions that stay. Without `files`, the metadata table goes.
  std::string record_index;              ///< The form that the table is to have, as in RecordIndexName().
  bool builds = false;                   ///< Whether that form is still to be built, along with a new metadata table.
  bool takes_doubled_keys = false;       ///< For an index that is built again: it knew one place of each, too.
  std::optional<int64_t> compact_every;

 private:
  /// Why we cannot keep the index true; empty if we can.
  std::string FaultOf(const IndexDefinition& index, const Snapshot& table) const;
  void ChooseRecordIndex(const Snapshot& table, const Options& options);

  std::optional<TimeZone> session_zone_;
  int64_t min_shards_ = 1;
  int64_t max_shards_ = 1;
};

}  // namespace lakedex::hudi
