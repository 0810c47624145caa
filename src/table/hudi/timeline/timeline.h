#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/limits.h"
#include "format/avro/schema.h"
#include "storage/listed_folder.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/timeline/commit_metadata.h"
#include "table/hudi/timeline/instant.h"
#include "table/hudi/timeline/timeline_zone.h"

namespace lakedex::hudi {

/// The active timeline, as one listing saw it. Reading an instant that has left it since throws Overtaken.
class Timeline {
 public:
  Timeline(std::shared_ptr<Storage> table, const TableConfig& config, WallClock now = Resources().now);

  bool is_version_6() const { return is_version_6_; }
  bool HasChanged() const { return folder_.HasChanged(); }

  /// By time.
  const std::vector<Instant>& instants() const { return instants_; }
  /// The completed writes, by time.
  const std::vector<Instant>& commits() const { return commits_; }
  /// The instant of any action and state at that time, a savepoint last; null if there is none.
  const Instant* Find(std::string_view time) const;
  const Instant* FindCommit(std::string_view time) const;
  const Instant* LastCompleted(std::string_view action) const;
  /// How many commits of one action come after the last one of another.
  int64_t CountSince(std::string_view counted, std::string_view since) const;

  /// An instant older than the whole active timeline was archived, and so counts as committed.
  bool IsCommitted(std::string_view time) const;
  /// When a committed write completed, be it active or archived.
  std::string CompletionOf(const std::string& time) const;
  /// The latest time at which an instant here began or completed.
  std::string LatestTime() const;
  const TimelineZone& zone() const;
  /// The instant that a user means by `version`.
  std::string InstantOf(const Version& version) const;
  /// A time later than every one here, and than `also_after`.
  std::string NextTime(std::string_view also_after = "") const;

  /// The bytes of one of an instant's `paths`.
  std::string ReadFile(const std::string& path) const { return folder_.Read(path); }
  CommitMetadata ReadCommit(const Instant& commit) const;
  /// See PrefetchFiles().
  std::shared_ptr<const void> PrefetchCommits(std::span<const Instant> commits) const;
  /// The record in an instant's requested file, or in its completed one; null if that file is empty or absent.
  Json ReadPlan(const Instant& instant) const;
  Json ReadResult(const Instant& instant) const;

  /// The content of the completed file of a write.
  std::string Serialize(const CommitMetadata& commit, std::string_view action) const;
  /// The action as the table's files and plans name it: version 6 calls a pending clustering a replacecommit.
  std::string_view StoredAction(std::string_view action) const;
  /// `completed_at` is for State::kCompleted alone.
  std::string PathOf(std::string_view time, std::string_view action, State state,
                     std::string_view completed_at = "") const;

 private:
  struct Deferred;
  Json ReadRecord(const std::string& path) const;
  bool IsPendingClustering(const Instant& instant) const;

  std::shared_ptr<Storage> table_;
  ListedFolder folder_;
  WallClock now_;

  bool is_version_6_;
  std::vector<Instant> instants_;
  std::vector<Instant> commits_;
  std::string first_write_;
  std::shared_ptr<Deferred> deferred_;
};

}  // namespace lakedex::hudi
