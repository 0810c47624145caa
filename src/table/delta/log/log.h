#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lakedex/commit.h"
#include "lakedex/options.h"
#include "storage/storage.h"

namespace lakedex::delta {

inline constexpr std::string_view kLogFolder = "_delta_log";

/// Within the table.
std::string CommitPath(int64_t version);

/// The files that make up one version, by their locations.
struct LogSegment {
  int64_t version = 0;
  std::vector<std::string> checkpoint;  ///< Its parts; none if the commits start at 0.
  std::vector<std::string> commits;     ///< Newest first.
  std::optional<std::string> checksum;
};

/// A table's log, as one listing saw it.
class Log {
 public:
  explicit Log(const Storage& table);

  /// Throws if there is no such version, or if a file of it is missing.
  LogSegment Segment(const std::optional<Version>& as_of) const;
  std::vector<HistoryEntry> History() const;
  /// The versions that have a complete one, ascending.
  std::vector<int64_t> Checkpoints() const;

 private:
  struct CommitSummary;

  void AddCheckpoint(int64_t version, const std::string& name, std::span<const std::string_view> parts);
  int64_t NewestVersion() const;
  int64_t Resolve(const Version& as_of) const;
  std::vector<CommitSummary> ReadCommits() const;
  [[noreturn]] void FailMissing(int64_t commit, int64_t version, bool is_past) const;

  std::string table_;
  std::shared_ptr<Storage> folder_;
  std::set<int64_t> commits_;
  std::set<int64_t> checksums_;
  std::map<int64_t, std::vector<std::string>> checkpoints_;                      ///< The complete ones.
  std::map<std::pair<int64_t, int64_t>, std::map<int64_t, std::string>> parts_;  ///< By version and count, then number.
};

/// In a commit's information: a text of its writer's. Ours is a JSON object, unless it is given under this very name.
inline constexpr const char* kUserMetadata = "userMetadata";

}  // namespace lakedex::delta
