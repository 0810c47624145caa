#include "write/plan/route.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/columns.h"
#include "base/overlap.h"
#include "lakedex/commit.h"
#include "write/core/counts.h"
#include "write/core/settings.h"
#include "write/plan/complete_rows.h"
#include "write/plan/fold_events.h"
#include "write/plan/kept_rows.h"
#include "write/plan/key_scope.h"
#include "write/plan/late_rows.h"
#include "write/plan/match.h"
#include "write/plan/moves.h"
#include "write/plan/overwrite.h"
#include "write/prepare/combine.h"
#include "write/prepare/prepare_batch.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

/// For an insert: whether it stores a key for the second time.
bool RepeatsKeys(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch) {
  const KeyBatch distinct = WithFirstRows(batch.keys, FirstRowsOfKeys(batch.keys, rules.traits.global));
  if (ListedRows(distinct).size() < ListedRows(batch.keys).size()) return true;
  return !ReplacesGroups(rules.settings.operation) && !rules.Locate(table, distinct, /*anywhere=*/false).groups.empty();
}

Locations LocateRows(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch) {
  if (rules.looks_up || rules.traits.assigns_groups) return rules.Locate(table, batch.keys, rules.by_key_alone);
  if (!rules.guards_kept_keys) return {};
  return rules.Locate(table, WithFirstRows(batch.keys, FirstRowsOfKeys(batch.keys, true)), /*anywhere=*/false);
}

Resolution RouteByKey(const WritableSnapshot& table, const BatchRules& rules, const RouteRules& how, Batch& batch,
                      std::optional<Locations> located) {
  if (!located) {
    if (rules.combines) Combine(batch, rules.traits.global || rules.by_key_alone);
    located = LocateRows(table, rules, batch);
  }
  if (rules.guards_kept_keys) CheckNoKeyIsKept(table, batch.keys, std::exchange(*located, {}).groups, how.replaced);
  const std::vector<bool> is_late = FindLateRows(table, rules, batch);
  const bool checks_all = how.checks_all || !is_late.empty();
  Resolution resolution =
      Resolve(rules, batch, MatchByKey(table, rules, batch, *std::move(located), checks_all), is_late);
  resolution.repeats_keys = rules.counts_repeats && RepeatsKeys(table, rules, batch);
  return resolution;
}

Resolution RouteEvents(const WritableSnapshot& table, const BatchRules& rules, const EventLog& events, Batch& batch) {
  FoldedEvents folded = FoldEvents(table, rules, events, batch);
  batch = std::move(folded.batch);
  Resolution resolution =
      Resolve(rules, batch, MatchByAddress(table, rules, batch, /*is_statement=*/false, std::move(folded.known)));
  AddCounts(folded.counts, resolution.counts);
  resolution.ledger = std::move(folded.ledger);
  return resolution;
}

Resolution RouteChanges(const WritableSnapshot& table, const BatchRules& rules, const RouteRules& how,
                        const WriteInput& input, Batch& batch, std::optional<Locations> located) {
  // Completing drops the deletes of absent rows. Otherwise, only those that win within the batch count.
  std::string deletes = how.completes ? RememberDeletes(table, rules, batch) : "";
  Commit completing;
  if (how.completes) batch = PrepareBatch(table, rules, CompleteRows(table, rules, input, batch, completing));
  Resolution resolution = how.completes || input.is_addressed()
                              ? Resolve(rules, batch, MatchByAddress(table, rules, batch, !how.completes),
                                        FindLateRows(table, rules, batch))
                              : RouteByKey(table, rules, how, batch, std::move(located));
  AddCounts(completing, resolution.counts);
  resolution.ledger.deletes = how.completes ? std::move(deletes) : RememberDeletes(table, rules, batch);
  return resolution;
}

}  // namespace

Resolution RouteRows(const WritableSnapshot& table, const BatchRules& rules, const RouteRules& how,
                     const WriteInput& input, Batch& batch, std::optional<Locations> located) {
  const OverlapScope overlap(table.folder()->is_remote());
  Resolution resolution = input.events ? RouteEvents(table, rules, *input.events, batch)
                                       : RouteChanges(table, rules, how, input, batch, std::move(located));
  if (!resolution.to_compact.empty() || resolution.needs_whole_rows) return resolution;
  CheckKeyScope(table, rules, batch, resolution);
  TakePartitionValues(resolution.kept, rules, batch);
  if (rules.shape.marks_deletes) MoveUpdates(batch, resolution);
  AddOrigins(rules, resolution, batch);
  return resolution;
}

/// Small batches are not worth a trial, and get an upper bound.
double EstimateRowBytes(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch,
                        const std::vector<PartitionRows>& unplaced) {
  if (unplaced.empty()) return 1;
  constexpr double kMetaBytes = 40;
  constexpr double kTrialRows = 1 << 14;
  constexpr double kTrialBytes = 16 << 20;
  const auto size_of = [](const PartitionRows& partition) { return partition.rows.size(); };
  const std::span<const int64_t> rows = std::ranges::max_element(unplaced, {}, size_of)->rows;
  // A task holds its rows in memory, however well they compress.
  const auto max_task_bytes =
      static_cast<double>(std::min<int64_t>(rules.settings.resources.limits->memory_bytes / 3, 1 << 30));
  const auto count = static_cast<double>(batch.rows->num_rows());
  const auto bytes = BytesOf(*batch.rows) + BytesOf(*TableOf({batch.key_column}));
  const double in_memory = static_cast<double>(bytes) / count + kMetaBytes;
  const auto max_bytes = static_cast<double>(rules.settings.files.max_bytes);
  const double least = in_memory * max_bytes / max_task_bytes;
  const auto trial_rows = static_cast<size_t>(std::min(kTrialRows, kTrialBytes / in_memory));
  const std::span<const int64_t> trial = rows.first(std::min(rows.size(), trial_rows));
  if (in_memory * count < max_bytes / 4 || trial.size() < 100) return std::max(in_memory, least);
  const int64_t trial_bytes = table.NewWriter(rules.format->schema, "")->EncodedBytes(batch, trial);
  return std::max(static_cast<double>(trial_bytes) / static_cast<double>(trial.size()), least);
}

}  // namespace lakedex
