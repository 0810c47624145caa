#include "table/hudi/check/find_problems.h"

#include <arrow/chunked_array.h>

#include <atomic>

#include <fmt/format.h>
#include "base/limits.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "format/parquet/column_access.h"
#include "shuffle/run.h"
#include "source/file_slices.h"
#include "table/hudi/check/metadata_problems.h"
#include "table/hudi/files/key_footer.h"
#include "table/hudi/files/listing.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "write_index/registry.h"

namespace lakedex::hudi::check {
namespace {

/// Each pass reads all the keys.
constexpr int64_t kLeastRoomBytes = 64 << 10;

/// What is wrong with the key range and the bloom filter of a base file, if anything.
std::string FooterFault(const pq::File& base, bool needs_filter) {
  std::optional<BloomFilter> filter;
  try {
    filter = ReadKeyFilter(base.key_values());
  } catch (const Error& error) {
    return fmt::format("its bloom filter is damaged: {}", error.what());
  }
  if (!filter && needs_filter) return "it has no bloom filter, which Spark's bloom index needs";
  const std::optional<KeyRange> range = KeyRange::Read(base.key_values());
  std::string fault;
  for (const pq::RowGroup& group : base.row_groups()) {
    pq::VisitStrings(base, group, kMetaColumns[kKeyColumn], [&](int64_t, std::span<const std::string_view> keys) {
      for (size_t i = 0; i < keys.size() && fault.empty(); ++i) {
        if (filter && !filter->MayContain(keys[i])) fault = fmt::format("its bloom filter lacks the key '{}'", keys[i]);
        if (range && !range->MayContain(keys[i])) fault = fmt::format("its key range leaves out the key '{}'", keys[i]);
      }
    });
  }
  return fault;
}

/// Cuts slices, which are sorted by partition, into the scopes of an index.
std::map<std::string, std::span<const SliceKeys>> Scopes(std::span<const SliceKeys> slices, bool is_global) {
  if (is_global) return {{"", slices}};
  std::map<std::string, std::span<const SliceKeys>> scopes;
  for (const SliceKeys& slice : slices) {
    std::span<const SliceKeys>& scope = scopes[slice.slice.partition];
    scope = {scope.empty() ? &slice : scope.data(), scope.size() + 1};
  }
  return scopes;
}

class ProblemFinder {
 public:
  ProblemFinder(const Snapshot& table, const StoredOptions& stored)
      : table_(table),
        name_(stored.index()),
        index_(OpenWriteIndex(name_, table, stored.options())),
        metadata_(table, findings_) {}

  Findings Run() && {
    const std::vector<std::string> partitions = table_.Partitions();
    if (index_->traits().global || metadata_.has_global_index()) {
      CheckPartitions(partitions);
    } else {
      for (const std::string& partition : partitions) CheckPartitions({&partition, 1});
    }
    if (is_whole()) {
      metadata_.CheckOtherScopes();
      metadata_.CheckFileList();
    }
    for (auto& [group, positions] : findings_.misplaced) std::ranges::sort(positions);
    return std::move(findings_);
  }

 private:
  /// An index cannot be judged against data that is partly unknown.
  bool is_whole() const { return !findings_.Has(kind::kMissingFile) && !findings_.Has(kind::kDamagedFile); }

  void CheckPartitions(std::span<const std::string> partitions) {
    std::vector<SliceKeys> slices = ListSlices(partitions);
    const auto passes = static_cast<uint64_t>(Inspect(slices) / room_bytes_ + 1);
    if (passes == 1) return CheckKeys(slices, Pass());
    Step step("check keys", static_cast<int64_t>(passes));
    for (Pass pass = {.count = passes}; pass.number < passes; ++pass.number, step.Advance()) {
      for (SliceKeys& slice : slices) slice.Forget();
      ReleaseFreedMemory();
      ParallelFor(slices.size(), [&](size_t i) { slices[i].Read(table_, pass); });
      CheckKeys(slices, pass);
    }
  }

  void CheckKeys(std::span<const SliceKeys> slices, Pass pass) {
    const bool is_global = index_->traits().global;
    for (const auto& [scope, in_scope] : Scopes(slices, is_global)) {
      const StoredKeys stored(in_scope, pass);
      CheckDoubles(scope, stored);
      if (!is_whole()) continue;
      CheckWriteIndex(stored);
      if (is_global == metadata_.has_global_index()) metadata_.CheckRecordIndex(scope, stored);
    }
    if (!is_whole() || is_global == metadata_.has_global_index()) return;
    for (const auto& [scope, in_scope] : Scopes(slices, !is_global))
      metadata_.CheckRecordIndex(scope, StoredKeys(in_scope, pass));
  }

  std::vector<SliceKeys> ListSlices(std::span<const std::string> partitions) {
    std::vector<SliceKeys> slices;
    for (const std::string& partition : partitions) {
      try {
        const size_t before = slices.size();
        for (FileSlice& slice : table_.Slices(partition)) slices.push_back({std::move(slice)});
        if (slices.size() == before || IsPartition(table_.storage(), partition)) continue;
        findings_.Add(kind::kMissingMarker, partition,
                      [] { return fmt::format("its {} is gone, so Spark may not see its rows", kPartitionMarker); });
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kCorrupt) throw;
        findings_.Add(kind::kMissingFile, partition, [&] { return error.what(); });
      }
    }
    return slices;
  }

