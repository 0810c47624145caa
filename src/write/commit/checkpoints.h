#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "source/hudi/timeline/timeline.h"

/// Entries of commits' extraMetadata that say how far a stream has got: ours, and Spark's. Their owners look for them
/// on the active timeline alone.
namespace lakedex {

inline constexpr const char* kTxnAppOption = "lakedex.txn.app";
inline constexpr const char* kTxnNumberOption = "lakedex.txn.number";

/// A writer's count of its inputs. It is stored under "lakedex.txn.<app>", as "<number>" or "<number> <lines> <hash>".
struct Txn {
  /// Absent if the options name none. A stream passes its place after the number.
  static std::optional<Txn> Of(const Options& options);
  /// The farthest that the table holds for this app.
  std::optional<Txn> Stored(const hudi::Timeline& timeline) const;
  std::string Text() const;
  bool IsPast(const Txn& other) const { return std::pair(number, lines) > std::pair(other.number, other.lines); }

  std::string app;
  int64_t number = 0;
  int64_t lines = INT64_MAX;  ///< How much of the input is written, if that takes several commits.
  uint64_t hash = 0;          ///< Of those lines.
};

struct Checkpoint {
  std::string value;
  std::string instant;  ///< The last commit that holds it.
};

/// The one in force for each name.
std::map<std::string, Checkpoint> ActiveCheckpoints(const hudi::Timeline& timeline);

/// For a new commit: its own, and a copy of any that would keep the oldest commit from being archived.
std::map<std::string, std::string> CheckpointsToWrite(const hudi::Timeline& timeline, const Options& options);

}  // namespace lakedex
