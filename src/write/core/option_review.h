#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/options.h"

/// The options of a write. Those that every table format takes go by Hudi's names, where Hudi has one.
namespace lakedex {

namespace option {
inline constexpr const char* kPartitionsToDelete = "hoodie.datasource.write.partitions.to.delete";
inline constexpr const char* kKey = "hoodie.datasource.write.recordkey.field";
inline constexpr const char* kPrecombine = "hoodie.datasource.write.precombine.field";
inline constexpr const char* kPartitionBy = "hoodie.datasource.write.partitionpath.field";
inline constexpr const char* kTableType = "hoodie.datasource.write.table.type";
inline constexpr const char* kIndex = "lakedex.index";
inline constexpr const char* kServices = "hoodie.table.services.enabled";
/// The start of the name of each entry of the user's that a commit is to store.
inline constexpr const char* kCommitMetadata = "lakedex.commit.metadata.";
inline constexpr const char* kRetainedDeletes = "lakedex.deletes.retained.hours";
}  // namespace option

/// One option: its usual name, then any others that stand for it.
using OptionNames = std::vector<std::string_view>;

const std::vector<OptionNames>& SharedOptions();

struct KnownOptions {
  Options options;  ///< Those that we honour, each under its usual name.
  std::vector<std::string> warnings;
};

/// Folds the named fields, the shared options and a format's `own` into one map, and shows `other` the rest. Throws
/// for two that disagree.
KnownOptions FoldOptions(const WriteOptions& given, std::span<const OptionNames> own,
                         const std::function<void(const std::string& name, const std::string& value)>& other);

[[noreturn]] void RejectUnknownOption(const std::string& name, std::span<const OptionNames> own);

}  // namespace lakedex
