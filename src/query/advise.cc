#include "query/advise.h"

#include <arrow/table.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/errors.h"
#include "base/text.h"
#include "index/build.h"
#include "index/stores/segment_file.h"
#include "query/index_costs.h"
#include "query/row_stream.h"

namespace lakedex {
namespace {

constexpr cost::Reading kParquet;

struct Proposal {
  IndexAdvice advice;
  double cost_now = 0;
  double cost_then = 0;
};

void AddOnce(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// Sorted by the columns that the filter pins to listed values, and then by one range; or z-ordered by several ranges.
/// It has no columns if the filter is of no use to an index.
IndexDefinition DefinitionFor(const ReadRequest& request, bool covers) {
  const expr::PredicatePtr& filter = request.filter;
  IndexDefinition definition = {.kind = covers ? "covering" : "locator"};
  std::vector<std::string> ranges;
  for (const expr::PredicatePtr& term : expr::Conjuncts(filter)) {
    if (term->kind() != expr::Predicate::Kind::kValues) continue;
    // Neighbouring numbers of a list join into runs.
    const bool is_listed =
        term->values().edges().size() > 4 ||
        expr::Members(term->values()).value_or(std::vector<expr::Value>()).size() * 2 == term->values().edges().size();
    (is_listed ? definition.columns : ranges).push_back(term->columns()[0].name);
  }
  if (definition.columns.empty() && ranges.size() > 1) {
    definition = {.columns = ranges, .kind = "zorder"};
  } else if (!ranges.empty()) {
    definition.columns.push_back(ranges[0]);
  }
  if (!covers) return definition;
  for (const expr::Column& column : filter->AllColumns()) AddOnce(definition.include, column.name);
  for (const int column : request.columns) AddOnce(definition.include, request.table->field(column)->name());
  std::erase_if(definition.include,
                [&](const std::string& name) { return std::ranges::count(definition.columns, name) > 0; });
  return definition;
}

/// At how many places of an index the matches lie.
double RunsOf(const expr::PredicatePtr& filter, const IndexDefinition& definition) {
  double runs = 1;
  for (const expr::PredicatePtr& term : expr::Conjuncts(filter)) {
    if (term->kind() == expr::Predicate::Kind::kValues &&
        std::ranges::count(definition.columns, term->columns()[0].name) > 0)
      runs *= std::max(1.0, static_cast<double>(term->values().edges().size()) / 2);
  }
  return runs;
}

/// By encoding the entries of the first rows.
int64_t EstimateBytes(const IndexedTable& table, const IndexDefinition& definition, double rows) {
  const IndexLayout layout(StateFor(definition, *table.snapshot), *table.snapshot);
  ScanOptions first_rows = {.columns = std::vector<std::string>(), .limit = kSegmentGroupRows};
  for (const int column : TopLevelColumns(layout))
    first_rows.columns->push_back(table.snapshot->schema()->field(column)->name());
  const TablePtr sample = MakeEntries(
      layout, *PickIndexColumns(layout, *RowStream(std::make_shared<Scan::Plan>(table, first_rows)).Next()));
  const int64_t bytes =
      MeasureSegment(SegmentFormat::Of(layout), SortRows(*sample, EntryOrder(layout, *sample), kSegmentGroupRows));
  return static_cast<int64_t>(static_cast<double>(bytes) * rows / static_cast<double>(sample->num_rows()));
}

}  // namespace

std::vector<IndexAdvice> Advise(const IndexedTable& table, std::span<const ScanOptions> queries) {
  const auto rows = static_cast<double>(
      Explain(std::make_shared<Scan::Plan>(table, ScanOptions{.columns = std::vector<std::string>()})).rows);
  std::map<std::pair<std::string, std::vector<std::string>>, Proposal> proposals;
  for (int query = 0; query < std::ssize(queries); ++query) {
    const auto plan = std::make_shared<Scan::Plan>(table, queries[query]);
    const IndexDefinition definition = DefinitionFor(plan->request(), queries[query].columns.has_value());
    const Explanation now = Explain(plan);
    if (definition.columns.empty() || !now.indexes.empty() || now.row_groups_read + now.bytes_read == 0) continue;

    const auto hits = static_cast<double>(now.rows);
    const auto columns = static_cast<double>(plan->request().columns.size());
    const double tested = rows * static_cast<double>(now.files_read) /
                          static_cast<double>(now.files_read + now.files_skipped) *
                          static_cast<double>(now.row_groups_read + 1) /
                          static_cast<double>(now.row_groups_read + now.row_groups_skipped + 1);
    const double fetch = kParquet.OfFetch(hits, tested, columns);
    const bool covers = queries[query].columns.has_value();
    const double cost_now = cost::kNegligible + kParquet.OfFilter(tested) + fetch;
    const double cost_then =
        cost::kNegligible +
        cost::OfProbe(std::min(rows, hits + RunsOf(plan->request().filter, definition) * kSegmentPageRows), hits,
                      covers ? columns : 0) +
        (covers ? 0 : kParquet.OfFilter(tested) * kParquet.PagesHit(hits, tested) + fetch);
    if (hits > rows * cost::kMaxShare || cost_then * cost::kMargin > cost_now) continue;

    Proposal& proposal =
        proposals.try_emplace({definition.kind, definition.columns}, Proposal{{definition}}).first->second;
    for (const std::string& name : definition.include) AddOnce(proposal.advice.definition.include, name);
    proposal.advice.queries.push_back(query);
    proposal.cost_now += cost_now;
    proposal.cost_then += cost_then;
  }

  std::multimap<double, IndexAdvice> by_saving;
  for (auto& [identity, proposal] : proposals) {
    IndexDefinition& definition = proposal.advice.definition;
    definition.name = fmt::format("{}_by_{:.100}", definition.kind, Join(definition.columns, "_"));
    std::ranges::replace_if(definition.name, [](char c) { return std::isalnum(static_cast<uint8_t>(c)) == 0; }, '_');
    proposal.advice.size_bytes = EstimateBytes(table, definition, rows);
    proposal.advice.speedup = proposal.cost_now / proposal.cost_then;
    by_saving.emplace(proposal.cost_then - proposal.cost_now, std::move(proposal.advice));
  }
  std::vector<IndexAdvice> advice;
  for (auto& [saving, entry] : by_saving) advice.push_back(std::move(entry));
  return advice;
}

}  // namespace lakedex
