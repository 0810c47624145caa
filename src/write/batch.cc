#include "write/batch.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/conform.h"
#include "base/errors.h"
#include "base/key_table.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/hudi/key_text.h"
#include "source/hudi/meta_columns.h"

namespace lakedex {
namespace {

void CheckFields(const arrow::Schema& schema, const std::vector<std::string>& names, std::string_view role,
                 bool (*allows)(const arrow::DataType&)) {
  for (const std::string& name : names) {
    const FieldPtr field = FindField(schema, name);
    if (!field) {
      Reject("the {} column '{}' is missing.{} The columns are: {}.", role, name,
             DidYouMean(name, schema.field_names()), Join(schema.field_names(), ", "));
    }
    if (!allows(*field->type()))
      Reject("the {} column '{}' is {}. Use a column of plain values.", role, name, field->type()->ToString());
  }
}

void CheckNoOtherColumns(const arrow::Schema& input, const arrow::Schema& table) {
  for (const std::string& name : input.field_names()) {
    if (table.GetFieldIndex(name) >= 0 || hudi::IsMetaColumn(name) || name == hudi::kIsDeleted) continue;
    Reject("the table has no column '{}'.{} Drop it from the rows: lakedex does not add columns.", name,
           DidYouMean(name, table.field_names()));
  }
}

TablePtr ConformRows(const InputRows& input, const arrow::FieldVector& fields) {
  const auto conform = [&](const FieldPtr& field) {
    const size_t copies = input.rows->schema()->GetAllFieldIndices(field->name()).size();
    if (copies > 1) Reject("the rows have {} columns named '{}'. Keep one.", copies, field->name());
    if (copies == 1) return Conform(input.rows->GetColumnByName(field->name()), *field, input.origin);
    if (field->name() != hudi::kIsDeleted)
      Reject("the rows lack the table's column '{}'. Give every column: a row is replaced whole.", field->name());
    return AsColumn(Unwrap(arrow::MakeArrayFromScalar(arrow::BooleanScalar(false), input.rows->num_rows())));
  };
  return arrow::Table::Make(arrow::schema(fields), ParallelMap(fields, conform), input.rows->num_rows());
}

std::vector<bool> DeleteMarks(const InputRows& input) {
  const ColumnPtr given = input.rows->GetColumnByName(hudi::kIsDeleted);
  if (!given) return {};
  const ArrayPtr column = Contiguous(*Conform(given, *arrow::field(hudi::kIsDeleted, arrow::boolean()), input.origin));
  const auto& marks = static_cast<const arrow::BooleanArray&>(*column);
  std::vector<bool> deletes(marks.true_count() > 0 ? marks.length() : 0);
  for (int64_t row = 0; row < std::ssize(deletes); ++row) deletes[row] = marks.IsValid(row) && marks.Value(row);
  return deletes;
}

void CheckOrderingValues(const Batch& batch) {
  for (const std::string& field : batch.ordering_fields) {
    if (const auto row = FirstNull(*FindColumn(*batch.rows, field))) {
      Reject("row {} (key {}) has a null in the precombine column '{}'. Give every row a value there.", *row + 1,
             batch.keys.keys[*row], field);
    }
  }
}

/// Marks in `is_replaced` each of the ascending `rows` that loses to another with its key.
void MarkReplaced(const Batch& batch, std::span<const int64_t> rows, std::vector<uint8_t>& is_replaced) {
  KeyTable keys(rows.size());
  std::vector<int64_t> winners;
  winners.reserve(rows.size());
  for (const int64_t row : rows) {
    const size_t id = keys.Add(batch.keys.keys[row]);
    if (id == winners.size()) {
      winners.push_back(row);
    } else {
      const bool wins = batch.ordering.Replaces(row, batch.ordering, winners[id]);
      is_replaced[wins ? std::exchange(winners[id], row) : row] = 1;
    }
  }
}

/// All rows, in shares that have no key in common, so that each core can take some.
std::vector<std::vector<int64_t>> ShareByKey(const std::vector<std::string_view>& keys) {
  constexpr size_t kRowsPerShare = 1 << 17;
  std::vector<std::vector<int64_t>> shares(std::bit_ceil(keys.size() / kRowsPerShare + 1));
  for (int64_t row = 0; row < std::ssize(keys); ++row) {
    shares[XXH3_64bits(keys[row].data(), keys[row].size()) >> 32 & (shares.size() - 1)].push_back(row);
  }
  return shares;
}

}  // namespace

Batch Batch::Prepare(const InputRows& input, const TableSchema& schema, const hudi::KeyGenerator& generator,
                     const std::vector<std::string>& ordering_fields, Operation operation) {
  const bool deletes_all = operation == Operation::kDelete;
  const arrow::Schema& given = *input.rows->schema();
  const auto any_type = [](const arrow::DataType& /*type*/) { return true; };
  std::vector<std::string> identifiers = generator.key_fields;
  identifiers.insert(identifiers.end(), generator.partition_fields.begin(), generator.partition_fields.end());
  CheckFields(given, generator.key_fields, "key", any_type);
  CheckFields(given, generator.partition_fields, "partition", any_type);
  CheckFields(*schema.arrow, identifiers, "key or partition", hudi::HasKeyText);
  if (!deletes_all) {
    CheckFields(given, ordering_fields, "precombine", any_type);
    CheckFields(*schema.arrow, ordering_fields, "precombine", hudi::Ordering::CanOrder);
    CheckNoOtherColumns(given, *schema.arrow);
  }

  Batch batch;
  batch.rows =
      ConformRows(input, deletes_all ? hudi::ColumnsHolding(*schema.arrow, identifiers) : schema.arrow->fields());
  batch.key_column = generator.RecordKeys(*batch.rows);
  AppendViews(*batch.key_column, batch.keys.keys);
  batch.keys.partitions = generator.Partition(*batch.rows);
  if (deletes_all) {
    batch.deletes.assign(batch.keys.keys.size(), true);
  } else {
    batch.deletes = DeleteMarks(input);
    batch.ordering_fields = ordering_fields;
    CheckOrderingValues(batch);
    batch.ordering = hudi::Ordering(*batch.rows, ordering_fields);
  }
  return batch;
}

void Batch::Combine(bool across_partitions) {
  std::vector<uint8_t> is_replaced(keys.keys.size());
  if (across_partitions || keys.partitions.size() == 1) {
    const auto shares = ShareByKey(keys.keys);
    ParallelFor(shares.size(), [&](size_t i) { MarkReplaced(*this, shares[i], is_replaced); });
  } else {
    ParallelFor(keys.partitions.size(), [&](size_t i) { MarkReplaced(*this, keys.partitions[i].rows, is_replaced); });
  }
  for (PartitionRows& partition : keys.partitions)
    std::erase_if(partition.rows, [&](int64_t row) { return is_replaced[row] != 0; });
  std::erase_if(keys.partitions, [](const PartitionRows& partition) { return partition.rows.empty(); });
}

}  // namespace lakedex
