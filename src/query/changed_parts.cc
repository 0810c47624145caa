#include "query/changed_parts.h"

#include <algorithm>
#include <map>
#include <set>

#include <mutex>
#include "base/parallel.h"
#include "index/coverage.h"
#include "source/lineage.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

/// Positions in an old file and in the one that was spliced from it, or is the same.
struct Touched {
  std::vector<int64_t> before;
  std::vector<int64_t> after;
  int64_t first_appended = INT64_MAX;
};

/// Where the row at `position` is once the rows at `deleted` have gone; negative if it is one of them.
int64_t AfterDeletes(int64_t position, std::span<const int64_t> deleted) {
  const auto next = std::ranges::lower_bound(deleted, position);
  return position < 0 || (next != deleted.end() && *next == position) ? -1 : position - (next - deleted.begin());
}

/// The reverse, for a row that the parent had; negative for an appended one.
int64_t BeforeStep(int64_t position, const SpliceStep& step) {
  const auto is_before = [&](const int64_t& deleted) { return deleted - (&deleted - step.deleted.data()) <= position; };
  const int64_t earlier = position + (std::ranges::partition_point(step.deleted, is_before) - step.deleted.begin());
  return position < 0 || earlier >= step.parent_rows ? -1 : earlier;
}

Touched FollowSteps(std::span<const SpliceStep> steps, std::vector<int64_t> hidden_before,
                    std::span<const int64_t> hidden_after, const std::string& ignored_column) {
  Touched touched = {std::move(hidden_before)};
  const auto add_origins = [&](std::span<const int64_t> positions, size_t steps_taken) {
    for (int64_t position : positions) {
      for (size_t step = steps_taken; step > 0; --step) position = BeforeStep(position, steps[step - 1]);
      if (position >= 0) touched.before.push_back(position);
    }
  };
  add_origins(hidden_after, steps.size());
  int64_t old_rows = steps.empty() ? INT64_MAX : steps[0].parent_rows;
  for (size_t i = 0; i < steps.size(); ++i) {
    add_origins(steps[i].deleted, i);
    for (const auto& [column, positions] : steps[i].changed) {
      if (column != ignored_column) add_origins(positions, i);
    }
    old_rows -= std::ranges::lower_bound(steps[i].deleted, old_rows) - steps[i].deleted.begin();
  }
  std::ranges::sort(touched.before);
  touched.before.erase(std::ranges::unique(touched.before).begin(), touched.before.end());
  for (int64_t position : touched.before) {
    for (const SpliceStep& step : steps) position = AfterDeletes(position, step.deleted);
    if (position >= 0) touched.after.push_back(position);
  }
  touched.first_appended = old_rows;
  return touched;
}

SplitPart PartAt(std::span<const int64_t> positions, int64_t and_from = INT64_MAX) {
  SplitPart part = {IntervalRows()};
  for (const int64_t position : positions) part.rows.Append(position, position + 1);
  part.rows.Append(and_from, INT64_MAX / 2);
  return part;
}

std::vector<int64_t> HiddenRows(const SourceSplit& split) {
  return split.ReadChanges(arrow::schema(arrow::FieldVector())).deleted;
}

}  // namespace

ChangedParts::ChangedParts(const IndexedTable& older, const IndexedTable& newer) {
  const bool has_same_columns = older.snapshot->schema()->Equals(*newer.snapshot->schema());
  std::map<std::string, SplitPtr> old_splits;
  for (const SplitPtr& split : AllSplits(*older.snapshot)) old_splits[split->Name()] = split;
  for (const SplitPtr& split : AllSplits(*newer.snapshot)) {
    if (old_splits.erase(split->Name()) == 0) after.push_back({split});
  }
  for (const auto& [name, split] : old_splits) before.push_back({split});
  std::map<std::string, PartToRead*> by_location;
  for (PartToRead& old : before) {
    if (!old.split->file().location.empty()) by_location[old.split->file().location] = &old;
  }

  const SourceTraits traits = newer.snapshot->traits();
  std::mutex mutex;
  const auto claim = [&](const std::string& location) -> PartToRead* {
    const std::scoped_lock lock(mutex);
    const auto entry = by_location.extract(location);
    return entry ? entry.mapped() : nullptr;
  };
  ParallelFor(after.size(), [&](size_t i) {
    const std::string& location = after[i].split->file().location;
    PartToRead* old = claim(location);
    std::vector<SpliceStep> steps;
    if (old == nullptr && traits.splices_files && has_same_columns && !location.empty())
      steps = ReadLineage(OpenAsListed(location, newer.options), NameOf(location));
    auto first = steps.end();
    while (old == nullptr && first != steps.begin()) old = claim(JoinPath(ParentOf(location), (--first)->parent));
    if (old == nullptr) return;
    const Touched touched = FollowSteps({first, steps.end()}, HiddenRows(*old->split), HiddenRows(*after[i].split),
                                        traits.file_name_column);
    old->part = PartAt(touched.before);
    after[i].part = PartAt(touched.after, touched.first_appended);
  });
}

}  // namespace lakedex
