#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>
#include "base/columns.h"
#include "base/conform.h"
#include "base/errors.h"
#include "format/text/input_rows.h"
#include "lakedex/error.h"
#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "source/file_slices.h"
#include "source/merge_rules.h"
#include "source/ordering.h"
#include "storage/storage.h"
#include "write/core/batch.h"
#include "write/core/file_change.h"
#include "write/core/group_changes.h"
#include "write/core/settings.h"
#include "write/core/txn.h"
#include "write/ledger/ledger.h"

/// What the engine asks of a table format in order to plan a write and to run its tasks.
namespace lakedex {

/// The names are those of columns, or of fields in structs, as in "address.city".
struct TableShape {
  SchemaPtr schema;              ///< Without meta columns; null if the table has never had one.
  std::vector<std::string> key;  ///< None if keys are generated.
  std::vector<std::string> partition;
  std::vector<std::string> precombine;
  std::string key_column;              ///< A meta column that holds each stored row's key, if there is one.
  bool logs_changes = false;           ///< Merge-on-read: a file's changes go beside it.
  std::vector<std::string> may_widen;  ///< The columns whose types were guessed, if this write may widen them.
  /// Merge-on-read by deletion vectors: the old row of an update is marked as deleted, and the new one goes elsewhere.
  bool marks_deletes = false;
  /// The group writers take steering::kOriginFile, and so a row can move without all of its values.
  bool takes_origins = false;
  bool needs_origins = false;                 ///< They must know of every move, for a change feed or for row ids.
  std::vector<std::string> defaulted;         ///< The columns with a default that lakedex cannot compute.
  std::map<std::string, ScalarPtr> defaults;  ///< The others, each with its value in a new row that leaves it out.
  std::vector<DeleteMarker> delete_markers;   ///< Beside kDeleteMark.
  std::vector<std::string> in_folders;        ///< Only folders hold these. As text, they take dates and integers too.
  GapRule gaps;
  bool needs_stored_rows = false;  ///< No row may be logged without a look at the one that it replaces.
  /// Another engine wrote the table, and nothing says yet whether it keeps a key unique across partitions.
  bool doubts_key_scope = false;
};

/// Throws if a new row that leaves the column out should get another value than null.
inline void CheckMayOmit(const TableShape& shape, const std::string& column) {
  if (std::ranges::count(shape.defaulted, column) == 0) return;
  Fail(ErrorKind::kUnsupported,
       "the column '{}' has a default, which lakedex does not fill in. Give it in every new row.", column);
}

/// The key, partition and precombine fields.
inline std::vector<std::string> IdentifiersOf(const TableShape& shape) {
  std::vector<std::string> fields = shape.key;
  for (const auto* more : {&shape.partition, &shape.precombine})
    fields.insert(fields.end(), more->begin(), more->end());
  return fields;
}

struct TableSchema {
  SchemaPtr arrow;
  std::string text;  ///< As the format records it.
};

/// How the rows of one write go into the table. The functions throw for a row that they cannot take, naming it.
class RowFormat {
 public:
  virtual ~RowFormat() = default;

  virtual bool CanIdentifyBy(const arrow::DataType& type) const = 0;
  /// The rows with the values that readers will see, where the format cannot keep some as they are.
  virtual TablePtr AsReadBack(TablePtr rows) const { return rows; }
  /// Throws for a row whose meaning depends on something that the table does not record.
  virtual void CheckMeaning(const arrow::Table& /*rows*/) const {}
  /// A string column. If the table has no key fields, the keys are new ones.
  virtual ColumnPtr Keys(const arrow::Table& rows) const = 0;
  /// The same for rows that the table holds, which another engine may have stored with no valid key.
  virtual ColumnPtr StoredKeys(const arrow::Table& rows) const { return Keys(rows); }
  /// The rows, ascending, under each partition.
  virtual std::vector<PartitionRows> Partition(const arrow::Table& rows) const = 0;
  /// Throws for a partition that the table cannot have beside the others.
  virtual void CheckPartitions(const std::vector<PartitionRows>& partitions) const = 0;
  /// One row of values for each partition field, if `partitions_keep_values`.
  virtual std::vector<ColumnPtr> PartitionValues(const std::string& partition) const = 0;

