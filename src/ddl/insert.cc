#include <arrow/table.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/hive_insert.h"
#include "catalog/tables.h"
#include "ddl/queries.h"
#include "ddl/table_clauses.h"
#include "ddl/tables.h"
#include "query/plan.h"

namespace lakedex::ddl {
namespace {

using Values = std::map<std::string, std::string>;

/// The columns that the query fills, in its order. Partition columns that PARTITION only names come last.
std::vector<std::string> FilledColumns(const TableColumns& columns, const std::vector<std::string>& listed,
                                       const PartitionClause& partition, const Values& fixed) {
  std::vector<std::string> names;
  for (const std::string& name : listed.empty() ? catalog::NamesOf(columns.all) : listed) {
    const std::string& own = columns.Find(name).name;
    const bool is_in_clause =
        std::ranges::count(partition, Lower(own), [](const auto& entry) { return Lower(entry.first); }) > 0;
    if (std::ranges::count(names, own) > 0 || (!listed.empty() && fixed.contains(own)))
      Reject("'{}' is given twice", own);
    if (!is_in_clause || !listed.empty()) names.push_back(own);
  }
  for (const auto& [name, value] : partition) {
    if (!value && std::ranges::count(names, columns.Find(name).name) == 0) names.push_back(columns.Find(name).name);
  }
  return names;
}

/// The selected rows in the table's columns and types.
QueryText Arrange(Statement& statement, const TableShape& table, const InputRows& selected,
                  const std::vector<std::string>& filled, const Values& fixed) {
  if (selected.rows->num_columns() != std::ssize(filled))
    Reject("the query gives {} columns for these {}: {}", selected.rows->num_columns(), filled.size(),
           Join(filled, ", "));
  std::vector<std::string> values;
  for (const FieldPtr& field : table.schema->fields()) {
    const std::string& name = field->name();
    const bool is_fixed = fixed.contains(name) && fixed.at(name) != hive::kNullPartition;
    const std::string value = std::ranges::count(filled, name) > 0 ? QuoteName(name)
                              : is_fixed                           ? QuoteText(fixed.at(name))
                              : fixed.contains(name)               ? "NULL"
                                                                   : OmittedValue(table, name);
    const auto [before, after] = CastFor(*field, Identifies(table, name));
    values.push_back(fmt::format("{}{}{} AS {}", before, value, after, QuoteName(name)));
  }
  std::vector<std::string> names;
  std::ranges::transform(filled, std::back_inserter(names), QuoteName);
  return QueryText(statement)
      .Add(fmt::format("SELECT {} FROM _rows AS _selected({})", Join(values, ", "), Join(names, ", ")))
      .With("_rows", selected);
}

}  // namespace

void Insert(Statement& statement, bool overwrites) {
  Parser& in = statement.in;
  in.Accept("TABLE");
  const catalog::TableInfo info = statement.TakeTable();
  const PartitionClause partition = TakePartition(in);
  const bool lists_columns = in.Peek().Is("(") && (in.Peek(2).Is(",") || in.Peek(2).Is(")"));
  const std::vector<std::string> listed = lists_columns ? in.Names("a column name") : std::vector<std::string>();
  QueryText query(statement);
  query.Add(in.Until("a query", {}));

  const TableColumns columns(statement, info);
  const bool is_hive = columns.table.format == hive::kFormat;
  CheckIsNoIndexTable(info);
  if (!is_hive) CheckIsWritable(info, columns.table);
  const Values fixed = GivenValues(partition, columns.partition);
  const std::vector<std::string> filled = FilledColumns(columns, listed, partition, fixed);
  if (statement.explains) return query.Explain();

  const bool is_one_partition = fixed.size() == columns.partition.size();
  if (!is_hive) {
    const char* adding =
        columns.table.Opened().snapshot->traits().key.empty() && columns.table.format != "hudi" ? "insert" : "upsert";
    const char* operation = !overwrites ? adding : partition.empty() ? "insert_overwrite_table" : "insert_overwrite";
    const Limits& limits = *columns.table.resources.limits;
    bool is_empty = false;
    WriteToTable(statement, info, operation, [&](const WritableSnapshot& table) {
      const InputRows selected = query.Spill(limits);
      is_empty = selected.is_held() && selected.rows->num_rows() == 0;
      return WriteInput{Arrange(statement, table.shape(), selected, filled, fixed).Spill(limits)};
    });
    if (!overwrites || fixed.empty() || !is_one_partition || !is_empty) return;
    // With no row to name the partition, that write changed nothing.
    return WriteToTable(statement, info, "delete_partition", [&](const WritableSnapshot& table) {
      return WriteInput{{Arrange(statement, table.shape(), {TableOf({NumberColumn({0})})}, {"_unused"}, fixed).Run()}};
    });
  }
  const TablePtr arranged =
      Arrange(statement, {VisibleSchema(*columns.table.Opened().snapshot)}, {query.Run()}, filled, fixed).Run();
  catalog::InsertRows({statement.catalog(), info, statement.session.options, overwrites}, *arranged,
                      is_one_partition ? std::optional(AllValues(partition, columns.partition)) : std::nullopt);
  GiveCounts(statement, {.inserted = arranged->num_rows()});
}

}  // namespace lakedex::ddl
