#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "format/parquet/chunk_builder.h"
#include "lakedex/options.h"
#include "write/core/option_review.h"
#include "write/core/txn.h"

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

inline constexpr const char* kOperationOption = "hoodie.datasource.write.operation";
inline constexpr const char* kLogShareOption = "lakedex.compact.log.share";

/// As the options spell them, in the order of Operation.
inline constexpr std::array<std::string_view, 7> kOperationNames = {
    "upsert", "insert", "bulk_insert", "delete", "insert_overwrite", "insert_overwrite_table", "delete_partition"};

inline std::string_view Name(Operation operation) { return kOperationNames.at(static_cast<size_t>(operation)); }

/// Whether the operation retires whole file groups.
inline bool ReplacesGroups(Operation operation) { return operation >= Operation::kInsertOverwrite; }

/// Whether the operation's new rows go to base files of their own.
inline bool OpensNewGroups(Operation operation) {
  return operation == Operation::kBulkInsert || ReplacesGroups(operation);
}

/// From the options, or else from the environment.
double RetainedHoursOf(const Options& options);

struct FileSettings {
  int64_t max_bytes = 120 << 20;
  int64_t small_bytes = 100 << 20;       ///< A smaller file takes new rows.
  bool fills_untouched_files = true;     ///< If not, only a file that is written anew anyway takes new rows.
  std::optional<int64_t> rows_per_file;  ///< For new files, in place of `max_bytes`.
  std::optional<double> bloom_error_rate;
  bool splice = true;
  pq::WriterOptions parquet;
};

/// What the engine needs of a call's options, checked and typed by the table's format, and what the call may use.
struct WriteSettings {
  Options options;  ///< The same as text, for storage, workers and plug-ins.
  Resources resources;
  std::vector<std::string> warnings;
  Operation operation = Operation::kUpsert;
  std::string index;                   ///< The name of the write index.
  bool combines = true;                ///< Whether one row for each key of the batch is written.
  bool skips_stored_keys = false;      ///< An insert leaves out the keys that the table holds.
  bool is_partial = false;             ///< A column that a row leaves out keeps its stored value.
  bool fills_missing_columns = false;  ///< A column that the rows lack is null, and not a mistake.
  bool checks_text_order = true;       ///< Precombine text must not spell numbers or times that sort otherwise.
  /// Merge-on-read: if the files to change are no larger than this, their rows are read to count outcomes exactly.
  int64_t check_stored_bytes = 4 << 20;
  std::vector<std::string> partitions_to_delete;  ///< In these patterns, * stands for any text.
  std::optional<Txn> txn;
  std::map<std::string, std::string> commit_metadata;  ///< Entries of the user's for the commit to store.
  double deletes_retained_hours = 0;                   ///< How long an ordered delete outranks older changes.
  FileSettings files;
};

/// Whether the write adds its rows whatever the table holds.
inline bool IsBlindAppend(const WriteSettings& settings) {
  return (settings.operation == Operation::kInsert || settings.operation == Operation::kBulkInsert) &&
         !settings.skips_stored_keys;
}

/// Fills in all that the shared options decide. Throws for a bad value.
WriteSettings ParseSettings(KnownOptions known, const Resources& resources);

}  // namespace lakedex
