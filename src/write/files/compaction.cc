#include "write/files/compaction.h"

#include <algorithm>

#include "base/parallel.h"
#include "source/file_slices.h"
#include "source/lineage.h"
#include "source/split_reader.h"
#include "write/files/rewrite.h"

namespace lakedex {
namespace {

using Slices = std::vector<FileSlice>;
/// Each element has files of one partition, whose rows go together.
using Chooser = std::function<std::vector<Slices>(const FileSnapshot& table, Slices partition)>;

int64_t TotalBytes(std::span<const FileSlice> slices) {
  int64_t bytes = 0;
  for (const FileSlice& slice : slices) bytes += SizeOf(slice);
  return bytes;
}

std::vector<Slices> Choose(const FileSnapshot& table, const Chooser& choose) {
  const std::vector<std::string> partitions = table.Partitions();
  return Flatten(ParallelMap(partitions, [&](const std::string& partition) {
    Slices slices = table.Slices(partition);
    std::ranges::stable_sort(slices, {}, SizeOf);
    return choose(table, std::move(slices));
  }));
}

Change PlanRewrites(FileTable& table, std::vector<Slices> groups, const RowOrder& order) {
  const FileSnapshot& before = table.snapshot();
  const auto kind = order.columns.empty() ? FileCommit::Kind::kCompaction : FileCommit::Kind::kClustering;
  Change change = {.transaction = table.NewTransaction(FileCommit{kind, before.schema()}), .keeps_rows = true};
  std::vector<Fold> folds;
  std::vector<ClusterTask> joins;
  for (Slices& slices : groups) {
    const FileSlice& first = slices[0];
    if (slices.size() == 1 && order.columns.empty()) {
      folds.push_back(
          {first, change.files.emplace_back(change.transaction->NameFile({first.partition, first.file_id, first}))});
      continue;
    }
    ClusterTask& task = joins.emplace_back(slices, order);
    for (int64_t bytes = TotalBytes(slices); bytes > 0; bytes -= before.settings().files.max_bytes)
      task.files.push_back(
          change.files.emplace_back(change.transaction->NameFile({first.partition, before.NewGroupId()})));
    std::ranges::move(slices, std::back_inserter(change.replaced));
  }
  change.run_tasks = [&before, folds = std::move(folds), joins = std::move(joins)](const Change& /*planned*/) {
    return FileChanges{Flatten(std::vector{RunFolds(before, before.schema(), folds), RunJoins(before, joins)})};
  };
  return change;
}

ServiceResult RewriteChosen(FileTable& table, const Chooser& choose, const RowOrder& order, bool dry_run) {
  ServiceResult result;
  const std::optional<Committed> done = RunChange(table, [&]() -> std::optional<Change> {
    std::vector<Slices> groups = Choose(table.snapshot(), choose);
    result = {.files_written = std::ssize(groups)};
    for (const FileSlice& slice : Flatten(groups)) result.files.push_back(slice.base->path);
    if (dry_run || groups.empty()) return std::nullopt;
    return PlanRewrites(table, std::move(groups), order);
  });
  if (!done) return result;
  result.instant = done->instant;
  result.files_written = std::ranges::count_if(done->files, [](const FileChange& file) { return !file.path.empty(); });
  return result;
}

/// Cuts files, which ascend by size, into groups that each fill at most one file.
std::vector<Slices> Pack(const FileSnapshot& table, std::span<const FileSlice> slices) {
  std::vector<Slices> groups;
  for (int64_t bytes = 0; const FileSlice& slice : slices) {
    bytes += SizeOf(slice);
    if (groups.empty() || bytes > table.settings().files.max_bytes) {
      groups.emplace_back();
      bytes = SizeOf(slice);
    }
    groups.back().push_back(slice);
  }
  return groups;
}

std::vector<Slices> ChooseAll(const FileSnapshot& table, const Slices& slices) {
  std::vector<Slices> groups = Pack(table, slices);
  std::erase_if(groups,
                [&](const Slices& group) { return group.size() == 1 && table.FileOf(group[0]).deleted_rows == 0; });
  return groups;
}

/// Small files are joined once there are many, and only with files that are not much larger. So a row is rewritten a
/// few times in all. A vector is folded once it hides much of its file.
std::vector<Slices> ChooseDue(const FileSnapshot& table, const Slices& slices) {
  constexpr size_t kManyFiles = 10;
  constexpr int64_t kTinyBytes = 32 << 10;
  constexpr int64_t kManyDeletedRows = 10'000;
  size_t count = 0;
  int64_t bytes = 0;
  for (size_t i = 0; i < slices.size() && SizeOf(slices[i]) < table.settings().files.max_bytes / 4; ++i) {
    if (i + 1 >= kManyFiles && SizeOf(slices[i]) <= std::max(bytes / 2, kTinyBytes)) count = i + 1;
    bytes += SizeOf(slices[i]);
  }
  std::vector<Slices> groups = ChooseAll(table, Slices(slices.begin(), slices.begin() + static_cast<int64_t>(count)));
  for (const FileSlice& slice : std::span(slices).subspan(count)) {
    const LiveFile& file = table.FileOf(slice);
    if (file.deleted_rows >= kManyDeletedRows && file.deleted_rows * 4 > table.StoredRowCount(file))
      groups.push_back({slice});
  }
  return groups;
}

std::vector<Slices> ChooseWithTraces(const FileSnapshot& table, const Slices& slices) {
  return Flatten(ParallelMap(slices, [&](const FileSlice& slice) {
    const LiveFile& file = table.FileOf(slice);
    const std::string& location = file.split->file().location;
    const bool has_traces =
        file.deleted_rows > 0 ||
        IsSpliced(pq::File(OpenListedFile(location, table.request().options), location).key_values());
    return has_traces ? std::vector<Slices>{{slice}} : std::vector<Slices>();
  }));
}

}  // namespace

ServiceResult CompactFiles(FileTable& table, bool dry_run) { return RewriteChosen(table, ChooseAll, {}, dry_run); }

ServiceResult CompactIfDue(FileTable& table) { return RewriteChosen(table, ChooseDue, {}, /*dry_run=*/false); }

ServiceResult ClusterFiles(FileTable& table, const RowOrder& order, bool dry_run) {
  order.Check(table.snapshot().shape().schema);
  if (order.columns.empty()) return CompactFiles(table, dry_run);
  const auto choose = [](const FileSnapshot& /*table*/, const Slices& slices) { return std::vector<Slices>{slices}; };
  return RewriteChosen(table, choose, order, dry_run);
}

ServiceResult RewriteFilesWithTraces(FileTable& table, bool dry_run) {
  return RewriteChosen(table, ChooseWithTraces, {}, dry_run);
}

}  // namespace lakedex
