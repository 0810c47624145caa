#include "table/hudi/files/written_files.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/log/block.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

enum class Share : uint8_t { kNone, kSome, kAll };

/// How much of a log of version 6 is the work of `instant`.
Share ShareOfLog(const Storage& table, const std::string& path, const FileName& name, const std::string& instant) {
  if (name.writer > instant) return Share::kNone;
  const std::vector<LogBlock> blocks = ReadLogFile(table, path, [](int64_t /*offset*/) { return false; });
  const auto own = std::ranges::count(blocks, instant, &LogBlock::instant);
  if (own == std::ssize(blocks) && (own > 0 || name.writer == instant)) return Share::kAll;
  return own > 0 ? Share::kSome : Share::kNone;
}

}  // namespace

LogNamer::LogNamer(const Timeline& timeline, std::string instant)
    : is_version_6_(timeline.is_version_6()), instant_(std::move(instant)) {
  for (const Instant& pending : timeline.instants()) {
    if (!is_version_6_ || pending.action != action::kCompaction) continue;
    const Json plan = timeline.ReadPlan(pending);
    for (const Json& operation : Member(plan, "operations"))
      compacted_at_[{TextMember(operation, "partitionPath"), TextMember(operation, "fileId")}] = pending.time;
  }
}

std::string LogNamer::PathFor(const std::string& partition, const std::string& file_id,
                              const std::optional<FileSlice>& slice) const {
  if (!is_version_6_) return JoinPath(partition, LogFileName(file_id, instant_));
  if (!slice) return JoinPath(partition, SliceLogName(file_id, instant_, 1, instant_));
  const auto planned = compacted_at_.find({partition, file_id});
  const std::string& slice_instant = planned == compacted_at_.end() ? slice->instant : planned->second;
  const bool follows_log = !slice->logs.empty() && slice->logs.back().instant == slice_instant;
  const int last = follows_log ? ParseFileName(NameOf(slice->logs.back().path))->log_version : 0;
  return JoinPath(partition, SliceLogName(file_id, slice_instant, last + 1, instant_));
}

std::string MarkerOf(const TableConfig& config, const FileChange& file) {
  const bool is_log = NameOf(file.path).starts_with('.');
  if (is_log && config.is_version_6()) return file.path + ".marker.APPEND";
  return file.path + (is_log || file.previous_instant.empty() ? ".marker.CREATE" : ".marker.MERGE");
}

WrittenFiles FilesWrittenBy(const Storage& table, const Timeline& timeline, std::span<const std::string> partitions,
                            const std::string& instant) {
  // The slice of a pending compaction outlives an attempt to run it, with the logs that later commits have added.
  const Instant* known = timeline.Find(instant);
  const bool slices_stay = known != nullptr && known->action == action::kCompaction;
  std::vector<std::string> paths;
  for (const std::string& partition : partitions) {
    for (const std::string& name : table.ListNames(partition)) paths.push_back(JoinPath(partition, name));
  }
  const std::vector<Share> shares = ParallelMap(paths, [&](const std::string& path) {
    const std::optional<FileName> name = ParseFileName(NameOf(path));
    if (!name)
      return ParseChangeLogName(NameOf(path)).value_or(FileName()).instant == instant ? Share::kAll : Share::kNone;
    if (!name->is_log || !timeline.is_version_6()) return name->instant == instant ? Share::kAll : Share::kNone;
    if (slices_stay) return Share::kNone;
    return name->instant == instant ? Share::kAll : ShareOfLog(table, path, *name, instant);
  });
  WrittenFiles files;
  for (size_t i = 0; i < paths.size(); ++i) {
    if (shares[i] != Share::kNone) (shares[i] == Share::kAll ? files.own : files.shared_logs).push_back(paths[i]);
  }
  return files;
}

FileChange WriteRollbackBlock(Storage& table, const std::string& shared_log, const std::string& rollback,
                              const std::string& target) {
  const FileName log = *ParseFileName(NameOf(shared_log));
  FileChange stat = {
      .partition = std::string(ParentOf(shared_log)), .file_id = log.file_id, .previous_instant = log.instant};
  int last = 0;
  for (const std::string& name : table.ListNames(stat.partition)) {
    const std::optional<FileName> other = ParseFileName(name);
    if (other && other->file_id == log.file_id && other->instant == log.instant)
      last = std::max(last, other->log_version);
  }
  stat.path = JoinPath(stat.partition, SliceLogName(log.file_id, log.instant, last + 1, rollback));
  const NewBlock command = {
      .header = {{HeaderKey::kInstant, rollback}, {HeaderKey::kTargetInstant, target}, {HeaderKey::kCommand, "0"}}};
  stat.size_bytes = WriteLogFile(table, stat.path, {&command, 1});
  table.Sync(std::array{stat.path});
  return stat;
}

}  // namespace lakedex::hudi
