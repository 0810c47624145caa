#include "query/plan.h"

#include <arrow/table.h>
#include <arrow/type.h>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "expr/arrow_expression.h"
#include "expr/condition.h"
#include "expr/prune.h"
#include "expr/sql.h"
#include "index/coverage.h"
#include "query/key_filter.h"
#include "query/leading_rows.h"
#include "source/source_position.h"
#include "source/split_reader.h"
#include "source/type_names.h"

namespace lakedex {
namespace {

std::vector<int> ChooseColumns(const arrow::Schema& table, int meta_columns, const ScanOptions& options) {
  std::vector<int> columns;
  for (int i = 0; i < table.num_fields(); ++i) {
    const bool is_shown = table.field(i)->name() != kSourcePosition || options.meta;
    if (i < meta_columns ? options.meta : !options.columns && is_shown) columns.push_back(i);
  }
  for (const std::string& name : options.columns.value_or(std::vector<std::string>())) {
    const int column = expr::FindColumn(table, {&name, 1}).path[0];
    if (column < meta_columns && options.meta) continue;
    if (std::ranges::find(columns, column) != columns.end()) Reject("column '{}' is asked for twice", name);
    columns.push_back(column);
  }
  return columns;
}

/// Keeps from the source the values that a secondary index will look up, so that it does not look them up as well.
class ListingFilter final : public SplitFilter {
 public:
  ListingFilter(expr::PredicatePtr predicate, const IndexPlanner& indexes)
      : filter_(std::move(predicate)), indexes_(indexes) {}

  bool MayMatch(const std::function<ColumnStatistics(const ColumnPath&)>& statistics) const override {
    return filter_.MayMatch(statistics);
  }
  ArrayPtr Values(const ColumnPath& column) const override {
    return indexes_.Serves(column) ? nullptr : filter_.Values(column);
  }

