#pragma once

#include <string>
#include <vector>

#include "lakedex/options.h"
#include "write/core/settings.h"

namespace lakedex::hudi {

/// The options that more than one file reads, by their usual names.
namespace option {
inline constexpr const char* kPartitionsToDelete = "hoodie.datasource.write.partitions.to.delete";
inline constexpr const char* kKey = "hoodie.datasource.write.recordkey.field";
inline constexpr const char* kPrecombine = "hoodie.datasource.write.precombine.field";
inline constexpr const char* kPartitionBy = "hoodie.datasource.write.partitionpath.field";
inline constexpr const char* kTableType = "hoodie.datasource.write.table.type";
inline constexpr const char* kIndexType = "hoodie.index.type";
inline constexpr const char* kBucketEngine = "hoodie.index.bucket.engine";
inline constexpr const char* kCleanPolicy = "hoodie.clean.policy";
inline constexpr const char* kKeyZone = "lakedex.keygen.timezone";
inline constexpr const char* kConsistentTimestamps =
    "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled";
inline constexpr const char* kIndex = "lakedex.index";
inline constexpr const char* kSwitchIndex = "lakedex.index.switch";
}  // namespace option

/// Whether it is the usual name of an option that we honour.
bool IsHonoured(const std::string& name);

struct KnownOptions {
  Options options;  ///< Those that we honour, each under its usual name.
  std::vector<std::string> warnings;
};

/// Folds the named fields and the aliases into one map. Throws for an unknown option, for one that would change
/// results and that we do not implement, and for two that disagree.
KnownOptions ReviewOptions(const WriteOptions& given);

}  // namespace lakedex::hudi
