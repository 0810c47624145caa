#pragma once

#include <string>
#include <vector>

#include "lakedex/options.h"
#include "write/core/option_review.h"
#include "write/core/settings.h"

namespace lakedex::hudi {

/// The options that more than one file reads, by their usual names.
namespace option {
using namespace lakedex::option;
inline constexpr const char* kIndexType = "hoodie.index.type";
inline constexpr const char* kBucketEngine = "hoodie.index.bucket.engine";
inline constexpr const char* kCleanPolicy = "hoodie.clean.policy";
inline constexpr const char* kKeyZone = "lakedex.keygen.timezone";
inline constexpr const char* kConsistentTimestamps =
    "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled";
inline constexpr const char* kKeyScope = "lakedex.key.scope";
inline constexpr const char* kPayload = "hoodie.datasource.write.payload.class";
inline constexpr const char* kMergeMode = "hoodie.write.record.merge.mode";
inline constexpr const char* kMergeStrategy = "hoodie.write.record.merge.strategy.id";
inline constexpr const char* kSwitchIndex = "lakedex.index.switch";
}  // namespace option

/// Whether it is the usual name of an option that we honour.
bool IsHonoured(const std::string& name);

/// Folds the named fields and the aliases into one map. Throws for an unknown option, for one that would change
/// results and that we do not implement, and for two that disagree.
KnownOptions ReviewOptions(const WriteOptions& given);

}  // namespace lakedex::hudi