 private:
  expr::PredicateFilter filter_;
  const IndexPlanner& indexes_;
};

void Prune(const expr::Predicate& filter, std::vector<std::shared_ptr<const SourceSplit>>& splits) {
  constexpr size_t kSplitsPerTask = 256;
  ParallelFor((splits.size() + kSplitsPerTask - 1) / kSplitsPerTask, [&](size_t task) {
    for (size_t i = task * kSplitsPerTask; i < std::min(splits.size(), (task + 1) * kSplitsPerTask); ++i) {
      if (!MayMatch(filter, *splits[i])) splits[i] = nullptr;
    }
  });
  std::erase(splits, nullptr);
}

/// A name that is missing from `splits` may only have been ruled out by the filter.
void KeepNamed(const std::set<std::string>& names, const SourceSnapshot& snapshot, std::vector<SplitPtr>& splits) {
  std::erase_if(splits, [&](const SplitPtr& split) { return !names.contains(split->Name()); });
  std::set<std::string> missing = names;
  for (const SplitPtr& split : splits) missing.erase(split->Name());
  if (missing.empty()) return;
  for (const SplitPtr& split : AllSplits(snapshot)) missing.erase(split->Name());
  if (!missing.empty()) FailSplitIsGone(*missing.begin());
}

}  // namespace

Scan::Plan::Plan(const IndexedTable& table, const ScanOptions& options)
    : limits_(table.resources.limits),
      table_(table),
      names_version_(options.until || options.as_of),
      snapshot_(table.snapshot),
      request_({.table = snapshot_->schema(),
                .mapping = snapshot_->Mapping(),
                .options = table.options,
                .limit = options.limit,
                .gives_addresses = options.addresses}) {
  if (options.limit.value_or(0) < 0) Reject("the limit is {}, and cannot be negative", *options.limit);
  if (std::ssize(request_.mapping) != request_.table->num_fields()) {
    Reject("the source '{}' maps {} columns of {}", table.format, request_.mapping.size(),
           request_.table->num_fields());
  }
  request_.columns = ChooseColumns(*request_.table, snapshot_->meta_column_count(), options);
  schema_ = request_.OutputSchema();
  for (const std::string& name : options.addresses ? schema_->field_names() : std::vector<std::string>()) {
    if (name.starts_with("_lakedex_"))
      Reject("the table has a column '{}', and a change by a filter needs the names that start so. Rename it.", name);
  }
  if (options.addresses) schema_ = WithAddresses(*Unwrap(arrow::Table::MakeEmpty(schema_)), "", {})->schema();
  if (options.where) request_.filter = BindFilter(*options.where, *request_.table);
  if (const std::string condition = snapshot_->RowCondition(); !condition.empty())
    request_.filter = expr::Predicate::All({request_.filter, expr::ParseSql(condition, *request_.table)});
  if (const expr::PredicatePtr leading = LeadingFilter(table, options)) {
    request_.filter = expr::Predicate::All({request_.filter, leading});
    has_only_leading_rows_ = true;
  }
  for (const int column : request_.NeededColumns()) CheckReadable(*request_.table->field(column));
  if (request_.filter->is_never() || options.limit == 0) return;
  IndexPlanner indexes(table, request_, options);
  listed_ = snapshot_->Splits(ListingFilter(request_.filter, indexes));
  if (options.parts) KeepNamed(*options.parts, *snapshot_, listed_.splits);
  if (!request_.filter->is_always()) Prune(*request_.filter, listed_.splits);
  listed_count_ = std::ssize(listed_.splits);
  index_plan_ = std::move(indexes).Plan(listed_.splits);
  if (!index_plan_.parts.empty()) DropEmptySplits();
}

void Scan::Plan::DropEmptySplits() {
  std::vector<SplitPtr> splits;
  std::vector<SplitPart> parts;
  for (size_t i = 0; i < listed_.splits.size(); ++i) {
    if (!OpensFile(i) && !index_plan_.parts[i].known && !listed_.splits[i]->MayAddRows()) continue;
    splits.push_back(std::move(listed_.splits[i]));
    parts.push_back(std::move(index_plan_.parts[i]));
  }
  listed_.splits = std::move(splits);
  index_plan_.parts = std::move(parts);
}

Explanation Scan::Plan::Describe() const {
  Explanation result = {.format = table_.format,
                        .version = snapshot_->version(),
                        .indexes = listed_.indexes,
                        .unused_indexes = index_plan_.unused};
  result.indexes.insert(result.indexes.end(), index_plan_.used.begin(), index_plan_.used.end());
  const std::string scan = fmt::format("scan {} of the table's files, skipping by statistics", listed_count_);
  result.plan =
      listed_.indexes.empty() ? "" : fmt::format("choose files by the {} index; ", Join(listed_.indexes, " and "));
  result.plan_without_indexes = listed_.indexes.empty() ? scan : "scan every file that statistics leave";
  if (index_plan_.used.empty()) {
    result.plan += scan;
    return result;
  }
  const auto whole = std::ranges::count_if(index_plan_.parts, [](const SplitPart& part) { return part.rows.is_all(); });
  const auto opened =
      std::ranges::count_if(index_plan_.parts, [](const SplitPart& part) { return !part.rows.empty(); });
  result.plan += fmt::format("{}; of {} files, read rows of {} by position and scan {}", index_plan_.description,
                             listed_count_, opened - whole, whole);
  return result;
}

expr::PredicatePtr BindFilter(const Where& where, const arrow::Schema& table) {
  if (const auto* sql = std::get_if<std::string>(&where)) return expr::ParseSql(*sql, table);
  if (const auto* keys = std::get_if<TablePtr>(&where)) {
    if (!*keys) Reject("the keys to look up are a null table");
    return KeyFilter(**keys, table);
  }
  if (const auto* custom = std::get_if<CustomFilter>(&where)) return expr::FromCustom(*custom, table);
  const auto& expression = std::get<std::shared_ptr<const arrow::compute::Expression>>(where);
  if (!expression) Reject("the filter is a null expression");
  return expr::FromArrow(*expression, table);
}

SchemaPtr VisibleSchema(const SourceSnapshot& snapshot) {
  arrow::FieldVector fields = snapshot.schema()->fields();
  std::erase_if(fields, [](const FieldPtr& field) { return field->name() == kSourcePosition; });
  return arrow::schema({fields.begin() + snapshot.meta_column_count(), fields.end()});
}

}  // namespace lakedex