  /// Checks each file by itself. Gives the bytes that it takes to work on all the keys, which it keeps if they fit.
  int64_t Inspect(std::vector<SliceKeys>& slices) {
    const OverlapScope overlap(table_.storage().is_remote());
    std::atomic<int64_t> bytes = 0;
    std::atomic<int64_t> keys = 0;
    const std::vector<std::string> faults = ParallelMap("check files", slices, [&](SliceKeys& read) -> std::string {
      try {
        read.Read(table_, Pass());
        keys += std::ssize(read.keys);
        bytes += WorkingBytes(*TableOf({read.column}));
        if (bytes >= room_bytes_) read.Forget();
        return read.slice.base && table_.config().has_meta_fields() && !table_.config().has_orc_files()
                   ? FooterFault(*OpenBaseFile(table_, read.slice), index_->traits().needs_key_filters)
                   : "";
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kCorrupt) throw;
        read = {.slice = read.slice, .is_damaged = true};
        return error.what();
      }
    });
    findings_.report.keys_checked += keys;
    for (size_t i = 0; i < slices.size(); ++i) {
      findings_.report.files_checked += std::ssize(FilesOf(slices[i].slice));
      if (faults[i].empty()) continue;
      findings_.Add(slices[i].is_damaged ? kind::kDamagedFile : kind::kKeyFooter, slices[i].path(),
                    [&] { return faults[i]; });
      if (!slices[i].is_damaged) findings_.bad_footers.insert(slices[i].group());
    }
    return bytes;
  }

  void CheckDoubles(const std::string& scope, const StoredKeys& stored) {
    for (const auto& doubled : stored.doubled()) {
      const std::string key(stored.keys()[doubled.first]);
      const std::vector<StoredKeys::Copy>& copies = doubled.second;
      for (const StoredKeys::Copy& copy : copies) {
        findings_.doubled[{scope, key}].push_back({stored.slices()[copy.slice].group(), copy.position});
      }
      findings_.Add(kind::kDoubledKey, stored.slices()[copies[1].slice].path(), [&] {
        return fmt::format("the key '{}' has {} rows; the first is in {}", key, copies.size(),
                           stored.FirstHolder(doubled.first).path());
      });
    }
  }

  /// For an index that computes where keys go, or that keeps entries outside the table.
  void CheckWriteIndex(const StoredKeys& stored) {
    const WriteIndexTraits traits = index_->traits();

    if (stored.keys().empty() || traits.kept_by_commit || (traits.implicit_with_storage && !traits.assigns_groups))
      return;
    KeyBatch batch = {.keys = stored.keys()};
    for (int32_t id = 0; id < std::ssize(batch.keys); ++id) {
      const std::string& partition = stored.FirstHolder(id).slice.partition;
      if (batch.partitions.empty() || batch.partitions.back().partition != partition)
        batch.partitions.push_back({partition});
      batch.partitions.back().rows.push_back(id);
    }
    Locations located;
    try {
      located = index_->Locate(batch);
    } catch (const Error& error) {
      if (!traits.assigns_groups || error.kind() != ErrorKind::kInvalidArgument) throw;
      return findings_.Add(kind::kWrongBucket, batch.partitions[0].partition, [&] { return error.what(); });
    }
    std::vector<const GroupRows*> group_of(batch.keys.size());
    for (const GroupRows& group : located.groups) {
      for (const int64_t id : group.rows) {
        if (group_of.at(id) == nullptr || stored.IsIn(static_cast<int32_t>(id), {group.partition, group.file_id}))
          group_of[id] = &group;
      }
    }
    for (const SliceKeys& slice : stored.slices()) CheckPlaces(stored, slice, group_of);
  }

  void CheckPlaces(const StoredKeys& stored, const SliceKeys& slice, std::span<const GroupRows* const> group_of) {
    const bool has_buckets = index_->traits().assigns_groups;
    for (int64_t i = 0; i < std::ssize(slice.keys); ++i) {
      const std::string_view key = slice.keys[i];
      const int32_t id = stored.Find(key);
      const GroupRows* group = group_of[id];
      if (group != nullptr && group->file_id == slice.slice.file_id && group->partition == slice.slice.partition)
        continue;
      if (has_buckets) {
        findings_.misplaced[slice.group()].push_back(slice.PositionOf(i));
        findings_.Add(kind::kWrongBucket, slice.path(),
                      [&] { return fmt::format("the key '{}' belongs in another bucket", key); });
      } else if (group == nullptr || !stored.IsIn(id, {group->partition, group->file_id})) {
        findings_.unindexed[slice.group()].emplace_back(key);
        findings_.Add(kind::kIndexEntry, slice.path(),
                      [&] { return fmt::format("the index '{}' does not lead here for the key '{}'", name_, key); });
      }
    }
  }

  const Snapshot& table_;
  std::string name_;
  std::unique_ptr<WriteIndex> index_;
  const int64_t room_bytes_ = std::max(table_.resources().limits->spill_bytes, kLeastRoomBytes);
  Findings findings_;
  MetadataProblems metadata_;
};

}  // namespace

Findings FindProblems(const Snapshot& table, const StoredOptions& stored) {
  Snapshot strict(table.shared_storage(), table.config(), std::nullopt, table.resources());
  strict.ExpectWholeHistory();
  return ProblemFinder(strict, stored).Run();
}

}  // namespace lakedex::hudi::check
