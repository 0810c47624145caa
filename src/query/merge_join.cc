#include "query/merge_join.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "index/sorting/run_merge.h"

namespace lakedex {
namespace {

SchemaPtr JoinedSchema(const arrow::Schema& left, const arrow::Schema& right, int key_count) {
  for (int i = 0; i < key_count; ++i) {
    const arrow::DataType& ours = *left.field(i)->type();
    const arrow::DataType& theirs = *right.field(i)->type();
    if (ours.Equals(theirs) || (arrow::is_signed_integer(ours.id()) && arrow::is_signed_integer(theirs.id()))) continue;
    Reject("cannot join '{}', which is {}, to '{}', which is {}", left.field(i)->name(), ours.ToString(),
           right.field(i)->name(), theirs.ToString());
  }
  arrow::FieldVector fields = left.fields();
  for (const FieldPtr& field : std::span(right.fields()).subspan(key_count)) {
    fields.push_back(left.GetFieldIndex(field->name()) < 0 ? field : field->WithName(field->name() + "_right"));
  }
  return arrow::schema(std::move(fields));
}

/// Rows with a null key match nothing.
SortedCursor KeyedRows(const SortedRows& input, int key_count) {
  const auto without_nulls = [next = input.next, key_count]() -> TablePtr {
    TablePtr batch = next();
    for (int i = 0; batch && i < key_count; ++i) {
      if (batch->column(i)->null_count() == 0) continue;
      const ArrayPtr key = Contiguous(*batch->column(i));
      std::vector<int64_t> rows;
      for (int64_t row = 0; row < key->length(); ++row) {
        if (key->IsValid(row)) rows.push_back(row);
      }
      batch = TakeRows(*batch, rows);
    }
    return batch;
  };
  return {without_nulls, [key_count](const arrow::Table& rows) { return LeadingKeys(rows, key_count); }};
}

/// It holds all the rows of one key, and no more than a batch of their pairs.
class Merge {
 public:
  Merge(const SortedRows& left, const SortedRows& right, int key_count)
      : schema_(JoinedSchema(*left.schema, *right.schema, key_count)),
        key_count_(key_count),
        left_(KeyedRows(left, key_count)),
        right_(KeyedRows(right, key_count)) {}

  const SchemaPtr& schema() const { return schema_; }

  TablePtr Next() {
    constexpr size_t kBatchPairs = 256 << 10;
    if (row_ == std::ssize(ours_) && !TakeWholeKeys()) return nullptr;
    std::vector<int64_t> left_rows;
    std::vector<int64_t> right_rows;
    for (; row_ < std::ssize(ours_) && left_rows.size() < kBatchPairs; ++row_) {
      while (first_ < std::ssize(theirs_) && theirs_[first_] < ours_[row_]) ++first_;
      for (int64_t other = first_; other < std::ssize(theirs_) && theirs_[other] == ours_[row_]; ++other) {
        left_rows.push_back(row_);
        right_rows.push_back(other);
      }
    }
    const std::vector<int64_t> columns = Sequence(schema_->num_fields());
    return arrow::Table::Make(schema_, ParallelMap(columns, [&](int64_t number) {
                                const auto column = static_cast<int>(number);
                                const int of_right = column - left_taken_->num_columns();
                                return of_right < 0 ? TakeRows(left_taken_->column(column), left_rows)
                                                    : TakeRows(right_taken_->column(key_count_ + of_right), right_rows);
                              }));
  }

 private:
  /// A key is joined once both sides have all of its rows at hand, which a greater key, or the end, proves.
  bool TakeWholeKeys() {
    if (!(left_.has_rows() || left_.ReadMore()) || !(right_.has_rows() || right_.ReadMore())) return false;
    const std::string bound(std::min(left_.keys().back(), right_.keys().back()));
    const auto take = [&](SortedCursor& side, std::span<const std::string_view>& keys) {
      while (side.keys().back() == bound && side.ReadMore()) continue;
      keys = {side.keys().begin(), std::ranges::upper_bound(side.keys(), std::string_view(bound))};
      return side.Take(std::ssize(keys));
    };
    left_taken_ = take(left_, ours_);
    right_taken_ = take(right_, theirs_);
    row_ = first_ = 0;
    return true;
  }

  SchemaPtr schema_;
  int key_count_;
  SortedCursor left_;
  SortedCursor right_;
  TablePtr left_taken_;
  TablePtr right_taken_;
  std::span<const std::string_view> ours_;
  std::span<const std::string_view> theirs_;
  int64_t row_ = 0;    ///< The next of `ours_` to pair.
  int64_t first_ = 0;  ///< The first of `theirs_` that is not less.
};

}  // namespace

SortedRows MergeJoin(const SortedRows& left, const SortedRows& right, int key_count) {
  const auto merge = std::make_shared<Merge>(left, right, key_count);
  return {merge->schema(), [merge] { return merge->Next(); }};
}

}  // namespace lakedex
