#include "write/plan/complete_rows.h"

#include <arrow/builder.h>

#include <algorithm>
#include <utility>

#include "base/columns.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "lakedex/scan.h"
#include "lakedex/write_index.h"
#include "shuffle/run.h"
#include "source/file_slices.h"
#include "source/ordering.h"
#include "source/stored_fields.h"
#include "write/plan/match.h"
#include "write/prepare/combine.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

/// A row in the making: for each column, the row of the pool that has its value. Empty if there is no row.
using Picks = std::vector<int64_t>;

/// A stored row with a key of the batch.
struct Copy {
  int64_t key = 0;  ///< The first row of the batch with it.
  int64_t pool_row = 0;
  size_t group = 0;
  int64_t position = 0;
};

/// The pool holds the given rows, then a row of nulls and defaults, and then the stored rows of their keys.
class Completer {
 public:
  Completer(const WritableSnapshot& table, const BatchRules& rules, const WriteInput& input, const Batch& batch,
            Commit& counts)
      : rules_(rules),
        batch_(batch),
        counts_(counts),

        first_rows_(FirstRowsOfKeys(batch.keys, rules.traits.global || rules.by_key_alone)) {
    arrow::FieldVector fields;
    for (const FieldPtr& field : rules.format->schema.arrow->fields()) {
      fields.push_back(field->WithNullable(true));
      const ColumnPtr gaps = input.rows->GetColumnByName(std::string(steering::kGapPrefix) + field->name());
      gaps_.push_back(gaps ? Contiguous(*gaps) : nullptr);
      is_given_.push_back(batch.rows->GetColumnByName(field->name()) != nullptr);
    }
    FillPool(table, arrow::schema(std::move(fields)));
    const auto column_of = [&](const std::string& field) {
      return pool_->schema()->GetFieldIndex(TopLevelName(field));
    };
    std::ranges::transform(rules.format->ordering, std::back_inserter(ordering_columns_), column_of);
    std::ranges::transform(rules.shape.partition, std::back_inserter(partition_columns_), column_of);
    std::erase(partition_columns_, -1);
    ordering_ = Ordering(*pool_, rules.format->ordering, rules.settings.checks_text_order);
    out_.resize(pool_->num_columns());
    if (rules.fills_gaps)
      gap_values_ =
          ParallelMap(pool_->columns(), [&](const ColumnPtr& column) { return rules.shape.gaps.Find(*column); });
  }

  WriteInput Run() && {
    std::vector<int64_t> order = Sequence(null_row());
    std::ranges::stable_sort(order, {}, [&](int64_t row) { return first_rows_[row]; });
    std::ranges::stable_sort(copies_, {}, &Copy::key);
    auto copy = copies_.begin();
    for (auto row = order.begin(); row != order.end();) {
      const int64_t key = *row;
      const auto first_row =
          std::exchange(row, std::find_if(row, order.end(), [&](int64_t other) { return first_rows_[other] != key; }));
      const auto first_copy =
          std::exchange(copy, std::find_if(copy, copies_.end(), [&](const Copy& other) { return other.key != key; }));
      CompleteKey({first_row, row}, {first_copy, copy});
    }
    return Assemble();
  }

 private:
  int64_t null_row() const { return batch_.rows->num_rows(); }
  Picks Whole(int64_t row) const { return Picks(pool_->num_columns(), row); }  // NOLINT(*-braced-init-list)

