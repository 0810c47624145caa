#include "write/replace_matches.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "index/stores/segment_file.h"
#include "query/plan.h"
#include "source/source_position.h"
#include "source/stored_fields.h"
#include "write/write.h"

namespace lakedex {
namespace {

/// Puts the rows that go and those that come into the same columns.
class Replacement {
 public:
  Replacement(const TableShape& shape, const Where& where) : shape_(shape), filter_(BindFilter(where, *shape.schema)) {
    arrow::FieldVector fields = shape.schema->fields();
    for (FieldPtr& field : fields) field = field->WithNullable(true);
    values_ = arrow::schema(fields);
    if (!shape.key_column.empty()) fields.push_back(arrow::field(shape.key_column, arrow::utf8()));
    scanned_ = arrow::Schema(fields).field_names();
    fields.insert(fields.end(),
                  {arrow::field(kFileColumn, arrow::utf8()), arrow::field(kPositionColumn, arrow::int64())});
    addressed_ = arrow::schema(std::move(fields));
  }

  const std::vector<std::string>& scanned_columns() const { return scanned_; }

  void CheckColumns(const arrow::Schema& given) const {
    for (const std::string& name : given.field_names()) {
      if (given.GetFieldIndex(name) < 0) Reject("two columns of the rows are named '{}'. Keep one.", name);
      if (values_->GetFieldIndex(name) < 0)
        Reject("the table has no column '{}'.{} Add it first, or leave it out.", name,
               DidYouMean(name, values_->field_names()));
    }
    for (const std::string& name : values_->field_names()) {
      if (given.GetFieldIndex(name) < 0 && name != kSourcePosition && name != kDeleteMark)
        Reject("the rows lack the table's column '{}'. Give every column.", name);
    }
  }

  TablePtr Leaving(const arrow::Table& rows) const { return Steered(rows, /*deletes=*/true); }

  TablePtr Coming(const arrow::Table& given, Origin origin, int64_t rows_before) const {
    const TablePtr rows = ConformBlock(given, values_, origin, rows_before);
    expr::Rows all(rows->num_rows());
    std::iota(all.begin(), all.end(), 0);
    const expr::Rows passing = expr::Evaluate(*filter_, *BlocksOf(*rows)[0], all);
    if (passing.size() < all.size()) {
      Reject(
          "row {} does not match the filter, and so is not among those to replace. Leave it out, or widen the filter.",
          rows_before + *std::ranges::mismatch(all, passing).in1 + 1);
    }
    return Steered(*rows, /*deletes=*/false);
  }

 private:
  TablePtr Steered(const arrow::Table& rows, bool deletes) const {
    TablePtr steered = ConformBlock(rows, addressed_, Origin::kStored, 0);
    steered = WithColumn(*steered, steering::kDeletes, Repeat(arrow::BooleanScalar(deletes), rows.num_rows()));
    steered = WithColumn(*steered, steering::kInserts, Repeat(arrow::BooleanScalar(!deletes), rows.num_rows()));
    const arrow::FieldVector ranks = ColumnsHolding(*values_, shape_.precombine);
    if (ranks.empty()) return steered;
    arrow::ArrayVector values;
    for (const FieldPtr& field : ranks) values.push_back(Contiguous(*steered->GetColumnByName(field->name())));
    return WithColumn(*steered, steering::kRank, AsColumn(Unwrap(arrow::StructArray::Make(values, ranks))));
  }

  const TableShape& shape_;
  expr::PredicatePtr filter_;
  SchemaPtr values_;
  SchemaPtr addressed_;
  std::vector<std::string> scanned_;
};

}  // namespace

Commit ReplaceMatches(WritableTable& table, const IndexedTable& scanned, const Where& where, const Input& rows,
                      bool dry_run) {
  if (std::holds_alternative<std::shared_ptr<WorkerRows>>(rows))
    Fail(ErrorKind::kUnsupported,
         "an overwrite by a filter does not run on workers. Write these rows from one machine.");
  std::optional<InputRows> input;
  if (const auto* reader = std::get_if<std::shared_ptr<arrow::RecordBatchReader>>(&rows))
    input = InputRows::Of(*reader);
  const auto changes = [&](const WritableSnapshot& now) {
    if (!now.shape().schema)
      Fail(ErrorKind::kNotFound, "{} has no columns yet. Write rows to it first.", now.location());
    if (!input) input = ReadInput(rows, now);
    const Replacement replacement(now.shape(), where);
    replacement.CheckColumns(*input->rows->schema());
    const auto produce = [&](const std::function<void(const TablePtr&)>& add) {
      int64_t done = 0;
      for (const RowSource source = input->Read(); const TablePtr piece = source();)
        add(replacement.Coming(*piece, input->origin, std::exchange(done, done + piece->num_rows())));
      const InputRows matches = ScanMatches(scanned, {.columns = replacement.scanned_columns(), .where = where});
      add(replacement.Leaving(*matches.rows->Slice(0, 0)));
      for (const RowSource source = matches.Read(); const TablePtr piece = source();) add(replacement.Leaving(*piece));
    };
    return WriteInput{InputRows::Produced(produce), WriteInput::Kind::kMatches};
  };
  return WriteLocked(table, changes, dry_run);
}

}  // namespace lakedex
