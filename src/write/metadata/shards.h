#pragma once

#include <string>
#include <vector>

#include "write/commit/key_changes.h"
#include "write/metadata/record_files.h"

namespace lakedex::metadata {

/// A shard of the record index that may get a file. One without a slice is new, and gets one even for no keys.
struct Shard {
  Target target;
  std::string log_path;
  std::string scope;
  int64_t number = 0;  ///< Among the `count` of its scope.
  int64_t count = 1;
};

struct ShardRules {
  bool is_partitioned = false;
  std::string instant;  ///< Of the data table's commit. If empty, this is a new index, and its keys go to base files.
  bool takes_doubled_keys = false;
};

/// `shards` are all those of each scope that the keys touch, in order.
std::vector<hudi::WriteStat> WriteShards(const hudi::Snapshot& table, const Options& options, KeyChanges keys,
                                         const std::vector<Shard>& shards, const ShardRules& rules);

void AddShardJobs(Jobs& jobs);

}  // namespace lakedex::metadata
