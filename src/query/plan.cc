#include "query/plan.h"

#include <arrow/type.h>

#include "base/errors.h"
#include "base/parallel.h"
#include "expr/arrow_expression.h"
#include "expr/condition.h"
#include "expr/prune.h"
#include "expr/sql.h"
#include "source/data/split_reader.h"

namespace lakedex {
namespace {

std::vector<int> ChooseColumns(const arrow::Schema& table, int meta_columns, const ScanOptions& options) {
  std::vector<int> columns;
  for (int i = 0; i < table.num_fields(); ++i) {
    if (i < meta_columns ? options.meta : !options.columns) columns.push_back(i);
  }
  for (const std::string& name : options.columns.value_or(std::vector<std::string>())) {
    const int column = expr::FindColumn(table, {&name, 1}).path[0];
    if (column < meta_columns && options.meta) continue;
    if (std::ranges::find(columns, column) != columns.end()) Reject("column '{}' is asked for twice", name);
    columns.push_back(column);
  }
  return columns;
}

expr::PredicatePtr BindFilter(const Where& where, const arrow::Schema& table) {
  if (const auto* sql = std::get_if<std::string>(&where)) return expr::ParseSql(*sql, table);
  const auto& expression = std::get<std::shared_ptr<const arrow::compute::Expression>>(where);
  if (!expression) Reject("the filter is a null expression");
  return expr::FromArrow(*expression, table);
}

void Prune(const expr::Predicate& filter, std::vector<std::shared_ptr<const SourceSplit>>& splits) {
  constexpr size_t kSplitsPerTask = 256;
  ParallelFor((splits.size() + kSplitsPerTask - 1) / kSplitsPerTask, [&](size_t task) {
    for (size_t i = task * kSplitsPerTask; i < std::min(splits.size(), (task + 1) * kSplitsPerTask); ++i) {
      if (!MayMatch(filter, *splits[i])) splits[i] = nullptr;
    }
  });
  std::erase(splits, nullptr);
}

}  // namespace

Scan::Plan::Plan(std::string format, std::shared_ptr<const SourceSnapshot> snapshot, const ScanOptions& options)
    : format_(std::move(format)),
      snapshot_(std::move(snapshot)),
      request_({.table = snapshot_->schema(), .mapping = snapshot_->Mapping(), .limit = options.limit}) {
  if (options.limit.value_or(0) < 0) Reject("the limit is {}, and cannot be negative", *options.limit);
  if (std::ssize(request_.mapping) != request_.table->num_fields()) {
    Reject("the source '{}' maps {} columns of {}", format_, request_.mapping.size(), request_.table->num_fields());
  }
  request_.columns = ChooseColumns(*request_.table, snapshot_->meta_column_count(), options);
  schema_ = request_.OutputSchema();
  if (options.where) request_.filter = BindFilter(*options.where, *request_.table);
  if (request_.filter->is_never() || options.limit == 0) return;
  listed_ = snapshot_->Splits(expr::PredicateFilter(request_.filter));
  if (!request_.filter->is_always()) Prune(*request_.filter, listed_.splits);
}

SchemaPtr VisibleSchema(const SourceSnapshot& snapshot) {
  const arrow::FieldVector fields = snapshot.schema()->fields();
  return arrow::schema({fields.begin() + snapshot.meta_column_count(), fields.end()});
}

}  // namespace lakedex
