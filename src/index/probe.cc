#include "index/probe.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"
#include "expr/prune.h"
#include "index/index_table.h"
#include "index/stores/segment_file.h"
#include "index/stores/segment_store.h"

namespace lakedex {
namespace {

constexpr int64_t kSamples = 3;

expr::Rows RowsIn(const IntervalRows& intervals) {
  expr::Rows rows;
  for (size_t i = 0; i < intervals.edges().size(); i += 2) {
    const int64_t count = intervals.edges()[i + 1] - intervals.edges()[i];
    rows.resize(rows.size() + count);
    std::iota(rows.end() - count, rows.end(), static_cast<int32_t>(intervals.edges()[i]));
  }
  return rows;
}

ColumnPtr ReadColumn(Block& block, const arrow::Schema& schema, int column, std::span<const int32_t> rows) {
  return block.Read({{column}, schema.field(column)->type(), schema.field(column)->name()}, rows);
}

/// A block that keeps nothing of what is read through this.
class Glance final : public expr::RowBlock {
 public:
  explicit Glance(Block& block) : block_(block) {}
  ColumnPtr Read(const expr::Column& column, std::span<const int32_t> rows) override {
    return block_.Read(column, rows);
  }
  expr::Rows Select(const expr::Predicate& leaf, std::span<const int32_t> rows) override {
    return SelectByReading(leaf, rows);
  }

