#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/commit.h"
#include "lakedex/file_group.h"
#include "lakedex/options.h"

namespace lakedex {

/// The table as a write found it. Thread-safe.
class TableView {
 public:
  virtual ~TableView() = default;
  virtual std::string location() const = 0;
  virtual std::vector<std::string> Partitions() const = 0;
  /// The newest slice of each file group; none if the partition does not exist.
  virtual std::vector<FileSlice> Slices(const std::string& partition) const = 0;
  /// False for the instant of a write that failed or is still running.
  virtual bool IsCommitted(std::string_view instant) const = 0;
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
};

struct Locations {
  std::vector<GroupRows> groups;  ///< At most one entry per file group. A row in none of them is new.
  LookupStats stats;
};

/// The keys that a commit brings into one file group and takes out of it. A moved key is removed here and added there.
struct GroupChange {
  std::string partition;
  std::string file_id;
  std::vector<std::string_view> added;
  std::vector<std::string_view> removed;
};

struct WriteIndexTraits {
  bool global = false;                 ///< Keys are unique across partitions, so an update can move a row.
  bool indexes_log_files = false;      ///< Inserts may go straight to log files.
  bool implicit_with_storage = false;  ///< The data files are the index; Update() is never called.
  bool moves_rows = true;              ///< Global: a row follows its partition values. If false it stays where it is.
  bool assigns_groups = false;         ///< Locate() gives every key a group, which need not hold it, or exist, yet.
};

/// Tells an upsert which file group holds each key, so that it touches only those groups. An object serves one write,
/// and a write that spills has one more for each share of its keys that it locates.
class WriteIndex {
 public:
  virtual ~WriteIndex() = default;
  virtual WriteIndexTraits traits() const = 0;
  /// Hudi's "tag location". Missing a key that the table holds would double its row.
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
