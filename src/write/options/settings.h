#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/parquet/chunk_builder.h"
#include "lakedex/options.h"

namespace lakedex {

enum class Operation : uint8_t {
  kUpsert,
  kInsert,
  kBulkInsert,
  kDelete,
  kInsertOverwrite,
  kInsertOverwriteTable,
  kDeletePartition
};

/// As the options spell it.
std::string_view Name(Operation operation);

struct FileSettings {
  int64_t max_bytes = 120 << 20;
  int64_t small_bytes = 100 << 20;       ///< A smaller file takes new rows.
  std::optional<int64_t> rows_per_file;  ///< For new files, in place of `max_bytes`.
  std::optional<double> bloom_error_rate;
  bool splice = true;
  pq::WriterOptions parquet;
};

enum class CleanPolicy : uint8_t { kCommits, kFileVersions, kHours };

std::string_view Name(CleanPolicy policy);

struct ServiceSettings {
  bool dry_run = false;
  bool clean = true;
  CleanPolicy clean_policy = CleanPolicy::kCommits;
  int64_t retained = 10;  ///< Commits, file versions or hours.
  bool archive = true;
  int64_t min_active_commits = 20;  ///< Archiving leaves so many, once there are more than the maximum.
  int64_t max_active_commits = 30;
  int64_t archived_commits = 500;        ///< The archive keeps about so many whole; all, if this is negative.
  std::optional<int64_t> compact_every;  ///< So many commits; never, if absent.
  std::optional<int64_t> cluster_every;
};

/// The options of a write or a service, checked and typed. Defaults are Hudi's.
struct WriteSettings {
  explicit WriteSettings(const WriteOptions& given);

  Options options;  ///< See ReviewOptions().
  std::vector<std::string> warnings;

  Operation operation = Operation::kUpsert;
  bool combines = true;            ///< Whether one row for each key of the batch is written.
  bool skips_stored_keys = false;  ///< An insert leaves out the keys that the table holds.
  /// Merge-on-read: if the files to change are no larger than this, their rows are read to count outcomes exactly.
  int64_t check_stored_bytes = 4 << 20;
  FileSettings files;
  ServiceSettings services;
};

}  // namespace lakedex
