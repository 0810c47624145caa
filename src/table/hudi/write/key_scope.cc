#include "table/hudi/write/key_scope.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "base/errors.h"
#include "base/parallel.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/snapshot/live_keys.h"
#include "table/hudi/snapshot/slice_rows.h"
#include "table/hudi/write/key_form.h"
#include "write/core/key_changes.h"

namespace lakedex::hudi {
namespace {

bool HasRowElsewhere(const WriteSnapshot& table) {
  const KeyGenerator generator = KeyGeneratorFor(table, table.settings().options, /*has_global_index=*/true);
  const SchemaPtr columns = arrow::schema(ColumnsHolding(*table.schema(), generator.partition_fields));
  const std::vector<FileSlice> slices = table.AllSlices();
  std::atomic<bool> is_found = false;
  ParallelFor(slices.size(), [&](size_t i) {
    VisitRows(table, slices[i], columns, [&](const TablePtr& rows) {
      const std::vector<PartitionRows> named = generator.Partition(*rows);
      // Writers escape values differently, so a file whose rows all name one other folder shows nothing.
      if (named.size() > 1 || (!named.empty() && named[0].partition != slices[i].partition && !generator.url_encode))
        is_found = true;
    });
  });
  return is_found;
}

std::set<std::string> KeysOfGroup(const Snapshot& table, const FileChange& stat) {
  const std::optional<FileSlice> slice = table.FindSlice(stat.partition, stat.file_id);
  const ColumnPtr column = slice ? ReadLiveKeys(table, *slice) : StringColumn({});
  std::vector<std::string_view> keys;
  AppendViews(*column, keys);
  return {keys.begin(), keys.end()};
}

/// Whether a key left one partition and came to another between the two versions.
bool MovedKey(const Snapshot& before, const Snapshot& after, const std::vector<FileChange>& stats) {
  std::map<std::string, std::string> left;
  for (const FileChange& stat : stats) {
    if (stat.deleted == 0) continue;
    const std::set<std::string> staying = KeysOfGroup(after, stat);
    for (const std::string& key : KeysOfGroup(before, stat)) {
      if (!staying.contains(key)) left[key] = stat.partition;
    }
  }
  return !left.empty() && std::ranges::any_of(stats, [&](const FileChange& stat) {
    const auto came = [&](const std::string& key) { return left.contains(key) && left.at(key) != stat.partition; };
    return stat.inserted > 0 && std::ranges::any_of(KeysOfGroup(after, stat), came);
  });
}

bool HasMovedRow(const Snapshot& table) {
  // A writer that marks deletes may itself have sent a delete and an insert.
  std::vector<DeleteMarker> markers = table.config().delete_markers();
  markers.push_back({kDeleteMark});
  if (std::ranges::any_of(markers, [&](const DeleteMarker& marker) {
        return table.schema()->GetFieldByName(marker.column) != nullptr;
      }))
    return false;
  const std::vector<Instant>& commits = table.timeline().commits();
  for (size_t i = commits.size(); i-- > 1;) {
    const CommitMetadata commit = table.timeline().ReadCommit(commits[i]);
    const auto has_deletes = [](const FileChange& stat) { return stat.deleted > 0 && !IsOurFile(NameOf(stat.path)); };
    if (commit.operation != "UPSERT" || std::ranges::none_of(commit.stats, has_deletes)) continue;
    try {
      const auto as_of = [&](const Instant& instant) { return Snapshot::Open(table.shared_storage(), instant.time); };
      if (MovedKey(*as_of(commits[i - 1]), *as_of(commits[i]), commit.stats)) return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;
      break;  // The rest has been cleaned.
    }
  }
  return false;
}

}  // namespace

std::optional<std::string> KeyScopeShown(const WriteSnapshot& table) {
  if (HoldsRepeatedKeys(table, /*in_table=*/true))
    return HoldsRepeatedKeys(table, /*in_table=*/false) ? std::nullopt : std::optional("partition");
  return table.schema() && (HasMovedRow(table) || HasRowElsewhere(table)) ? std::optional("table") : std::nullopt;
}

}  // namespace lakedex::hudi
