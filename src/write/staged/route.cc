#include "write/staged/route.h"

#include <arrow/table.h>

#include "base/errors.h"
#include "write/plan/packing.h"
#include "write/staged/regroup.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RouteTask, rows, is_regrouped, checks_all, replaced)

namespace {

Routed RouteShare(const BatchSite& site, const RouteTask& task) {
  const TablePtr rows = task.rows.Read(site.scratch());
  if (!rows) return {};
  const BatchRules& rules = site.rules();
  Batch batch = rules.Prepare(site.table(), {rows});
  Locations located;
  if (task.is_regrouped) {
    located.groups = ReadLocated(*rows->column(0));
  } else {
    if (rules.combines) batch.Combine(rules.traits.global);
    if (rules.asks_index) located = rules.OpenIndex(site.table())->Locate(batch.keys);
  }
  Resolution resolution = rules.Resolve(site.table(), batch, std::move(located.groups), task.replaced, task.checks_all);
  if (!resolution.to_compact.empty()) return {.to_compact = resolution.to_compact};
  resolution.counts.lookup = located.stats;
  return Routed::Write(site, batch, std::move(resolution), Numbers(*rows->column(task.is_regrouped ? 1 : 0)));
}

constexpr Job kRouteShare = {"route rows", RouteShare};

}  // namespace

Routed Routed::Write(const BatchSite& site, const Batch& batch, Resolution resolution,
                     std::span<const int64_t> numbers) {
  Routed routed = {.row_bytes = EstimateRowBytes(batch, resolution.unplaced, site.rules().settings.files),
                   .counts = resolution.counts};
  std::vector<Task> tasks = std::move(resolution.tasks);
  for (auto& [partition, rows] : resolution.unplaced)
    tasks.push_back({.partition = partition, .inserts = std::move(rows)});
  std::ranges::sort(tasks, {}, [](const Task& task) { return std::tie(task.partition, task.file_id); });
  std::vector<int64_t> order;
  std::vector<int64_t> tags;
  for (const Task& task : std::exchange(tasks, {})) {
    routed.tasks.push_back(TaskOutline::Of(task));
    for (const RowsAt* some : {&task.updates, &task.deletes}) {
      order.insert(order.end(), some->rows.begin(), some->rows.end());
      if (some->has_positions()) tags.insert(tags.end(), some->positions.begin(), some->positions.end());
      tags.resize(order.size(), -1);
    }
    order.insert(order.end(), task.inserts.begin(), task.inserts.end());
    for (const int64_t row : task.inserts) tags.push_back(numbers[row]);
  }
  const TablePtr rows =
      KeyColumnOf(site.rules()).empty()
          ? Unwrap(batch.rows->AddColumn(batch.rows->num_columns(), arrow::field("", arrow::utf8()), batch.key_column))
          : batch.rows;
  routed.run = Run::Write(site.scratch(), *rows, order, NumberColumn(std::move(tags)));
  return routed;
}

std::string KeyColumnOf(const BatchRules& rules) {
  const std::vector<std::string>& fields = rules.generator.key_fields;
  const FieldPtr field =
      fields.empty() || rules.generator.names_key_fields ? nullptr : rules.schema.arrow->GetFieldByName(fields[0]);
  return field && field->type()->id() == arrow::Type::STRING ? field->name() : "";
}

std::vector<Routed> RouteShares(const BatchSite& site, const std::vector<RouteTask>& tasks) {
  return kRouteShare.Run(site, tasks);
}

void AddRouteJobs(Jobs& jobs) { kRouteShare.AddTo(jobs); }

}  // namespace lakedex
