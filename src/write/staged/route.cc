#include "write/staged/route.h"

#include <arrow/table.h>

#include "write/prepare/prepare_batch.h"
#include "write/staged/regroup.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RouteRules, checks_all, completes, replaced)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RouteTask, rows, is_regrouped, how)

namespace {

Routed RouteShare(const BatchContext& context, const RouteTask& task) {
  const WriteInput input = {{task.rows.Read(context.scratch())}, context.rules().columns.kind};
  if (!input.rows) return {};
  Batch batch = PrepareBatch(context.table(), context.rules(), input);
  auto located = task.is_regrouped ? std::optional(ReadLocated(*input.rows->column(0))) : std::nullopt;
  Resolution resolution = RouteRows(context.table(), context.rules(), task.how, input, batch, std::move(located));
  if (resolution.needs_whole_rows) return {.needs_whole_rows = true};
  if (!resolution.to_compact.empty()) return {.plan = {.to_compact = resolution.to_compact}};
  const ColumnPtr numbers = input.rows->column(task.is_regrouped ? 1 : 0);
  return Routed::Write(context, batch, std::move(resolution),
                       task.how.completes ? std::vector<int64_t>() : Numbers(*numbers));
}

constexpr Job kRouteShare = {"route rows", RouteShare};

}  // namespace

Routed Routed::Write(const BatchContext& context, const Batch& batch, Resolution resolution,
                     std::span<const int64_t> numbers) {
  const BatchRules& rules = context.rules();
  Routed routed = {.plan = {.row_bytes = EstimateRowBytes(context.table(), rules, batch, resolution.unplaced),
                            .repeats_keys = resolution.repeats_keys,
                            .is_narrow = rules.IsNarrow(batch),
                            .counts = resolution.counts,
                            .ledger = std::move(resolution.ledger)}};
  if (!resolution.reindexed.empty()) routed.reindexed = ListsOf(context.scratch(), resolution.reindexed);
  std::vector<GroupChanges> groups = std::move(resolution.groups);
  for (auto& [partition, rows] : resolution.unplaced)
    groups.push_back({.file = {partition}, .inserts = std::move(rows)});
  std::ranges::sort(groups, {},
                    [](const GroupChanges& changes) { return std::tie(changes.file.partition, changes.file.file_id); });

  std::vector<int64_t> order;
  std::vector<int64_t> tags;
  for (const GroupChanges& changes : std::exchange(groups, {})) {
    routed.plan.groups.push_back(changes.Plan());
    for (const RowsAt* some : {&changes.updates, &changes.deletes}) {
      order.insert(order.end(), some->rows.begin(), some->rows.end());
      tags.insert(tags.end(), some->positions.begin(), some->positions.end());
    }
    order.insert(order.end(), changes.inserts.begin(), changes.inserts.end());
    for (const int64_t row : changes.inserts) tags.push_back(numbers.empty() ? row : numbers[row]);
  }
  const TablePtr rows = rules.format->key_as_column.empty() || rules.columns.is_addressed()
                            ? WithColumn(*batch.rows, "", batch.key_column)
                            : batch.rows;
  routed.run = Run::Write(context.scratch(), *rows, order, NumberColumn(std::move(tags)));
  return routed;
}

std::vector<Routed> RouteShares(const BatchContext& context, const std::vector<RouteTask>& tasks) {
  return kRouteShare.Run(context, tasks);
}

void AddRouteJobs(Jobs& jobs) { kRouteShare.AddTo(jobs); }

}  // namespace lakedex
