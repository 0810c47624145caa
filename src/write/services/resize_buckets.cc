#include "write/services/resize_buckets.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/random.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/keys/row_keys.h"
#include "source/hudi/meta_columns.h"
#include "write/commit/transaction.h"
#include "write/services/cluster_plan.h"
#include "write/services/compact.h"
#include "write/services/plans.h"
#include "write/tasks/base_file.h"
#include "write_index/bucket/bucket_hash.h"
#include "write_index/bucket/hash_ring.h"

namespace lakedex {
namespace {

struct BucketBounds {
  explicit BucketBounds(const WriteSettings& settings)
      : split_bytes(PositiveOption(settings.options, "hoodie.bucket.index.split.threshold").value_or(2) *
                    static_cast<double>(settings.files.max_bytes)),
        merge_bytes(PositiveOption(settings.options, "hoodie.bucket.index.merge.threshold").value_or(0.2) *
                    static_cast<double>(settings.files.max_bytes)),
        min_buckets(IntegerOption(settings.options, "hoodie.bucket.index.min.num.buckets", 1)
                        .value_or(BucketCount(settings.options))),
        max_buckets(IntegerOption(settings.options, "hoodie.bucket.index.max.num.buckets", 1).value_or(INT32_MAX)) {}

  double split_bytes;
  double merge_bytes;
  int64_t min_buckets;
  int64_t max_buckets;
};

/// A new bucket takes the rows of its sources that the new ring gives it.
struct NewBucket {
  HashRing::Node node;
  std::vector<FileSlice> sources;
};

struct Resize {
  HashRing ring;
  std::vector<NewBucket> buckets;
};

Resize PlanResize(const hudi::Snapshot& table, const HashRing& old, const BucketBounds& limits) {
  Resize resize = {{.partition = old.partition, .sequence = old.sequence + 1}};
  const auto add = [&](int32_t value, std::vector<FileSlice> sources) {
    resize.buckets.push_back({resize.ring.nodes.emplace_back(HashRing::Node{value, RandomUuid()}), std::move(sources)});
  };
  const auto slice_of = [&](size_t node) { return table.FindSlice(old.partition, old.nodes[node].file_id()); };
  const auto bytes_of = [&](size_t node) {
    return slice_of(node) ? static_cast<double>(hudi::SizeOf(*slice_of(node))) : 0;
  };

  int64_t count = std::ssize(old.nodes);
  for (size_t node = 0; node < old.nodes.size(); ++node) {
    if (const auto middle = old.MiddleOf(node);
        middle && bytes_of(node) > limits.split_bytes && count < limits.max_buckets) {
      for (const int32_t value : {*middle, old.nodes[node].value}) add(value, {*slice_of(node)});
      ++count;
      continue;
    }
    std::vector<FileSlice> merged;
    size_t last = node;
    for (double bytes = 0; slice_of(last); ++last, --count) {
      merged.push_back(*slice_of(last));
      bytes += bytes_of(last);
      const bool takes_next = last + 1 < old.nodes.size() && slice_of(last + 1) &&
                              std::max(bytes, bytes_of(last + 1)) <= limits.merge_bytes;
      if (!takes_next || count <= limits.min_buckets) break;
    }
    if (last == node) {
      resize.ring.nodes.push_back(old.nodes[node]);
    } else {
      add(old.nodes[last].value, std::move(merged));
      node = last;
    }
  }
  std::ranges::sort(resize.ring.nodes, {}, &HashRing::Node::value);
  return resize;
}

std::vector<Resize> PlanResizes(const hudi::Snapshot& table, const BucketBounds& limits) {
  const GroupSet clustered = GroupsAwaitingClustering(table.timeline());
  std::vector<Resize> resizes;
  for (const std::string& partition : table.Partitions()) {
    const std::optional<HashRing> ring = HashRing::Load(table, partition);
    if (!ring || std::ranges::count(clustered, partition, &GroupSet::value_type::first) > 0) continue;
    if (Resize resize = PlanResize(table, *ring, limits); !resize.buckets.empty()) resizes.push_back(std::move(resize));
  }
  return resizes;
}

std::vector<FileSlice> SourcesOf(const std::vector<Resize>& resizes) {
  std::vector<FileSlice> sources;
  for (const Resize& resize : resizes) {
    for (const NewBucket& bucket : resize.buckets) {
      const bool is_second_half = !sources.empty() && sources.back().file_id == bucket.sources[0].file_id;
      if (!is_second_half) sources.insert(sources.end(), bucket.sources.begin(), bucket.sources.end());
    }
  }
  return sources;
}

/// The first source is spliced, less the rows that now belong elsewhere; the others, which are small, are appended.
void WriteBucket(const hudi::Snapshot& table, const HashRing& ring, const NewBucket& bucket,
                 const WriteSettings& settings, hudi::WriteStat& stat) {
  const SchemaPtr schema = hudi::WithMetaColumns(*table.schema());
  const BucketHasher hasher = BucketHasher::For(table.config(), settings.options);
  const auto base_of = [&](const FileSlice& source) {
    const std::optional<FileSlice> slice = table.FindSlice(source.partition, source.file_id);
    if (!slice->logs.empty())
      Fail(ErrorKind::kConflict,
           "cannot resize the buckets of {} while a log compaction is pending. Finish it with Spark.",
           table.location());
    return slice->base->path;
  };
  const pq::File parent(table.storage(), base_of(bucket.sources[0]));
  pq::Edit edit = {.replacements = Unwrap(arrow::Table::MakeEmpty(schema))};
  for (const pq::RowGroup& group : parent.row_groups()) {
    hudi::VisitKeys(table, parent, group, [&](int64_t first, std::span<const std::string_view> keys) {
      for (int64_t i = 0; i < std::ssize(keys); ++i) {
        if (bucket.sources.size() == 1 && ring.nodes[ring.OwnerOf(hasher.RingHash(keys[i]))].value != bucket.node.value)
          edit.deleted.push_back(first + i);
      }
    });
  }
  std::vector<TablePtr> appended = {edit.replacements};
  for (const FileSlice& source : std::span(bucket.sources).subspan(1)) {
    const pq::File file(table.storage(), base_of(source));
    for (size_t group = 0; group < file.row_groups().size(); ++group) appended.push_back(file.Read(group, schema));
  }
  edit.appended = Unwrap(arrow::ConcatenateTables(appended));
  StoreBaseFile(table.storage(), &parent, std::move(edit), settings.files, stat);
  stat.inserted = stat.rows;
}

}  // namespace

void ResizeBuckets(LockedTable& locked, const WriteSettings& settings, ServiceResult& result) {
  std::vector<Resize> resizes = PlanResizes(locked.snapshot(), BucketBounds(settings));
  if (resizes.empty()) return;
  const std::vector<FileSlice> sources = SourcesOf(resizes);
  AppendPaths(sources, result.files);
  for (const Resize& resize : resizes) result.files_written += std::ssize(resize.buckets);
  if (settings.services.dry_run) return;
  CompactGroups(locked, settings, sources);

  const hudi::Snapshot& table = locked.snapshot();
  const std::string instant = table.timeline().NextTime();
  hudi::CommitMetadata commit = {.operation = "CLUSTER", .schema = table.avro_schema()};
  std::vector<FileSlice> compacted;
  for (const FileSlice& source : sources) {
    commit.replaced[source.partition].push_back(source.file_id);
    compacted.push_back(*table.FindSlice(source.partition, source.file_id));
  }
  std::vector<std::pair<const HashRing*, const NewBucket*>> tasks;
  for (Resize& resize : resizes) {
    resize.ring.instant = instant;
    for (const NewBucket& bucket : resize.buckets) {
      const std::string id = bucket.node.file_id();
      commit.stats.push_back(
          {resize.ring.partition, id, JoinPath(resize.ring.partition, hudi::BaseFileName(id, instant))});
      tasks.emplace_back(&resize.ring, &bucket);
    }
  }
  Transaction transaction(table, settings.options, hudi::action::kClustering, instant);
  transaction.Begin(commit.stats, ClusterPlanFile(table.storage(), {.groups = {{compacted}}}));
  ParallelFor(tasks.size(),
              [&](size_t i) { WriteBucket(table, *tasks[i].first, *tasks[i].second, settings, commit.stats[i]); });
  for (const Resize& resize : resizes) transaction.PutFile(resize.ring.path(), resize.ring.Serialize());
  transaction.Commit(commit, {});
  for (const Resize& resize : resizes) table.storage().PutIfAbsent(resize.ring.commit_marker_path(), "");
  locked.Refresh();
  result.instant = instant;
}

}  // namespace lakedex
