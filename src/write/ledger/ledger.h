#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "storage/storage.h"
#include "write/ledger/delete_records.h"

/// What a table remembers beside its rows: its ordered deletes, and how far it has followed its source. Each commit
/// that changes this adds files under its own name, which count only while that commit does. See docs/ledger-format.md.
namespace lakedex {

/// What a table knows of the database table that it mirrors.
struct SourceState {
  bool operator==(const SourceState&) const = default;

  std::string table;
  std::string newest;     ///< No stored row has a later position.
  std::string truncated;  ///< The position of the last truncate.

  std::set<std::string> columns;  ///< Those that the source had at the position `columns_at`, by the table's names.
  std::string columns_at;
  std::map<std::string, std::string> defaults;  ///< For an older event that lacks a column, that column's schema.
  std::map<std::string, std::string> renamed;   ///< From an old name to the present one.
  std::set<std::string> dropped;                ///< Events may have these columns, and the table is not to.
  std::set<std::string> retired;                ///< Only older events have these.
  std::set<std::string> blank;                  ///< No schema and no value has shown their types yet.

  std::vector<std::string> waiting;  ///< Events of rows whose key has changed, until the delete of the old key comes.
};

/// What one commit changes in the ledger.
struct LedgerEdit {
  bool is_empty() const { return !source && deletes.empty() && departures.empty() && !forgets_deletes; }

  std::optional<SourceState> source;
  std::string deletes;     ///< Encoded DeleteRecords.
  std::string departures;  ///< It is kept for as long as the version before the commit.
  bool forgets_deletes = false;
};

struct DeleteQuery {
  KeyHash key;
  std::string rank;
};

/// The ledger of one version of a table. Thread-safe.
class Ledger {
 public:
  /// Deletes count for `retained_millis`, up to `now_millis`.
  Ledger(std::shared_ptr<Storage> table, std::string folder, std::function<bool(std::string_view instant)> is_committed,
         int64_t retained_millis, int64_t now_millis);

  bool exists() const { return !instant_.empty(); }
  bool has_files() const { return !names_.empty(); }
  const SourceState& source() const { return source_; }

  /// Adds a delete to `records`, unless none are to be remembered.
  void Remember(KeyHash key, std::string_view rank, std::string& records) const;
  bool has_deletes() const { return !segments_.empty(); }
  /// False if every delete is below this rank, as it is for most new rows. It reads nothing.
  bool MayReach(std::string_view rank) const;
  /// For each query, the rank of its key's last delete if that is no lower than its own, and otherwise nothing.
  std::vector<std::string> FindDeletes(std::span<const DeleteQuery> queries) const;
  /// Shows at least the deletes that are no lower than `rank`.
  void VisitDeletes(std::string_view rank, const std::function<void(const DeleteRecord&)>& visit) const;

  /// The contents of LedgerEdit::departures that are still kept, oldest first.
  std::vector<std::string> ReadDepartures() const;

  /// Throws while it holds events, which a purge could not erase.
  void CheckCanPurge() const;

  /// Durably, for a commit that is about to complete.
  void Store(const std::string& instant, const LedgerEdit& edit) const;
  /// Deletes the files that only versions before the commit `oldest` need, other than the `saved` ones, and those of
  /// failed commits. No write may be under way.
  void Prune(const std::string& oldest, std::span<const std::string> saved, bool is_thorough) const;

 private:
  /// A file of DeleteRecords.
  struct Segment {
    bool MayReach(std::string_view rank) const;

    std::string name;
    int64_t size_bytes = 0;
    int64_t last_millis = 0;
    std::vector<std::string> highest;  ///< The highest rank of each kind.
  };
  struct Manifest {
    SourceState source;
    std::vector<Segment> segments;
  };

  std::vector<std::string> Instants(std::string_view ending) const;
  Manifest ReadManifest(const std::string& instant) const;
  std::string ReadFile(const std::string& name) const;
  void VisitSegment(const Segment& segment, const std::function<void(const DeleteRecord&)>& visit) const;
  std::string Merged(std::string_view records, Segment& about) const;

  std::shared_ptr<Storage> table_;
  std::string folder_;
  std::function<bool(std::string_view)> is_committed_;
  int64_t retained_millis_;
  int64_t now_millis_;
  std::vector<std::string> names_;
  std::string instant_;  ///< Of the commit that last changed it.
  SourceState source_;
  std::vector<Segment> segments_;  ///< Those that have not expired, oldest first.
};

}  // namespace lakedex
