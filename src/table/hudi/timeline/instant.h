#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex::hudi {

namespace action {
inline constexpr std::string_view kCommit = "commit", kDeltaCommit = "deltacommit", kReplaceCommit = "replacecommit",
                                  kCompaction = "compaction", kLogCompaction = "logcompaction",
                                  kClustering = "clustering", kClean = "clean", kRollback = "rollback",
                                  kSavepoint = "savepoint", kRestore = "restore";
}

enum class State : uint8_t { kRequested, kInflight, kCompleted };

/// An action on the timeline, in the furthest state that it has reached.
struct Instant {
  std::string time;
  std::string action;  ///< A compaction completes as a commit, and a clustering as a replacecommit.
  State state = State::kRequested;
  std::string completed_at;        ///< Version 6 records none, and has `time` here.
  std::vector<std::string> paths;  ///< Its files, from the earliest state on.

  bool is_completed() const { return state == State::kCompleted; }
  /// Whether it writes data files.
  bool is_write() const {
    return action == action::kCommit || action == action::kDeltaCommit || action == action::kReplaceCommit ||
           action == action::kCompaction || action == action::kLogCompaction || action == action::kClustering;
  }
};

}  // namespace lakedex::hudi
