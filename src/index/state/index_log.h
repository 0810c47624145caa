#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "index/state/indexed_table.h"
#include "lakedex/index_handler.h"
#include "lakedex/options.h"
#include "storage/storage.h"

/// Each index has a folder with its segments and a log of whole, numbered states. See docs/index-format.md.
namespace lakedex {

inline constexpr const char* kIndexLocationOption = "lakedex.index.location";

struct IndexColumn {
  std::string name;                   ///< As it was when the index was made.
  std::vector<std::string> identity;  ///< Each step down to it, by field id or else stored name; a rename keeps these.
};

/// For an index table: how positions in a data file group into blocks.
struct BlockMap {
  RowPlace PlaceOf(int64_t position) const;
  /// The positions that a place stands for, from and up to, in a file of so many rows.
  std::pair<int64_t, int64_t> RangeOf(RowPlace place, int64_t file_rows) const;

  int64_t block_rows = 1;  ///< Unless the blocks are listed.
  std::vector<int64_t> offsets;
  std::vector<int64_t> first_rows;
};

struct CoveredFile {
  std::string path;  ///< Relative to the table, if it is inside it.
  std::string fingerprint;
  int64_t rows = 0;
  BlockMap blocks;
};

/// An immutable file of entries for some of the table's files.
struct Segment {
  std::string name;
  std::string signature;  ///< Of the columns' types. If they have changed since, the entries are of no use.
  int64_t size_bytes = 0;
  int64_t tail_bytes = 0;  ///< The page indexes and the footer, which unlike pages have no checksum of their own.
  uint64_t tail_checksum = 0;
  std::vector<CoveredFile> files;
  std::string partition;
  std::string table_location;  ///< As it was at the build, and so in an index table's `_bucketname`.
  int64_t entries = 0;
};

/// Where and how an index table is stored.
struct IndexTableSpec {
  std::string location;            ///< If empty, the folder "table" of the index.
  std::string format = "parquet";  ///< The name of a hadoop::StorageFormat.
  Options properties;              ///< Hive's. Without them, the columns keep the table's names and types.
};

struct IndexState {
  int64_t version = 0;
  std::string name;
  std::string kind;
  std::vector<IndexColumn> columns;  ///< The indexed ones, then the included ones.
  int indexed_count = 0;
  bool is_dropped = false;
  std::string table_version;
  std::vector<Segment> segments;  ///< Oldest first.
  Options properties;
  std::vector<std::string> partition_by;
  std::optional<IndexTableSpec> table;
};

/// The folder that holds a folder for each index of the table at `location`; null if a glob leaves that open.
std::shared_ptr<Storage> IndexHome(const IndexedTable& indexed);

/// The same for a query; see OpenStorageForOneRead().
std::shared_ptr<Storage> IndexHomeForOneRead(const IndexedTable& table);

/// For a query of a remote table, while its snapshot is being opened: the place of its indexes if it is a folder, with
/// their states fetched. Null if that failed, which the query will then meet itself.
std::shared_ptr<Storage> ListIndexesAhead(const IndexedTable& table);

/// The content of a state file, and back. Parsing throws if it is damaged.
std::string SerializeIndexState(const IndexState& state);
IndexState ParseIndexState(std::string_view file);

/// The newest state; absent if the log has none. Throws if it is damaged.
std::optional<IndexState> LoadIndexState(const Storage& folder);
/// Tells segments that were vacuumed under a reader from damaged ones: throws Overtaken if the log has moved on.
void CheckStillNewest(const Storage& folder, const IndexState& state);
/// Atomically, as the version after `state.version`, which it advances. Then it deletes the earlier states.
void CommitIndexState(Storage& folder, IndexState& state);
/// Deletes an index's states before `kept`, or all if that is null, and gives how many went.
int64_t DeleteIndexStates(Storage& folder, const IndexState* kept);

}  // namespace lakedex
