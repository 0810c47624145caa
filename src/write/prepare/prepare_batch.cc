#include "write/prepare/prepare_batch.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <algorithm>
#include <array>
#include <map>

#include "base/columns.h"
#include "base/conform.h"
#include "base/key_table.h"
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/input_rows.h"
#include "lakedex/error.h"
#include "lakedex/file_group.h"
#include "lakedex/scan.h"
#include "lakedex/write_index.h"
#include "source/merge_rules.h"
#include "source/ordering.h"
#include "source/source_position.h"
#include "source/stored_fields.h"
#include "storage/storage.h"
#include "write/core/settings.h"

namespace lakedex {
namespace {

using Kind = WriteInput::Kind;

void CheckFields(const arrow::Schema& schema, const std::vector<std::string>& names, std::string_view role,
                 const std::function<bool(const arrow::DataType&)>& allows = nullptr) {
  for (const std::string& name : names) {
    const FieldPtr field = FindField(schema, name);
    if (!field) {
      Reject("the {} column '{}' is missing.{} The columns are: {}.", role, name,
             DidYouMean(name, schema.field_names()), Join(schema.field_names(), ", "));
    }
    if (allows && !allows(*field->type()))
      Reject("the {} column '{}' is {}. Use a column of plain values.", role, name, field->type()->ToString());
  }
}

/// The table's columns that the batch is to have. Throws if the input lacks one that it needs.
arrow::FieldVector ChooseColumns(const BatchRules& rules, const WriteInput& input) {
  const arrow::Schema& schema = *rules.format->schema.arrow;
  const arrow::Schema& given = *input.rows->schema();
  const bool is_delete = rules.settings.operation == Operation::kDelete;
  std::vector<std::string> identifiers;
  const auto need = [&](const std::vector<std::string>& fields, std::string_view role) {
    CheckFields(given, fields, role);
    std::ranges::copy(fields, std::back_inserter(identifiers));
  };
  if (input.kind != Kind::kMatches) need(rules.shape.key, "key");
  if (input.kind != Kind::kMatches && !rules.by_key_alone) need(rules.shape.partition, "partition");
  CheckFields(schema, identifiers, "key or partition",
              [&](const arrow::DataType& type) { return rules.format->CanIdentifyBy(type); });
  if (is_delete && !input.is_addressed()) return ColumnsHolding(schema, identifiers);

  const bool is_whole = input.kind == Kind::kRows || input.kind == Kind::kCompleted;
  if (is_whole) CheckFields(given, rules.format->combining, "precombine");
  if (!is_delete) CheckFields(schema, rules.format->combining, "precombine", Ordering::CanOrder);
  arrow::FieldVector fields;
  for (const FieldPtr& field : schema.fields()) {
    if (!is_whole && given.GetAllFieldIndices(field->name()).empty()) continue;
    if (given.GetAllFieldIndices(field->name()).empty()) CheckMayOmit(rules.shape, field->name());
    fields.push_back(input.is_partial() && rules.needs_whole_rows ? field->WithNullable(true) : field);
  }
  return fields;
}

TablePtr ConformRows(const InputRows& input, const arrow::FieldVector& fields, bool fills_gaps,
                     const TableShape& shape = {}) {
  // The reader of a text file has parsed all that the table's types hold unchanged, so the rest must stay text.
  const bool is_sparse = input.origin == Origin::kText || (fills_gaps && input.origin == Origin::kTyped);
  const Origin origin = is_sparse ? Origin::kSparse : input.origin;
  const auto conform = [&](const FieldPtr& field) {
    const size_t copies = input.rows->schema()->GetAllFieldIndices(field->name()).size();
    if (copies > 1) Reject("the rows have {} columns named '{}'. Keep one.", copies, field->name());
    if (ColumnPtr given = input.rows->GetColumnByName(field->name())) {
      const arrow::Type::type type = given->type()->id();
      if (field->type()->id() == arrow::Type::STRING && (type == arrow::Type::DATE32 || arrow::is_integer(type)) &&
          std::ranges::count(shape.in_folders, field->name()) > 0)
        given = Unwrap(arrow::compute::Cast(given, arrow::utf8())).chunked_array();
      return Conform(given, *field, origin);
    }
    if (shape.defaults.contains(field->name()))
      return Conform(Repeat(*shape.defaults.at(field->name()), input.rows->num_rows()), *field, Origin::kStored);
    if (field->name() == kDeleteMark || field->name() == kSourcePosition || (fills_gaps && field->nullable()))
      return PadRows(*input.rows, arrow::schema({field}))->column(0);
    Reject("the rows lack the table's column '{}'.{} A row is replaced whole: give every column{}.", field->name(),
           DidYouMean(field->name(), input.rows->ColumnNames()),
           field->nullable() ? ", or set hoodie.write.set.null.for.missing.columns=true" : "");
  };
  return arrow::Table::Make(arrow::schema(fields), ParallelMap(fields, conform), input.rows->num_rows());
}

ColumnPtr ColumnAs(const InputRows& input, const std::string& name, const TypePtr& type) {
  return ConformRows(input, {arrow::field(name, type)}, /*fills_gaps=*/false)->column(0);
}

/// Where keys are generated, a change names its row by the meta column.
ColumnPtr GivenKeys(const InputRows& input, const std::string& name) {
  if (!input.rows->GetColumnByName(name))
    Reject("the table's keys are generated, so a delete needs the column '{}'. Give it, or delete by a filter.", name);
  ColumnPtr keys = ColumnAs(input, name, arrow::utf8());
  std::vector<std::string_view> views;
  AppendViews(*keys, views);
  if (const auto blank = std::ranges::find(views, ""); blank != views.end())
    Reject("row {} has no value in the key column '{}'", blank - views.begin() + 1, name);
  return keys;
}

void AddDeleteMarks(const InputRows& input, const char* name, std::vector<bool>& deletes) {
  if (!input.rows->GetColumnByName(name)) return;
  const ArrayPtr column = Contiguous(*ColumnAs(input, name, arrow::boolean()));
  const auto& marks = static_cast<const arrow::BooleanArray&>(*column);
  if (marks.true_count() == 0) return;
  deletes.resize(marks.length());
  for (int64_t row = 0; row < marks.length(); ++row) deletes[row] = deletes[row] || marks[row].value_or(false);
}

void FindGaps(const GapRule& rule, Batch& batch) {
  for (const ColumnPtr& column : batch.rows->columns()) {
    const std::vector<bool> gaps = rule.Find(*column);
    batch.gaps.resize(std::max(batch.gaps.size(), gaps.size()));
    for (size_t row = 0; row < gaps.size(); ++row) batch.gaps[row] = batch.gaps[row] || gaps[row];
  }
}

void ReadAddresses(const WritableSnapshot& table, const InputRows& input, Batch& batch) {
  const ColumnPtr files = ColumnAs(input, kFileColumn, arrow::utf8());
  std::vector<std::string_view> names;
  AppendViews(*files, names);
  const std::vector<int64_t> positions = Numbers(*ColumnAs(input, kPositionColumn, arrow::int64()));
  KeyTable numbers;
  batch.addresses.resize(names.size());
  for (size_t row = 0; row < names.size(); ++row) {
    if (!names[row].empty()) batch.addresses[row] = {numbers.Add(names[row]), positions[row]};
  }
  for (const std::string_view name : numbers.keys()) {
    std::optional<FileSlice> slice = table.FindSlice(std::string(ParentOf(name)), std::string(NameOf(name)));
    if (!slice) throw OvertakenScan(table);
    batch.files.push_back(*std::move(slice));
  }
}

/// In a table without keys, a row goes by its address.
ColumnPtr StoredKeysOf(const BatchRules& rules, const InputRows& input, const Batch& batch) {
  if (!rules.shape.key_column.empty()) return ColumnAs(input, rules.shape.key_column, arrow::utf8());
  if (!rules.shape.key.empty()) return rules.format->StoredKeys(*batch.rows);
  std::vector<std::string> keys;
  for (const auto& [file, position] : batch.addresses)
    keys.push_back(file == RowAddress::kNoFile ? "" : fmt::format("{}#{}", batch.files[file].file_id, position));
  return StringColumn(std::vector<std::string_view>(keys.begin(), keys.end()));
}

bool HasPartitionValues(const BatchRules& rules, const Batch& batch) {
  return std::ranges::all_of(rules.shape.partition,
                             [&](const std::string& field) { return FindColumn(*batch.rows, field) != nullptr; });
}

/// A matched row keeps the key that it is stored under, however a new row would spell it. It keeps its partition too,
/// unless the table lets a statement move it.
void IdentifyMatches(const BatchRules& rules, const InputRows& input, Batch& batch) {
  const int64_t count = batch.rows->num_rows();
  std::map<std::string, std::vector<int64_t>> by_partition;
  std::vector<std::vector<int64_t>*> by_file;
  for (const FileSlice& file : batch.files) by_file.push_back(&by_partition[file.partition]);
  std::vector<int64_t> added;
  std::vector<int64_t> key_rows = Sequence(count);  // Of the stored keys, followed by those of `added`.
  for (int64_t row = 0; row < count; ++row) {
    if (!batch.HasAddress(row)) key_rows[row] = count + std::ssize(added);
    (batch.HasAddress(row) ? *by_file[batch.addresses[row].file] : added).push_back(row);
  }
  batch.key_column = StoredKeysOf(rules, input, batch);
  if (!added.empty()) {
    const TablePtr rows = TakeRows(*batch.rows, added);
    batch.key_column =
        TakeRows(JoinColumns(std::array{batch.key_column, rules.format->Keys(*rows)}, arrow::utf8()), key_rows);
    for (const PartitionRows& partition : rules.format->Partition(*rows)) {
      for (const int64_t row : partition.rows) by_partition[partition.partition].push_back(added[row]);
    }
  }
  for (auto& [partition, rows] : by_partition) batch.keys.partitions.push_back({partition, std::move(rows)});
  if (rules.shape.takes_origins && HasPartitionValues(rules, batch))
    batch.keys.partitions = rules.format->Partition(*batch.rows);
}

void Identify(const BatchRules& rules, const WriteInput& input, Batch& batch) {
  if (input.kind == Kind::kMatches) return IdentifyMatches(rules, input, batch);
  const bool are_given = rules.shape.key.empty() && !rules.has_new_keys;
  batch.key_column = are_given ? GivenKeys(input, rules.shape.key_column) : rules.format->Keys(*batch.rows);
  // The partition values of a partial update that goes by key alone still show whether a row is to move.
  batch.has_partitions =
      HasPartitionValues(rules, batch) && !(input.is_partial() && rules.needs_whole_rows && rules.by_key_alone);
  if (batch.has_partitions) {
    batch.keys.partitions = rules.format->Partition(*batch.rows);
  } else if (batch.rows->num_rows() > 0) {
    batch.keys.partitions = {{"", Sequence(batch.rows->num_rows())}};
  }
}

void CheckOrderingValues(const Batch& batch, const WriteInput& input, const std::string& field) {
  const ColumnPtr column = FindColumn(*batch.rows, field);
  if (!column || column->null_count() == 0) return;
  const ArrayPtr values = Contiguous(*column);
  for (int64_t row = 0; row < values->length(); ++row) {
    if (values->IsValid(row) || (input.is_addressed() && batch.IsDelete(row))) continue;
    Reject("row {} (key {}) has a null in the precombine column '{}'. Give every row a value there.", row + 1,
           batch.keys.keys[row], field);
  }
}

}  // namespace

Batch PrepareBatch(const WritableSnapshot& table, const BatchRules& rules, const WriteInput& input) {
  Batch batch = {rules.format->AsReadBack(
      ConformRows(input, ChooseColumns(rules, input), rules.settings.fills_missing_columns, rules.shape))};
  if (input.is_addressed()) ReadAddresses(table, input, batch);
  Identify(rules, input, batch);
  AppendViews(*batch.key_column, batch.keys.keys);
  if (rules.settings.operation == Operation::kDelete) {
    batch.deletes.assign(batch.keys.keys.size(), true);
    return batch;
  }
  if (!input.is_addressed()) rules.format->CheckMeaning(*batch.rows);
  AddDeleteMarks(input, kDeleteMark, batch.deletes);
  for (const DeleteMarker& marker : rules.shape.delete_markers) marker.Mark(*batch.rows, batch.deletes);
  if (rules.shape.logs_changes) FindGaps(rules.shape.gaps, batch);
  if (input.kind != Kind::kRows) AddDeleteMarks(input, steering::kDeletes, batch.deletes);
  if (input.is_partial() && rules.needs_whole_rows) return batch;

  for (const std::string& field : rules.format->combining) CheckOrderingValues(batch, input, field);
  batch.combining = Ordering(*batch.rows, rules.format->combining, rules.settings.checks_text_order);
  if (!rules.format->ordering.empty()) batch.ordering = batch.combining;
  if (!input.is_addressed()) return batch;
  std::vector<std::string> ranks;
  for (const std::string& field : rules.shape.precombine) ranks.push_back(fmt::format("{}.{}", steering::kRank, field));
  batch.combining = Ordering(*input.rows, ranks, rules.settings.checks_text_order);
  return batch;
}

}  // namespace lakedex
