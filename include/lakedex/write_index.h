#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/commit.h"
#include "lakedex/file_group.h"
#include "lakedex/options.h"

namespace lakedex {

/// Gets some keys of a file slice. They are at consecutive positions of its base file, or else in its logs.
using KeyVisitor = std::function<void(std::optional<int64_t> first_position, std::span<const std::string_view> keys)>;

/// The table as a write found it. Thread-safe.
class TableView {
 public:
  virtual ~TableView() = default;

  virtual std::string location() const = 0;
  /// The newest commit; empty if there is none.
  virtual std::string version() const = 0;
  virtual std::vector<std::string> Partitions() const = 0;

  /// The newest slice of each file group; none if the partition does not exist.
  virtual std::vector<FileSlice> Slices(const std::string& partition) const = 0;
  virtual std::vector<FileSlice> SlicesOf(const std::vector<std::string>& partitions) const = 0;
  std::vector<FileSlice> AllSlices() const { return SlicesOf(Partitions()); }
  virtual std::optional<FileSlice> FindSlice(const std::string& partition, const std::string& file_id) const = 0;

  /// False for the instant of a write that failed or is still running.
  virtual bool IsCommitted(std::string_view instant) const = 0;
  /// The same, but also false for an instant so old that the table no longer knows whether it failed.
  virtual bool IsKnownCommit(const std::string& instant) const = 0;

  virtual int64_t CountRows(const FileSlice& slice) const = 0;
  /// Shows `visit` every key in the slice's files, also those that a log deletes, from several threads at once. If
  /// `wanted` has keys, a base file is left unread when its footer rules out all of them.
  virtual LookupStats VisitKeys(const FileSlice& slice, const KeyVisitor& visit,
                                std::span<const std::string_view> wanted) const = 0;
};

struct PartitionRows {
  std::string partition;
  std::vector<int64_t> rows;
};

/// The keys of a write. Within a partition, or the whole batch for a global index, the listed rows' keys are distinct.
struct KeyBatch {
  std::vector<std::string_view> keys;     ///< Hudi record keys, by row of the input.
  std::vector<PartitionRows> partitions;  ///< The rows to locate, under the partition that their values name.
};

/// The rows of a KeyBatch that belong to one file group.
struct GroupRows {
  std::string partition;
  std::string file_id;
  std::vector<int64_t> rows;
  /// Where the base file holds each row's key, ascending. Empty if the index does not know; the writer then looks.
  std::vector<int64_t> positions;
  /// The precombine value at each of those positions, if the index knows it and it is a single integer, date or time.
  std::vector<int64_t> ordering_values;
};

struct Locations {
  std::vector<GroupRows> groups;  ///< At most one entry per file group. A row in none of them is new.
  LookupStats stats;
  /// Located rows whose entries are missing or wrong. Update() is told where their keys stay.
  std::vector<int64_t> unindexed;
};

/// The keys that a commit brings into one file group and takes out of it. A moved key is removed here and added there.
struct GroupChange {
  std::string partition;
  std::string file_id;
  std::vector<std::string_view> added;
  std::vector<std::string_view> removed;
};

/// How an index that assigns groups makes their ids, where it does so as Hudi's bucket indexes do.
enum class Buckets : uint8_t { kNone, kNumbered, kHashRing };

struct WriteIndexTraits {
  bool global = false;                 ///< Keys are unique across partitions, so an update can move a row.
  bool indexes_log_files = false;      ///< Inserts may go straight to log files.
  bool implicit_with_storage = false;  ///< The data files are the index; Update() is never called.
  bool moves_rows = true;              ///< Global: a row follows its partition values. If false it stays where it is.
  bool assigns_groups = false;         ///< Locate() gives every key a group, which need not hold it, or exist, yet.
  bool searches_files = false;         ///< Locate() reads the keys of the data files, and so finds every copy of a key.
  bool needs_key_filters = false;      ///< Locate() relies on a bloom filter in each base file.
  bool kept_by_commit = false;         ///< The table's own commit writes the entries; Update() is never called.
  bool serves_scans = false;           ///< Locate() is quick and needs no server, so a scan by key asks it too.
  Buckets buckets = Buckets::kNone;
};

/// Tells an upsert which file group holds each key, so that it touches only those groups. An object serves one write,
/// and a write that spills has one more for each share of its keys that it locates.
class WriteIndex {
 public:
  virtual ~WriteIndex() = default;
  virtual WriteIndexTraits traits() const = 0;
  /// Hudi's "tag location". Missing a key that the table holds would double its row. While the table may hold
  /// a key twice, an index that keeps entries is not asked, and the data files are searched instead.
  virtual Locations Locate(const KeyBatch& batch) = 0;
  /// Called before any file of these partitions is written. Locate() itself must change nothing: reads use it too.
  virtual void BeforeWriting(std::span<const std::string> /*partitions*/) {}
  /// Hudi's "update location": called after the data files are written and before `instant` completes. It may never
  /// complete, so Locate() must ignore what was recorded here until TableView::IsCommitted(instant). A large write
  /// calls it several times, with all changes to any one key in the same call.
  virtual void Update(const std::string& /*instant*/, std::span<const GroupChange> /*changes*/) {}
  /// Called once the commit that Update() told of is on disk. A failure here is only a warning.
  virtual void Committed() {}
};

/// `table` outlives the index. `options` are those of the write.
using WriteIndexFactory = std::function<std::unique_ptr<WriteIndex>(const TableView& table, const Options& options)>;

/// Makes `name` valid as WriteOptions::index in this process. Options named `lakedex.index.<name>.*` are passed on.
void RegisterWriteIndex(const std::string& name, WriteIndexFactory factory);

std::vector<std::string> WriteIndexNames();

}  // namespace lakedex