  void FillPool(const WritableSnapshot& table, const SchemaPtr& schema) {
    Locations located = rules_.Locate(table, WithFirstRows(batch_.keys, first_rows_), rules_.by_key_alone);
    const Matches matches = MatchByKey(table, rules_, batch_, std::move(located), /*checks_all=*/true);
    AddLookup(matches.lookup, counts_.lookup);
    std::vector<std::vector<int64_t>> positions;
    for (const MatchedGroup& group : matches.groups) {
      positions.emplace_back();
      for (const StoredRow& old : group.stored->rows) {
        if (!old.is_live) continue;
        copies_.push_back({old.row, null_row() + 1 + std::ssize(copies_), files_.size(), old.position});
        positions.back().push_back(old.position);
      }
      files_.push_back(group.slice ? AddressOf(*group.slice) : "");
    }
    std::vector<TablePtr> parts(2 + positions.size());
    parts[0] = PadRows(*batch_.rows, schema);
    parts[1] = TableOf({NumberColumn({0})});
    for (const auto& [name, value] : rules_.shape.defaults)
      parts[1] =
          WithColumn(*parts[1], name, Conform(Repeat(*value, 1), *schema->GetFieldByName(name), Origin::kStored));
    parts[1] = PadRows(*parts[1], schema);
    ParallelFor(positions.size(), [&](size_t i) {
      if (!positions[i].empty()) parts[2 + i] = table.ReadRows(*matches.groups[i].slice, positions[i], schema);
    });
    std::erase(parts, nullptr);
    pool_ = Unwrap(arrow::ConcatenateTables(parts));
  }

  bool Replaces(const Picks& later, const Picks& earlier) const {
    const auto rows_of = [&](const Picks& picks) {
      return [&](size_t field) { return picks[ordering_columns_[field]]; };
    };
    return ordering_.Replaces(rows_of(later), ordering_, rows_of(earlier));
  }

  bool InOnePartition(const Picks& left, const Picks& right) const {
    return std::ranges::all_of(partition_columns_, [&](int column) {
      return left[column] == right[column] ||
             pool_->column(column)->Slice(left[column], 1)->Equals(pool_->column(column)->Slice(right[column], 1));
    });
  }

  /// The values of `row`, with those of `latest` where it leaves a column out.
  Picks Overlay(int64_t row, const Picks& latest) const {
    Picks picks = Whole(row);
    for (int column = 0; column < pool_->num_columns(); ++column) {
      const Gap gap = gaps_[column]       ? gaps_[column]->data()->GetValues<Gap>(1)[row]
                      : is_given_[column] ? Gap::kNone
                                          : Gap::kStoredOrNull;
      if (gap == Gap::kNone) continue;
      if (latest.empty() && (gap == Gap::kStoredOnly || std::ranges::count(partition_columns_, column) > 0)) {
        Reject("a change to the key '{}' leaves out '{}', and the table has no row with that key to take it from",
               batch_.keys.keys[row], pool_->field(column)->name());
      }
      if (latest.empty()) CheckMayOmit(rules_.shape, pool_->field(column)->name());
      picks[column] = latest.empty() ? null_row() : latest[column];
    }
    return picks;
  }

  /// Says whether `other` had a value for any gap of `picks`.
  bool FillGaps(Picks& picks, const Picks& other) const {
    bool has_filled = false;
    for (size_t column = 0; column < picks.size(); ++column) {
      const std::vector<bool>& gaps = gap_values_[column];
      if (gaps.empty() || !gaps[picks[column]] || gaps[other[column]]) continue;
      picks[column] = other[column];
      has_filled = true;
    }
    return has_filled;
  }

  /// What whole rows with gaps make of `stored`. As in Hudi, they are merged with each other first.
  Picks Merge(std::span<const int64_t> rows, Picks stored) {
    int64_t best = rows[0];
    Picks merged = Whole(best);
    for (const int64_t row : rows.subspan(1)) {
      const bool wins = batch_.combining.Replaces(row, batch_.combining, best);
      const Picks other = wins ? std::exchange(merged, Whole(row)) : Whole(row);
      if (!batch_.IsDelete(wins ? std::exchange(best, row) : row)) FillGaps(merged, other);
    }
    if (!stored.empty() && !Replaces(Whole(best), stored)) {
      if (batch_.IsDelete(best) || !FillGaps(stored, merged)) ++counts_.stale;
      return stored;
    }
    if (batch_.IsDelete(best)) return {};
    if (!stored.empty()) FillGaps(merged, stored);
    return merged;
  }