  TableSchema schema;                  ///< With the write's new columns and wider types.
  std::vector<std::string> ordering;   ///< The fields that decide between a row and a stored one.
  std::vector<std::string> combining;  ///< The fields that decide between two rows of the batch.
  std::string key_as_column;           ///< A column whose values are the keys as they are, if there is one.
  bool partitions_keep_values = true;  ///< False if many values share a partition, as times do.
};

/// What a file slice holds under the key of one row of the batch.
struct StoredRow {
  int64_t row = 0;  ///< Of the batch.
  int64_t position = 0;
  bool is_live = true;    ///< False if a log has deleted it. If the base file has it, its key must return there.
  bool bars_key = false;  ///< Its delete would hide any row that is logged after it.
};

struct StoredRows {
  std::vector<StoredRow> rows;   ///< By position. A key that is stored twice is here twice.
  Ordering ordering;             ///< For each of `rows`.
  bool needs_base_file = false;  ///< A log could not tell these rows apart.
};

/// Stores the changes to a file group: by a splice, in a log, or otherwise. It runs in tasks, and is thread-safe.
class GroupWriter {
 public:
  virtual ~GroupWriter() = default;

  /// In a column that the batch lacks, an updated row keeps its value and an inserted one is as PadRows() makes it.
  virtual FileChange Write(const GroupChanges& changes, const Batch& batch) const = 0;
  /// The size of a file of these rows.
  virtual int64_t EncodedBytes(const Batch& batch, std::span<const int64_t> rows) const = 0;
};

/// One version of a table, as a write sees it. Thread-safe.
class WritableSnapshot : public virtual TableView {
 public:
  virtual const std::shared_ptr<Storage>& folder() const = 0;
  virtual const WriteSettings& settings() const = 0;
  virtual const TableShape& shape() const = 0;

  /// Throws, naming the column, if the table cannot take these rows. The schema may depend on all their values, so a
  /// worker is given the one that the driver has `settled`.
  virtual std::unique_ptr<const RowFormat> Accept(const InputRows& rows, bool is_global,
                                                  const std::optional<TableSchema>& settled) const = 0;
  /// For the files of the commit `instant`.
  virtual std::unique_ptr<const GroupWriter> NewWriter(const TableSchema& schema, const std::string& instant) const = 0;

  /// Finds the keys of `located.rows`, at `located.positions` if those are given, with their values of `ordering`.
  virtual StoredRows ReadStored(const FileSlice& slice, const KeyBatch& batch, const GroupRows& located,
                                std::span<const std::string> ordering) const = 0;
  /// The live rows at ascending positions.
  virtual TablePtr ReadRows(const FileSlice& slice, std::span<const int64_t> positions,
                            const SchemaPtr& columns) const = 0;
  /// The key of each live row.
  virtual ColumnPtr ReadKeys(const FileSlice& slice) const = 0;
  /// Whether a log may have deleted a row. If none has, a logged row wins or loses by its ordering alone.
  virtual bool MayHaveLoggedDeletes(const FileSlice& slice) const = 0;

  /// Whether no key is stored twice in the table, or else in any partition; absent if the history does not tell.
  virtual std::optional<bool> HasDistinctKeys(bool in_table) const = 0;
  /// With TableShape::doubts_key_scope, before a write leaves `key` in both partitions. Throws unless the table shows
  /// that keys may repeat so.
  virtual void CheckKeyMayRepeat(std::string_view /*key*/, const std::string& /*partition*/,
                                 const std::string& /*other*/) const {}

  /// Whether a commit needs the keys that come and go, for an index among the table's own metadata.
  virtual bool CommitTakesKeys() const = 0;
  /// How many shards, by ShardOf(), a global index there has. A spilled write takes their keys together.
  virtual uint32_t KeyShards() const = 0;

  /// The file groups that a pending service has, which take no new rows.
  virtual GroupSet BusyGroups() const = 0;
  virtual std::string NewGroupId() const = 0;
  virtual const Ledger& ledger() const = 0;
  /// The farthest that the table holds for the app.
  virtual std::optional<Txn> StoredTxn(const std::string& app) const = 0;

  /// What WritableSource::Reopen() needs on a worker. Its member "format" names the source.
  virtual nlohmann::json Describe() const = 0;
  /// A folder for the files that workers hand each other. The next writer removes it once the claim has died.
  virtual std::pair<std::string, std::unique_ptr<StorageLock>> ClaimScratch() const = 0;
};

/// Planning has found that it rests on something outdated. The table is opened anew, and the change planned again.
class PlanAgain : public Error {
 public:
  explicit PlanAgain(const std::string& cause) : Error(ErrorKind::kConflict, cause) {}
};

/// A scan under the lock has seen another version than the write: a writer who takes no lock came between them.
class OvertakenScan : public PlanAgain {
 public:
  explicit OvertakenScan(const TableView& table)
      : PlanAgain("another program has changed " + table.location() + " without its lock") {}
};

/// What to tell a user whose index disagrees with the data.
inline constexpr const char* kMendAdvice = "Run `lakedex check --mend-indexes`.";

}  // namespace lakedex