 private:
  Block& block_;
};

/// No bound of a page rules NaN out. But where the first column is sorted, only the last entry can show that there is
/// any.
expr::PredicatePtr WithoutAbsentNan(const BoundIndex& index, const SegmentStore& store, const Segment& segment,
                                    const expr::PredicatePtr& filter) {
  const IndexLayout& layout = index.layout;
  if (!index.is_sorted() || !arrow::is_floating(layout.columns[0].type->id())) return filter;
  const auto blocks = store.Open(layout, segment, expr::Predicate::Always(), {0});
  if (blocks.empty()) return filter;
  const std::array last_row = {static_cast<int32_t>(CountOf(blocks.back()->Candidates()) - 1)};
  const ArrayPtr last = Contiguous(*ReadColumn(*blocks.back(), *layout.entry_schema, 0, last_row));
  const expr::Value nan = Int128{expr::kNanKey};
  if (last->IsValid(0) && expr::ValueAt(*last, 0) == nan) return filter;
  const expr::Column column = {{0}, layout.columns[0].type, layout.entry_schema->field(0)->name()};
  return expr::Predicate::All({filter, expr::Predicate::In(column, ~expr::ValueSet::From(nan), /*passes_null=*/true)});
}

/// What the search found in one split.
struct SplitHits {
  std::vector<std::pair<int64_t, int64_t>> to_read;  ///< Ranges of positions.
  std::vector<int64_t> known_positions;
  std::vector<int64_t> known_rows;  ///< Among all the rows that the search took.
};

SplitPart ToPart(SplitHits hits, const Drift& drift, const TablePtr& taken) {
  SplitPart part = {.rows = {}, .known_positions = std::move(hits.known_positions)};
  std::ranges::sort(hits.to_read);
  for (int64_t done = 0; const auto& [begin, end] : hits.to_read) {  // Several keys may be in one block.
    part.rows.Append(std::max(begin, done), end);
    done = std::max(done, end);
  }
  part.rows = part.rows | drift.Untested();
  if (!hits.known_rows.empty()) part.known = TakeRows(*taken, hits.known_rows);
  return part;
}

}  // namespace

std::map<size_t, std::vector<std::vector<size_t>>> BoundIndex::SplitsByFile() const {
  std::map<size_t, std::vector<std::vector<size_t>>> splits;
  for (size_t split = 0; split < covers.size(); ++split) {
    if (!covers[split]) continue;
    const size_t segment = covers[split]->segment;
    splits.try_emplace(segment, state.segments[segment].files.size())
        .first->second[covers[split]->file]
        .push_back(split);
  }
  return splits;
}

std::vector<Drift> BoundIndex::Drifts(const arrow::Schema& table, std::span<const int> tested,
                                      std::span<const int> taken) const {
  const auto top_level_names = [&](std::span<const int> columns) {
    std::vector<std::string> names;
    for (const int column : columns) names.push_back(table.field(layout.columns[column].path[0])->name());
    return names;
  };
  const std::vector<std::string> tested_names = top_level_names(tested);
  const std::vector<std::string> taken_names = top_level_names(taken);
  std::vector<Drift> drifts;
  for (const std::optional<Cover>& cover : covers)
    drifts.emplace_back(cover ? std::span(cover->steps) : std::span<const SpliceStep>(), tested_names, taken_names);
  return drifts;
}

Probe::Probe(const BoundIndex& index, expr::PredicatePtr filter, std::optional<std::vector<int>> taken)
    : index_(index), filter_(std::move(filter)), taken_(std::move(taken)), splits_by_file_(index.SplitsByFile()) {
  const IndexLayout& layout = index.layout;
  const std::unique_ptr<SegmentStore> store = OpenSegmentStore(*index.folder, index.state);
  std::vector<size_t> numbers;
  for (const auto& [number, splits] : splits_by_file_) numbers.push_back(number);
  std::vector<int> columns = taken_.value_or(std::vector<int>());
  if (layout.keeps_rows()) columns.push_back(layout.entry_schema->num_fields() - 1);
  auto blocks = ParallelMap(numbers, [&](size_t number) {
    return store->Open(layout, index.state.segments[number],
                       layout.keeps_summaries()
                           ? expr::Predicate::Always()
                           : WithoutAbsentNan(index, *store, index.state.segments[number], filter_),
                       columns);
  });
  for (size_t i = 0; i < numbers.size(); ++i) {
    for (std::unique_ptr<Block>& block : blocks[i]) groups_.push_back({numbers[i], std::move(block)});
  }
  ParallelFor(groups_.size(), [&](size_t i) { groups_[i].candidates = groups_[i].block->Candidates(); });
  for (const Group& group : groups_) candidates_ += CountOf(group.candidates);
  const bool is_worth_a_sample = !layout.keeps_summaries() && candidates_ > kSamples * kSegmentPageRows;
  hits_ = static_cast<double>(candidates_) * (is_worth_a_sample ? SampleShare() : 0.5);
  if (layout.table_columns != nullptr) EstimateByTable();
}

/// A row of an index table may stand for one row or for most of a file, so a few groups are simply searched.
void Probe::EstimateByTable() {
  double rows = 0;
  double entries = 0;
  for (const auto& [number, splits] : splits_by_file_) {
    for (const CoveredFile& file : index_.state.segments[number].files) rows += static_cast<double>(file.rows);
    entries += static_cast<double>(index_.state.segments[number].entries);
  }
  if (groups_.size() > kSamples * splits_by_file_.size()) return static_cast<void>(hits_ *= rows / entries);
  Search();
  hits_ = 0;
  for (const Group& group : groups_) hits_ += static_cast<double>(group.found->places);
}

void Probe::Search() {
  if (std::exchange(is_searched_, true)) return;
  const IndexLayout& layout = index_.layout;
  ParallelFor(groups_.size(), [&](size_t i) {
    Group& group = groups_[i];
    group.found = Reading(index_.state.segments[group.segment].name, [&] {
      if (!layout.keeps_summaries() && !group.candidates.empty()) group.block->Prefetch(RowsIn(group.candidates));
      return layout.keeps_rows()        ? SearchRows(group)
             : layout.keeps_summaries() ? SearchZones(group)
                                        : SearchTable(group);
    });
  });
}

Probe::Found Probe::SearchTable(Group& group) const {
  const IndexLayout& layout = index_.layout;
  const expr::Rows rows = expr::Evaluate(*filter_, *group.block, RowsIn(group.candidates));
  if (rows.empty()) return {};
  arrow::ArrayVector columns;
  for (int column = layout.indexed_count; column < layout.segment_schema->num_fields(); ++column)
    columns.push_back(Contiguous(*ReadColumn(*group.block, *layout.segment_schema, column, rows)));
  Found found;
  VisitTableRanges(layout, index_.state.segments[group.segment], columns, [&](int64_t id, int64_t count) {
    ++found.places;
    if (!found.ids.empty() && found.ids.back() + found.counts.back() == id) {
      found.counts.back() += count;
    } else {
      found.ids.push_back(id);
      found.counts.push_back(count);
    }
  });
  return found;
}

/// The share of the candidates that pass, by a few pages of them. Their count alone cannot tell a range from a list.
double Probe::SampleShare() {
  double tested = 0;
  double passed = 0;
  int64_t skipped = 0;
  auto group = groups_.begin();
  for (int64_t sample = 0; sample < kSamples; ++sample) {
    const int64_t candidate = candidates_ * (2 * sample + 1) / (2 * kSamples);
    for (; skipped + CountOf(group->candidates) <= candidate; ++group) skipped += CountOf(group->candidates);
    auto edge = group->candidates.edges().begin();
    int64_t offset = candidate - skipped;
    for (; offset >= edge[1] - edge[0]; edge += 2) offset -= edge[1] - edge[0];
    const int64_t first = edge[0] + offset / kSegmentPageRows * kSegmentPageRows;
    IntervalRows page;
    page.Append(first, std::min(first + kSegmentPageRows, edge[1]));
    Glance glance(*group->block);
    tested += static_cast<double>(CountOf(page));
    passed += static_cast<double>(expr::Evaluate(*filter_, glance, RowsIn(page)).size());
  }
  return passed / tested;
}

Probe::Found Probe::SearchRows(Group& group) const {
  const arrow::Schema& schema = *index_.layout.entry_schema;
  const expr::Rows rows = expr::Evaluate(*filter_, *group.block, RowsIn(group.candidates));
  if (rows.empty()) return {};
  Found found = {Numbers(*ReadColumn(*group.block, schema, schema.num_fields() - 1, rows))};
  for (const int column : taken_.value_or(std::vector<int>()))
    found.taken.push_back(ReadColumn(*group.block, schema, column, rows));
  return found;
}

Probe::Found Probe::SearchZones(Group& group) const {
  const IndexLayout& layout = index_.layout;
  const expr::Rows zones = RowsIn(group.candidates);
  const auto read = [&](int column) { return ReadColumn(*group.block, *layout.entry_schema, column, zones); };
  const std::vector<int64_t> counts = Numbers(*read(layout.summary_parts));
  const std::vector<int64_t> ids = Numbers(*read(layout.summary_parts + 1));
  const expr::PredicateFilter filter(filter_);
  const auto may_match = layout.handler->Matcher(filter);
  std::vector<SortKeys> parts(layout.summary_parts);
  Found found;
  for (int64_t zone = 0; zone < std::ssize(zones); ++zone) {
    const auto summary = [&](int part) {
      if (parts.at(part).views().empty()) parts[part] = SortKeys(read(part));
      return parts[part][zone];
    };
    if (splits_by_file_.at(group.segment).at(FileOfRow(ids[zone])).empty() || (may_match && !may_match(summary)))
      continue;
    found.ids.push_back(ids[zone]);
    found.counts.push_back(counts[zone]);
  }
  return found;
}

std::vector<SplitPart> Probe::Run(const ReadRequest& request) {
  Search();
  std::vector<int> tested;
  for (const expr::Column& column : filter_->AllColumns()) tested.push_back(column.path[0]);
  const std::vector<Drift> drifts = index_.Drifts(*request.table, tested, taken_.value_or(std::vector<int>()));

  std::vector<SplitHits> hits(drifts.size());
  const SchemaPtr output = request.OutputSchema();
  std::vector<TablePtr> taken;
  int64_t row = 0;
  for (const Group& group : groups_) {
    const auto& [ids, counts, columns, places] = *group.found;
    const auto& splits_of = splits_by_file_.at(group.segment);
    if (taken_ && !ids.empty()) taken.push_back(arrow::Table::Make(output, columns, std::ssize(ids)));
    for (size_t i = 0; i < ids.size(); ++i, ++row) {
      const int64_t position = PositionOfRow(ids[i]);
      for (const size_t split : splits_of.at(FileOfRow(ids[i]))) {
        const Drift& drift = drifts[split];
        if (taken_ && drift.IsTestable(position) && drift.HasCurrentValues(position)) {
          hits[split].known_positions.push_back(drift.Now(position));
          hits[split].known_rows.push_back(row);
        } else {
          hits[split].to_read.emplace_back(drift.Now(position), drift.Now(position + (counts.empty() ? 1 : counts[i])));
        }
      }
    }
  }
  const TablePtr all_taken = taken.empty() ? nullptr : Unwrap(Unwrap(arrow::ConcatenateTables(taken))->CombineChunks());
  std::vector<SplitPart> parts(hits.size());
  for (size_t split = 0; split < parts.size(); ++split) {
    if (index_.covers[split]) parts[split] = ToPart(std::move(hits[split]), drifts[split], all_taken);
  }
  return parts;
}

}  // namespace lakedex