  /// What `rows` make of the row `latest`, one after another.
  Picks Apply(std::span<const int64_t> rows, Picks latest) {
    if (rules_.fills_gaps) return Merge(rows, std::move(latest));
    Picks removed;
    for (const int64_t row : rows) {
      if (batch_.IsDelete(row) && latest.empty()) continue;
      Picks picks = Overlay(row, latest);
      if (const Picks& rival = latest.empty() ? removed : latest; !rival.empty() && !Replaces(picks, rival)) {
        ++counts_.stale;
      } else if (batch_.IsDelete(row)) {
        latest.clear();
        removed = std::move(picks);
      } else {
        latest = std::move(picks);
      }
    }
    return latest;
  }

  void CompleteKey(std::span<const int64_t> rows, std::span<const Copy> copies) {
    if (copies.empty()) return Emit(nullptr, Apply(rows, {}));

    for (const Copy& copy : copies) {
      if (copies.size() > 1 && !InOnePartition(Whole(copy.pool_row), Whole(copies[0].pool_row))) {
        Reject("row {} has the key '{}', which is in several partitions. {}", rows[0] + 1, batch_.keys.keys[rows[0]],
               rules_.traits.global
                   ? "Delete the spare copies by a filter, or write whole rows."
                   : fmt::format("Give '{}' in every row, or write whole rows.", rules_.shape.partition[0]));
      }
      Emit(&copy, Apply(rows, Whole(copy.pool_row)));
    }
  }

  /// Adds the row that turns `copy`, which may be null, into `latest`.
  void Emit(const Copy* copy, const Picks& latest) {
    if (copy == nullptr ? latest.empty() : latest == Whole(copy->pool_row)) return;
    for (size_t column = 0; column < out_.size(); ++column)
      out_[column].push_back(latest.empty() ? copy->pool_row : latest[column]);
    out_files_.push_back(copy == nullptr ? std::string_view() : files_[copy->group]);
    out_positions_.push_back(copy == nullptr ? 0 : copy->position);
    Check(out_deletes_.Append(latest.empty()));
  }

  WriteInput Assemble() {
    std::vector<ColumnPtr> columns(out_.size());
    ParallelFor(columns.size(), [&](size_t i) { columns[i] = TakeRows(pool_->column(static_cast<int>(i)), out_[i]); });
    TablePtr rows =
        WithColumn(*arrow::Table::Make(pool_->schema(), std::move(columns)), kFileColumn, StringColumn(out_files_));
    rows = WithColumn(*rows, kPositionColumn, NumberColumn(std::move(out_positions_)));
    return {{WithColumn(*rows, steering::kDeletes, AsColumn(Unwrap(out_deletes_.Finish())))},
            WriteInput::Kind::kCompleted};
  }

  const BatchRules& rules_;
  const Batch& batch_;
  Commit& counts_;

  std::vector<int64_t> first_rows_;
  std::vector<ArrayPtr> gaps_;  ///< By column; null if either all rows give it or none does.
  std::vector<bool> is_given_;
  std::vector<std::vector<bool>> gap_values_;  ///< By column, GapRule::Find() of the pool.
  TablePtr pool_;
  std::vector<Copy> copies_;
  std::vector<std::string> files_;  ///< By Copy::group.
  Ordering ordering_;
  std::vector<int> ordering_columns_;
  std::vector<int> partition_columns_;
  std::vector<std::vector<int64_t>> out_;  ///< By column, rows of the pool.
  std::vector<std::string_view> out_files_;
  std::vector<int64_t> out_positions_;
  arrow::BooleanBuilder out_deletes_;
};

}  // namespace

WriteInput CompleteRows(const WritableSnapshot& table, const BatchRules& rules, const WriteInput& input,
                        const Batch& batch, Commit& counts) {
  return Completer(table, rules, input, batch, counts).Run();
}

}  // namespace lakedex
