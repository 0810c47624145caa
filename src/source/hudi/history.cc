#include "source/hudi/history.h"

#include "base/text.h"

namespace lakedex::hudi {

std::vector<HistoryEntry> History(const Snapshot& table) {
  std::vector<HistoryEntry> history;
  for (const Instant& instant : table.timeline().instants()) {
    if (!instant.is_completed()) continue;
    HistoryEntry& entry =
        history.emplace_back(HistoryEntry{instant.time, instant.completed_at, instant.action, instant.action});
    if (!instant.is_write()) continue;
    const CommitMetadata commit = table.timeline().ReadCommit(instant);
    if (!commit.operation.empty()) entry.operation = Lower(commit.operation);
    entry.files_written = std::ssize(commit.stats);
    for (const WriteStat& stat : commit.stats) {
      entry.inserted += stat.inserted;
      entry.updated += stat.updated;
      entry.deleted += stat.deleted;
      entry.bytes_written += stat.size_bytes;
    }
  }
  return history;
}

}  // namespace lakedex::hudi
