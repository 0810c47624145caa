#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "format/parquet/chunk_builder.h"
#include "lakedex/options.h"
#include "write/core/settings.h"

namespace lakedex::hudi {

enum class CleanPolicy : uint8_t { kCommits, kFileVersions, kHours };

std::string_view Name(CleanPolicy policy);
/// The option that says how much the policy retains.
const char* CountOptionOf(CleanPolicy policy);

struct ServiceSettings {
  bool dry_run = false;
  bool knows_retention = true;  ///< If not, nothing is cleaned or archived.
  bool clean = true;
  CleanPolicy clean_policy = CleanPolicy::kCommits;
  int64_t retained = 10;  ///< Commits, file versions or hours.
  bool archive = true;
  int64_t min_active_commits = 20;  ///< Archiving leaves so many, once there are more than the maximum.
  int64_t max_active_commits = 30;
  int64_t archived_commits = 500;  ///< The archive keeps about so many whole; all, if this is negative.
  /// Compaction also waits until the logs are this share of the base files, for at most ten times as many commits.
  double compact_log_share = 0;
  std::optional<int64_t> compact_every;  ///< So many commits; never, if absent.
  std::optional<int64_t> cluster_every;
};

class StoredOptions;

/// The options of a write or a service, checked and typed. Defaults are Hudi's.
struct Settings : WriteSettings {
  Settings(const WriteOptions& given, const Resources& resources);

  /// Takes in the options that the table has stored.
  void Adopt(const StoredOptions& stored);

  int64_t unlock_bytes = 32 << 20;  ///< A write that is this large lets go of the lock while its tasks run.
  ServiceSettings services;
};

}  // namespace lakedex::hudi
