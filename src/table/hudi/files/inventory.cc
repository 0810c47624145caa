#include "table/hudi/files/inventory.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/crc32.h"
#include "base/errors.h"
#include "format/avro/datum.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/timeline/archived_timeline.h"
#include "table/hudi/timeline/timeline_notes.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kHead = "lakedex-files 1\n";

/// Sizes by file name, by file id.
using GroupFiles = std::map<std::string, std::map<std::string, int64_t>>;

void AddFile(GroupFiles& groups, const FileChange& file) {
  const std::optional<FileName> name = ParseFileName(NameOf(file.path));
  if (!name) return;
  std::map<std::string, int64_t>& files = groups[name->file_id];
  if (!name->is_log)
    std::erase_if(files, [&](const auto& old) { return ParseFileName(old.first)->instant < name->instant; });
  files[std::string(NameOf(file.path))] = file.size_bytes;
}

std::string Encode(const GroupFiles& groups) {
  std::string bytes;
  for (const auto& [id, files] : groups) {
    for (const auto& [name, size] : files) {
      avro::PutString(bytes, name);
      PutZigZag(bytes, size);
    }
  }
  return bytes;
}

/// Oldest first. Version 6 drops old commits from its archive without a trace.
std::vector<ArchivedInstant> ArchivedWrites(const Storage& table, const TableConfig& config) {
  const std::string from = config.is_version_6() ? TimelineNotes::Load(table).archived_from : "";
  const ArchivedTimeline archive(table, config);
  std::vector<ArchivedInstant> writes;
  for (const ArchiveFile& file : archive.files()) {
    for (ArchivedInstant& instant : archive.Read(file, ArchivedTimeline::Detail::kEverything)) {
      if (Instant{.action = instant.action}.is_write() && instant.time >= from) writes.push_back(std::move(instant));
    }
  }
  std::ranges::stable_sort(writes, {}, &ArchivedInstant::time);
  return writes;
}

}  // namespace

std::optional<Inventory> Inventory::Load(const Storage& table, std::string_view path, const Timeline& timeline) {
  if (!table.Exists(path)) return std::nullopt;
  Inventory inventory;
  try {
    const std::string file = table.Read(path);
    ByteReader in(file);
    if (in.Take(kHead.size()) != kHead) return std::nullopt;
    const auto checksum = in.LittleEndian<uint32_t>();
    if (checksum != Crc32(in.rest())) return std::nullopt;
    inventory.through_ = avro::ReadString(in);
    while (!in.done()) {
      std::string& files = inventory.by_partition_[std::string(avro::ReadString(in))];
      files = avro::ReadString(in);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo || error.kind() == ErrorKind::kInterrupted) throw;
    return std::nullopt;
  }
  return timeline.FindCommit(inventory.through_) != nullptr ? std::optional(std::move(inventory)) : std::nullopt;
}

Inventory Inventory::OfHistory(const Storage& table, const TableConfig& config, const Timeline& timeline,
                               const std::string& through) {
  Inventory inventory;
  for (const ArchivedInstant& write : ArchivedWrites(table, config)) {
    // A commit of which only the times are left may have replaced any file group.
    if (write.result.empty()) inventory.by_partition_.clear();
    inventory.Add(Reading(table.Locate(config.history_folder()), [&] { return CommitMetadata::Parse(write.result); }));
  }
  inventory.Advance(timeline, through);
  return inventory;
}

void Inventory::Store(Storage& table, std::string_view path) const {
  std::string body;
  avro::PutString(body, through_);
  for (const auto& [partition, files] : by_partition_) {
    avro::PutString(body, partition);
    avro::PutString(body, files);
  }
  std::string file(kHead);
  PutLittleEndian(file, Crc32(body));
  table.Put(path, file + body);
}

std::vector<std::string> Inventory::Partitions() const {
  std::vector<std::string> partitions;
  for (const auto& [partition, files] : by_partition_) partitions.push_back(partition);
  return partitions;
}

std::vector<FileChange> Inventory::FilesOf(const std::string& partition) const {
  std::vector<FileChange> files;
  const auto found = by_partition_.find(partition);
  for (ByteReader in(found == by_partition_.end() ? std::string_view() : found->second); !in.done();) {
    FileChange& file = files.emplace_back(FileChange{.path = JoinPath(partition, avro::ReadString(in))});
    file.size_bytes = in.ZigZag();
  }
  return files;
}

void Inventory::Advance(const Timeline& timeline, const std::string& through) {
  for (const Instant& commit : timeline.commits()) {
    if (through_ < commit.time && commit.time <= through) Add(timeline.ReadCommit(commit));
  }
  through_ = through;
}

void Inventory::Add(const CommitMetadata& commit) {
  std::map<std::string, GroupFiles> touched;
  const auto groups_of = [&](const std::string& partition) -> GroupFiles& {
    const auto [entry, is_new] = touched.try_emplace(partition);
    for (const FileChange& file : is_new ? FilesOf(partition) : std::vector<FileChange>()) AddFile(entry->second, file);
    return entry->second;
  };
  for (const FileChange& file : commit.stats) AddFile(groups_of(file.partition), file);
  for (const auto& [partition, ids] : commit.replaced) {
    for (const std::string& id : ids) groups_of(partition).erase(id);
  }
  for (const auto& [partition, groups] : touched) {
    by_partition_[partition] = Encode(groups);
    if (groups.empty()) by_partition_.erase(partition);
  }
}

}  // namespace lakedex::hudi
