#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "index/indexed_table.h"
#include "lakedex/options.h"
#include "storage/storage.h"

/// Each index has a folder with its segments and a log of whole, numbered states. See docs/index-format.md.
namespace lakedex {

inline constexpr const char* kIndexLocationOption = "lakedex.index.location";

struct IndexColumn {
  std::string name;                   ///< As it was when the index was made.
  std::vector<std::string> identity;  ///< Each step down to it, by field id or else stored name; a rename keeps these.
};

struct CoveredFile {
  std::string path;  ///< Relative to the table, if it is inside it.
  std::string fingerprint;
  int64_t rows = 0;
};

/// An immutable file of entries for some of the table's files.
struct Segment {
  std::string name;
  std::string signature;  ///< Of the columns' types. If they have changed since, the entries are of no use.
  int64_t size_bytes = 0;
  int64_t tail_bytes = 0;  ///< The page indexes and the footer, which unlike pages have no checksum of their own.
  uint64_t tail_checksum = 0;
  std::vector<CoveredFile> files;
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
};

/// The folder that holds a folder for each index of the table at `location`; null if a glob leaves that open.
std::shared_ptr<Storage> IndexHome(const std::string& location, const Options& options);

/// The same for a query; see OpenStorageForOneRead().
std::shared_ptr<Storage> IndexHomeForOneRead(const IndexedTable& table);

/// The newest state; absent if the log has none. Throws if it is damaged.
std::optional<IndexState> LoadIndexState(const Storage& folder);
/// Atomically, as the version after `state.version`, which it advances.
void CommitIndexState(Storage& folder, IndexState& state);
/// Deletes all of an index's files but those of the state `kept`, which may be null, and gives how many went.
int64_t DeleteIndexFiles(Storage& folder, const IndexState* kept);

}  // namespace lakedex
