#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "table/hudi/timeline/timeline.h"
#include "write/core/txn.h"

/// Entries of commits' extraMetadata that say how far a stream has got: ours, and Spark's. Their owners look for them
/// on the active timeline alone.
namespace lakedex::hudi {

/// The farthest that the table holds for the app. It is stored under "lakedex.txn.<app>", as Txn::Text() gives it.
std::optional<Txn> StoredTxn(const Timeline& timeline, const std::string& app);

struct Checkpoint {
  std::string value;
  std::string instant;  ///< The last commit that holds it.
};

/// The one in force for each name, now or at a commit.
std::map<std::string, Checkpoint> ActiveCheckpoints(const Timeline& timeline, std::string_view as_of = "");

/// Those that a new commit may repeat. Spark's are not among them while a write is pending, since the copy would come
/// after that write's own checkpoint, and hide it.
std::map<std::string, Checkpoint> CheckpointsToCopy(const Timeline& timeline);

/// For a new commit: its own, and a copy of any that would keep the oldest commit from being archived.
std::map<std::string, std::string> CheckpointsToWrite(const Timeline& timeline, const std::optional<Txn>& txn);

}  // namespace lakedex::hudi
