#include "table/hudi/services/resize_buckets.h"

#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/random.h"
#include "table/hudi/commit/transaction.h"
#include "table/hudi/indexes/bucket_hash.h"
#include "table/hudi/indexes/hash_ring.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/plans/cluster_plan.h"
#include "table/hudi/plans/plans.h"
#include "table/hudi/services/compact.h"
#include "table/hudi/snapshot/row_keys.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "table/hudi/write/base_file.h"

namespace lakedex::hudi {
namespace {

struct BucketBounds {
  explicit BucketBounds(const Settings& settings)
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

Resize PlanResize(const Snapshot& table, const HashRing& old, const BucketBounds& limits) {
  Resize resize = {{.partition = old.partition, .sequence = old.sequence + 1}};
  const auto add = [&](int32_t value, std::vector<FileSlice> sources) {
    resize.buckets.push_back({resize.ring.nodes.emplace_back(HashRing::Node{value, RandomUuid()}), std::move(sources)});
  };
  const auto slice_of = [&](size_t node) { return table.FindSlice(old.partition, old.nodes[node].file_id()); };
  const auto bytes_of = [&](size_t node) { return slice_of(node) ? static_cast<double>(SizeOf(*slice_of(node))) : 0; };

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

std::vector<Resize> PlanResizes(const Snapshot& table, const BucketBounds& limits) {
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
void WriteBucket(const WriteSnapshot& table, const HashRing& ring, const NewBucket& bucket, const Settings& settings,
                 FileChange& stat) {
  const SchemaPtr schema = table.StoredSchema(*table.schema());
  const BucketHasher hasher = BucketHasher::For(table.config(), settings.options);

  const std::unique_ptr<pq::File> parent = OpenBaseFile(table, bucket.sources[0]);
  pq::Edit edit = {.replacements = Unwrap(arrow::Table::MakeEmpty(schema))};
  for (const pq::RowGroup& group : parent->row_groups()) {
    VisitKeys(table, *parent, group, [&](int64_t first, std::span<const std::string_view> keys) {
      for (int64_t i = 0; i < std::ssize(keys); ++i) {
        if (bucket.sources.size() == 1 && ring.nodes[ring.OwnerOf(hasher.RingHash(keys[i]))].value != bucket.node.value)
          edit.deleted.push_back(first + i);
      }
    });
  }
  std::vector<TablePtr> appended = {edit.replacements};
  for (const FileSlice& source : std::span(bucket.sources).subspan(1)) {
    const std::unique_ptr<pq::File> file = OpenBaseFile(table, source);
    for (size_t group = 0; group < file->row_groups().size(); ++group) appended.push_back(file->Read(group, schema));
  }
  edit.appended = Unwrap(arrow::ConcatenateTables(appended));
  StoreBaseFile(table.storage(), parent.get(), std::move(edit), settings.files, stat);
  stat.inserted = stat.rows;
}

Change PlanChange(LockedTable& locked, const std::vector<Resize>& resizes) {
  const WriteSnapshot& table = locked.snapshot();
  Change change = {.replaced = SourcesOf(resizes), .keeps_rows = true};
  CommitIntent intent = {.action = action::kClustering,
                         .commit = {"CLUSTER"},
                         .plan = ClusterPlanFile(table.storage(), {.groups = {{change.replaced}}})};
  for (const Resize& resize : resizes) intent.buckets.rings[resize.ring.partition] = resize.ring;
  change.transaction = NewTransaction(locked, std::move(intent));
  std::vector<std::pair<const HashRing*, const NewBucket*>> tasks;
  for (const Resize& resize : resizes) {
    for (const NewBucket& bucket : resize.buckets) {
      change.files.push_back(change.transaction->NameFile({resize.ring.partition, bucket.node.file_id()}));
      tasks.emplace_back(&resize.ring, &bucket);
    }
  }
  change.run_tasks = [&table, tasks](const Change& planned) {
    FileChanges done = {planned.files};
    ParallelFor(tasks.size(), [&](size_t i) {
      WriteBucket(table, *tasks[i].first, *tasks[i].second, table.settings(), done.written[i]);
    });
    return done;
  };
  return change;
}

/// The buckets' sources as they are once their logs are folded; false if a rival has resized or logged meanwhile.
bool CompactSources(LockedTable& locked, std::vector<Resize>& resizes) {
  CompactGroups(locked, SourcesOf(resizes));
  for (Resize& resize : resizes) {
    for (NewBucket& bucket : resize.buckets) {
      for (FileSlice& source : bucket.sources) {
        const std::optional<FileSlice> now = locked.snapshot().FindSlice(source.partition, source.file_id);
        if (!now || !now->logs.empty()) return false;
        source = *now;
      }
    }
  }
  return true;
}

}  // namespace

void ResizeBuckets(LockedTable& locked, ServiceResult& result) {
  std::vector<Resize> resizes;
  std::vector<FileSlice> sources;
  const std::optional<Committed> done = RunAndRefresh(locked, [&]() -> std::optional<Change> {
    resizes = PlanResizes(locked.snapshot(), BucketBounds(locked.settings()));
    sources = SourcesOf(resizes);
    if (resizes.empty() || locked.settings().services.dry_run) return std::nullopt;
    if (CompactSources(locked, resizes)) return PlanChange(locked, resizes);
    Fail(ErrorKind::kConflict,
         "cannot resize the buckets of {}: a pending log compaction or another writer has them. Finish that, and try "
         "again.",
         locked.snapshot().location());
  });
  AppendPaths(sources, result.files);
  for (const Resize& resize : resizes) result.files_written += std::ssize(resize.buckets);
  if (done) result.instant = done->instant;
}

}  // namespace lakedex::hudi
