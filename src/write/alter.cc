#include "write/alter.h"

#include <algorithm>

#include "base/text.h"
#include "expr/literal.h"
#include "format/hadoop/hive_type.h"
#include "index/describe.h"
#include "source/source_position.h"

namespace lakedex {
namespace {

TypePtr ArrowTypeOf(const ColumnType& type, const std::string& column) {
  if (const auto* given = std::get_if<TypePtr>(&type)) {
    if (!*given) Reject("the column '{}' needs a type", column);
    return *given;
  }
  const std::string name = Lower(Trim(std::get<std::string>(type)));
  if (name == "timestamp" || name == "timestamp_ntz")
    return arrow::timestamp(arrow::TimeUnit::MICRO, name == "timestamp" ? "UTC" : "");
  return hadoop::HiveType::Parse(name).arrow;
}

/// Only a number that gains digits before its point is still spelt and sorted as it was.
bool KeepsIdentity(const arrow::DataType& from, const arrow::DataType& to) {
  const auto* old_decimal = dynamic_cast<const arrow::DecimalType*>(&from);
  const auto* new_decimal = dynamic_cast<const arrow::DecimalType*>(&to);
  if (old_decimal != nullptr && new_decimal != nullptr) return old_decimal->scale() == new_decimal->scale();
  return from.Equals(to) || (from.id() == arrow::Type::INT32 && to.id() == arrow::Type::INT64);
}

class Checker {
 public:
  Checker(const WritableSnapshot& table, const IndexedTable& indexed)
      : table_(table), schema_(*table.shape().schema), indexes_(DescribeIndexes(indexed.Opened())) {}

  /// The change, less what it says of the source's columns that the table has never had.
  SchemaChange Checked(SchemaChange change) const {
    const bool is_mirror = !table_.ledger().source().columns.empty();
    const auto has = [&](const std::string& column) { return schema_.GetFieldByName(column) != nullptr; };
    std::erase_if(change.renamed,
                  [&](const auto& names) { return is_mirror && !has(names.first) && has(names.second); });
    std::set<std::string> changed;
    const auto check = [&](const std::string& column, std::string_view verb, const TypePtr& type = nullptr) {
      CheckMayChange(column, verb, type);
      if (!type && !changed.insert(column).second) Reject("the column '{}' cannot be both renamed and dropped", column);
    };
    for (const auto& [column, name] : change.renamed) check(column, "rename");
    for (const std::string& column : change.dropped) check(column, "drop");
    for (const auto& [column, type] : change.retyped) check(column, "change the type of", type);
    if (change.Apply(schema_)->num_fields() == 0) Reject("a table must keep at least one column");
    return change;
  }

 private:
  void CheckMayChange(const std::string& column, std::string_view verb, const TypePtr& type) const {
    const FieldPtr field = column != kSourcePosition ? schema_.GetFieldByName(column) : nullptr;
    if (!field)
      Reject("cannot {} '{}': the table has no such column.{}", verb, column,
             DidYouMean(column, schema_.field_names()));
    if (type && (KeepsIdentity(*field->type(), *type) || table_.AllSlices().empty())) return;
    const auto is_within = [&](const std::string& name) { return TopLevelName(name) == column; };
    if (std::ranges::any_of(IdentifiersOf(table_.shape()), is_within)) {
      Reject("cannot {} '{}': it is a key, partition or precombine column. Copy the rows to a new table.", verb,
             column);
    }
    if (std::ranges::any_of(table_.shape().delete_markers, is_within, &DeleteMarker::column))
      Reject("cannot {} '{}': its values mark the rows to delete. Copy the rows to a new table.", verb, column);
    for (const IndexInfo& index : type ? std::span<const IndexInfo>() : indexes_) {
      const IndexDefinition& definition = index.definition;
      if (index.state == "active" &&
          (std::ranges::any_of(definition.columns, is_within) || std::ranges::any_of(definition.include, is_within)))
        Reject("cannot {} '{}': the index {} has it. Drop that index first.", verb, column, definition.name);
    }
  }

  const WritableSnapshot& table_;
  const arrow::Schema& schema_;
  std::vector<IndexInfo> indexes_;
};

/// Events may still come that have the columns as they were.
SourceState After(SourceState source, const SchemaChange& change) {
  const auto present_name = [&](const std::string& name) {
    return change.renamed.contains(name) ? change.renamed.at(name) : name;
  };
  for (auto& [old_name, name] : source.renamed) name = present_name(name);
  source.renamed.insert(change.renamed.begin(), change.renamed.end());
  std::set<std::string> columns;
  for (const std::string& column : source.columns) columns.insert(present_name(column));
  source.columns = std::move(columns);
  for (const auto& [old_name, name] : change.renamed) {
    source.renamed.erase(name);
    if (auto entry = source.defaults.extract(old_name)) source.defaults[name] = entry.mapped();
  }
  source.dropped.insert(change.dropped.begin(), change.dropped.end());
  for (const SchemaChange::Added& added : change.added) {
    source.dropped.erase(added.field->name());
    source.renamed.erase(added.field->name());
  }
  for (const auto& [column, type] : change.retyped) source.blank.erase(column);
  return source;
}

}  // namespace

Commit AlterColumns(WritableTable& table, const IndexedTable& indexed, const SchemaChange& change) {
  if (change.is_empty()) Reject("name a column to add, to rename, to drop, or to give another type");
  if (!table.is_new()) table.Lock();
  if (!table.snapshot().shape().schema)
    Fail(ErrorKind::kNotFound, "{} has no columns yet. Write rows to it first.", indexed.location);
  return table.Alter([&](const WritableSnapshot& now) {
    const SourceState& source = now.ledger().source();
    const SourceState after = After(source, change);
    return AlterPlan{Checker(now, indexed).Checked(change), {after != source ? std::optional(after) : std::nullopt}};
  });
}

SchemaChange ToSchemaChange(const Alteration& alteration) {
  SchemaChange change = {.renamed = alteration.rename, .dropped = {alteration.drop.begin(), alteration.drop.end()}};
  for (const auto& [name, type, fill] : alteration.add) {
    SchemaChange::Added& added = change.added.emplace_back(arrow::field(name, ArrowTypeOf(type, name)));
    if (fill) added.stored_value = expr::ParseScalar(*fill, added.field->type());
    if (fill && !added.stored_value)
      Reject("'{}' is no value of the type {}, which the column '{}' has", *fill, added.field->type()->ToString(),
             name);
  }
  for (const auto& [name, type] : alteration.types) change.retyped[name] = ArrowTypeOf(type, name);
  return change;
}

}  // namespace lakedex
