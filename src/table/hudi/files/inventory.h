#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/hudi/timeline/timeline.h"

namespace lakedex::hudi {

/// The newest files of each file group, as the commits up to one of them left the table. A listing alone would answer a
/// lost file with an older version of it, or with fewer rows. The layout is in docs/hudi-files-format.md.
class Inventory {
 public:
  /// This one is of a recent commit, so that a scan of the newest version has few commits to read.
  static constexpr std::string_view kRecentPath = ".hoodie/lakedex.files";
  /// This one is of the oldest active commit, so that it serves every version and outlives any undo.
  static constexpr std::string_view kOldestPath = ".hoodie/lakedex.oldest";
  /// The recent one is stored anew once it is so many commits behind.
  static constexpr size_t kRecentCommits = 10;

  /// Absent if there is none, if it is damaged, or if its commit was undone or archived.
  static std::optional<Inventory> Load(const Storage& table, std::string_view path, const Timeline& timeline);
  /// What the archive and the active timeline still tell of the commits up to `through`.
  static Inventory OfHistory(const Storage& table, const TableConfig& config, const Timeline& timeline,
                             const std::string& through);
  void Store(Storage& table, std::string_view path) const;

  /// The last commit that it has taken in.
  const std::string& through() const { return through_; }
  std::vector<std::string> Partitions() const;
  /// Each has its path and size alone.
  std::vector<FileChange> FilesOf(const std::string& partition) const;

  /// Takes in the later commits up to `through`.
  void Advance(const Timeline& timeline, const std::string& through);
  /// A base file takes the place of the earlier files of its group, and replaced groups go.
  void Add(const CommitMetadata& commit);

 private:
  std::string through_;
  std::map<std::string, std::string> by_partition_;  ///< Still encoded, since a scan needs few of them.
};

}  // namespace lakedex::hudi
