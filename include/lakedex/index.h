#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lakedex/options.h"

/// Secondary indexes say which rows a query needs. See docs/indexes.md.
namespace lakedex {

struct IndexDefinition {
  std::string name;                  ///< Letters, digits, _ and -. Case does not tell two names apart.
  std::vector<std::string> columns;  ///< To search by; a nested field is "address.city".
  std::vector<std::string> include;  ///< To hold as well, so that the index can answer alone.
  std::string kind = "covering";     ///< One of IndexKinds().
  Options properties;                ///< Kept with the index, for its handler. `lakedex.*` ones apply to its builds.
};

enum class RefreshMode : uint8_t {
  kIncremental,  ///< Indexes the files that no segment covers.
  kFull,         ///< Starts over from the newest version of the table.
  kQuick,        ///< Reads no data, and only notes the table's version. Queries patch the difference in any case.
};

/// Told how many bytes of the table's files a build has read, of how many.
using Progress = std::function<void(int64_t done_bytes, int64_t total_bytes)>;

/// An index, as it stands to the newest version of its table.
struct IndexInfo {
  IndexDefinition definition;
  std::string state;    ///< active; dropped, which can be restored; or unusable.
  std::string problem;  ///< Why it is unusable, and what to do.
  std::string location;
  std::string refreshed_version;  ///< Of the table.
  int64_t segments = 0;
  int64_t size_bytes = 0;
  int64_t files_covered = 0;    ///< Itself, or through an ancestor that a splice left mostly as it was.
  int64_t files_spliced = 0;    ///< The part of `files_covered` that goes through an ancestor.
  int64_t files_uncovered = 0;  ///< A query scans these.
  int64_t files_removed = 0;    ///< Indexed, and of use only to earlier versions.
  double coverage = 0;          ///< The share of the table's bytes that are in covered files.
};

/// An index that would speed up some queries. The figures are estimates.
struct IndexAdvice {
  IndexDefinition definition;
  int64_t size_bytes = 0;
  double speedup = 0;        ///< Of the queries that it serves, taken together.
  std::vector<int> queries;  ///< Which those are.
};

}  // namespace lakedex
