#include <arrow/table.h>
#include <arrow/type_traits.h>

#include <set>

#include "base/errors.h"
#include "expr/prune.h"
#include "format/map_leaves.h"
#include "format/parquet/bloom_filter.h"
#include "format/parquet/column_reader.h"
#include "format/parquet/shred.h"
#include "format/parquet/stored_bounds.h"
#include "source/block.h"
#include "storage/prefetch.h"

namespace lakedex {
namespace {

using expr::Predicate;

/// A Parquet file, and where it holds the table's columns.
class MappedFile {
 public:
  MappedFile(std::shared_ptr<const SplitContext> split, std::shared_ptr<InputFile> input)
      : split_(std::move(split)),
        file_(std::move(input), split_->file.location),
        columns_(file_.layout()->schema()->fields()) {
    split_->CheckIds(columns_);
    split_->CheckRowCount(file_.rows());
    if (file_.layout()->converts()) file_.UseNanoseconds(FineInt96Fields());
  }

  const std::shared_ptr<const SplitContext>& split() const { return split_; }
  const pq::File& file() const { return file_; }

  /// The leaf that is the column, if it is flat and in the file; else -1.
  int FindLeaf(const expr::Column& column) const {
    if (arrow::is_nested(column.type->id()) || column.type->id() == arrow::Type::NA) return -1;
    const FieldMapping* mapping = &split_->request->mapping[column.path[0]];
    const int top = columns_.Find(*mapping);
    if (top < 0) return -1;
    TypePtr type = file_.layout()->schema()->field(top)->type();
    std::vector<int> route;
    for (const int field : std::span(column.path).subspan(1)) {
      mapping = &mapping->children.at(field);
      route.push_back(type->id() == arrow::Type::STRUCT ? StoredFields(type->fields()).Find(*mapping) : -1);
      if (route.back() < 0) return -1;
      type = type->field(route.back())->type();
    }
    // Such widening changes values, so the file's statistics do not bound them.
    if (mapping->widens_as_java && !type->Equals(column.type)) return -1;
    const std::vector<pq::Leaf>& leaves = file_.layout()->leaves();
    for (auto leaf = std::ranges::lower_bound(leaves, top, {}, &pq::Leaf::field);
         leaf != leaves.end() && leaf->field == top; ++leaf) {
      if (leaf->route == route) return static_cast<int>(leaf - leaves.begin());
    }
    return -1;
  }

  bool MayMatch(const pq::RowGroup& group) const {
    const ReadRequest& request = *split_->request;
    return expr::MayMatch(*request.filter, [&](const Predicate& leaf) {
      if (const std::optional<bool> passes = split_->DecideByPartition(leaf)) return *passes;
      if (leaf.kind() != Predicate::Kind::kValues) return true;
      const expr::Column& column = leaf.columns()[0];
      const FieldMapping& mapping = request.mapping[column.path[0]];
      if (column.path.size() == 1 && columns_.Find(mapping) < 0) {
        return expr::Passes(leaf, *AbsentValue(*request.table->field(column.path[0]), mapping));
      }
      const int stored = FindLeaf(column);
      return stored < 0 || expr::MayPass(leaf, pq::ChunkBounds(file_, group, stored));
    });
  }

  /// Each filter is a read of its own, so this is for row groups that statistics have left.
  bool PassesBloomFilters(const pq::RowGroup& group) const {
    constexpr size_t kMaxValues = 1000;  // One of more would nearly always be a false hit.
    if (!split_->wanted.is_all() || std::ranges::none_of(group.chunks, pq::HasBloomFilter)) return true;
    return expr::MayMatch(*split_->request->filter, [&](const Predicate& leaf) {
      if (leaf.kind() != Predicate::Kind::kValues || leaf.passes_null() ||
          leaf.values().edges().size() > 2 * kMaxValues)
        return true;
      const expr::Column& column = leaf.columns()[0];
      const int index = column.path.size() == 1 && !split_->partition.contains(column.path[0]) ? FindLeaf(column) : -1;
      if (index < 0 || !pq::HasBloomFilter(group.chunks[index])) return true;
      // A filter has the hashes of stored bytes, and a float has several for one value.
      const pq::Leaf& stored = file_.layout()->leaves()[index];
      const bool has_one_form = stored.is_writable && !stored.is_boolean && !stored.is_int96 && !stored.calendar &&
                                !arrow::is_floating(column.type->id()) &&
                                stored.path.back()->type()->Equals(column.type);
      const auto values = has_one_form ? expr::Members(leaf.values()) : std::nullopt;
      if (!values || values->size() > kMaxValues) return true;
      const ColumnPtr wanted = AsColumn(expr::ToArray(*values, column.type));
      return pq::MayHoldAny(file_, group.chunks[index], pq::Shred(stored, wanted).values);
    });
  }

  /// On remote storage, fetches at once the pages of every needed column that hold these rows. If they are large, and
  /// the filter may leave few of the rows, it takes only the filter's columns.
  std::shared_ptr<const void> PrefetchRows(const pq::RowGroup& group, std::span<const int32_t> rows) const {
    constexpr int64_t kSmallBytes = 8 << 20;
    if (!IsRemote(file_.input())) return nullptr;
    const ReadRequest& request = *split_->request;
    std::vector<arrow::io::ReadRange> ranges = RangesOf(group, request.NeededColumns(), rows);
    int64_t bytes = 0;
    for (const arrow::io::ReadRange& range : ranges) bytes += std::clamp<int64_t>(range.length, 0, INT32_MAX);
    if (bytes > kSmallBytes && !request.filter->is_always()) {
      std::vector<int> tested;
      for (const expr::Column& column : request.filter->AllColumns()) tested.push_back(column.path[0]);
      ranges = RangesOf(group, tested, rows);
    }
    return lakedex::Prefetch(file_.input(), ranges);
  }

  /// A whole top-level column of a row group, through Arrow's reader, which assembles lists and structs.
  ColumnPtr ReadWhole(size_t row_group, int column) const {
    const arrow::Field& field = *split_->request->table->field(column);
    const FieldMapping& mapping = split_->request->mapping[column];
    const int top = columns_.Find(mapping);
    if (top < 0) return Repeat(*AbsentValue(field, mapping), file_.row_groups()[row_group].rows);
    const TypePtr& stored = file_.layout()->schema()->field(top)->type();
    std::set<int> wanted_fields;
    if (stored->id() == arrow::Type::STRUCT) {
      const StoredFields fields(stored->fields());
      for (const FieldMapping& child : mapping.children) wanted_fields.insert(fields.Find(child));
      wanted_fields.erase(-1);
    }
    std::vector<int> leaves;
    for (int i = 0; const pq::Leaf& leaf : file_.layout()->leaves()) {
      if (leaf.field == top && (wanted_fields.empty() || wanted_fields.contains(leaf.route[0]))) leaves.push_back(i);
      ++i;
    }
    return Adapt(file_.ReadLeaves(row_group, leaves)->column(0), field, mapping);
  }

 private:
  /// Lists and structs, and chunks without an offset index, are read whole.
  std::vector<arrow::io::ReadRange> RangesOf(const pq::RowGroup& group, std::span<const int> columns,
                                             std::span<const int32_t> rows) const {
    std::set<int> fields;
    for (const int column : columns) {
      if (!split_->partition.contains(column)) fields.insert(columns_.Find(split_->request->mapping[column]));
    }
    std::vector<arrow::io::ReadRange> ranges;
    for (int i = 0; i < std::ssize(group.chunks); ++i) {
      const pq::Leaf& leaf = file_.layout()->leaves()[i];
      if (!fields.contains(leaf.field)) continue;
      const bool by_page = std::ssize(rows) < group.rows && leaf.path.size() == 1 &&
                           group.chunks[i].Find(pq::chunk::kOffsetIndexAt) != nullptr;
      std::ranges::copy(
          by_page ? pq::ChunkReader(file_, group, i).RangesOfRows(rows) : pq::RangesOf(group, std::array{i}),
          std::back_inserter(ranges));
    }
    return ranges;
  }

  /// The file's columns that have INT96 times where the table has nanoseconds.
  std::set<int> FineInt96Fields() const {
    std::set<int> fields;
    for (const int column : split_->request->NeededColumns()) {
      const int top = columns_.Find(split_->request->mapping[column]);
      const auto is_fine = [](const TypePtr& type) { return type->Equals(arrow::timestamp(arrow::TimeUnit::NANO)); };
      const auto is_int96 = [&](const pq::Leaf& leaf) { return leaf.field == top && leaf.is_int96; };
      if (std::ranges::any_of(file_.layout()->leaves(), is_int96) &&
          std::ranges::any_of(LeafTypes(split_->request->table->field(column)->type()), is_fine))
        fields.insert(top);
    }
    return fields;
  }

  std::shared_ptr<const SplitContext> split_;
  pq::File file_;
  StoredFields columns_;
};

class RowGroupBlock final : public Block {
 public:
  RowGroupBlock(std::shared_ptr<const MappedFile> mapped, size_t index, bool may_match)
      : Block(mapped->split()),
        mapped_(std::move(mapped)),
        index_(index),
        may_match_(may_match),
        group_(mapped_->file().row_groups()[index]) {}

  std::optional<int64_t> first_row() const override { return group_.first_row; }

  IntervalRows Candidates() override {
    if (!may_match_) return {};
    IntervalRows all;
    all.Append(0, group_.rows);
    return all & PagesThatMayPass(*request().filter);
  }

  void Prefetch(std::span<const int32_t> rows) override { prefetched_ = mapped_->PrefetchRows(group_, rows); }

 private:
  IntervalRows PagesThatMayPass(const Predicate& predicate) const {
    if (predicate.kind() == Predicate::Kind::kTest) return IntervalRows::All();
    if (predicate.kind() == Predicate::Kind::kValues) return PagesThatMayPassLeaf(predicate);
    const bool is_all = predicate.kind() == Predicate::Kind::kAll;
    IntervalRows rows = is_all ? IntervalRows::All() : IntervalRows();
    for (const expr::PredicatePtr& term : predicate.terms()) {
      rows = is_all ? rows & PagesThatMayPass(*term) : rows | PagesThatMayPass(*term);
    }
    return rows;
  }

  IntervalRows PagesThatMayPassLeaf(const Predicate& leaf) const {
    if (const auto passes = split().DecideByPartition(leaf)) return *passes ? IntervalRows::All() : IntervalRows();
    const int stored = mapped_->FindLeaf(leaf.columns()[0]);
    const auto pages = stored < 0 ? std::vector<pq::PageBounds>() : pq::ReadPageBounds(mapped_->file(), group_, stored);
    IntervalRows rows = pages.empty() ? IntervalRows::All() : IntervalRows();
    for (const pq::PageBounds& page : pages) {
      if (expr::MayPass(leaf, page.statistics)) rows.Append(page.first_row, page.end_row);
    }
    return rows;
  }

  ColumnPtr ReadStored(const expr::Column& column, std::span<const int32_t> rows) override {
    const int leaf = mapped_->FindLeaf(column);
    if (leaf >= 0) {
      // A reader that only this call needs goes at once, and its buffers serve the next column.
      const auto kept = readers_.find(leaf);
      const ColumnPtr values =
          kept != readers_.end() ? kept->second.Read(rows) : pq::ColumnReader(mapped_->file(), group_, leaf).Read(rows);
      return Adapt(values, arrow::Field(column.name, column.type), {});
    }
    const auto kept = wholes_.find(column.path[0]);
    return Pick(kept != wholes_.end() ? kept->second : mapped_->ReadWhole(index_, column.path[0]), column.path, rows);
  }

  expr::Rows SelectStored(const Predicate& predicate, std::span<const int32_t> rows) override {
    const expr::Column& column = predicate.columns()[0];
    const int leaf = mapped_->FindLeaf(column);
    if (leaf < 0) {
      if (!wholes_.contains(column.path[0])) wholes_[column.path[0]] = mapped_->ReadWhole(index_, column.path[0]);
      return SelectByReading(predicate, rows);
    }
    const arrow::Field field(column.name, column.type);
    const auto test = [&](std::span<const ArrayPtr> stored, std::span<uint8_t> passes) {
      predicate.test()(Adapt(AsColumn(stored[0]), field, {})->chunks(), passes);
    };
    const bool will_read = column.path.size() == 1 && std::ranges::count(request().columns, column.path[0]) > 0;
    return readers_.try_emplace(leaf, mapped_->file(), group_, leaf).first->second.Select(rows, test, will_read);
  }

  std::shared_ptr<const MappedFile> mapped_;
  size_t index_;
  bool may_match_;
  const pq::RowGroup& group_;

  std::shared_ptr<const void> prefetched_;
  /// What the filter has read. They change only while it runs, which is on one thread.
  std::map<int, pq::ColumnReader> readers_;
  std::map<int, ColumnPtr> wholes_;
};

void CheckGroup(const pq::RowGroup& group) {
  for (const thrift::Value& chunk : group.chunks) {
    if (chunk[pq::chunk::kMeta][pq::chunk_meta::kLevels].number() < group.rows) {
      Fail(ErrorKind::kCorrupt, "a column has fewer values than its row group has rows");
    }
  }
}

}  // namespace

BlockSequence OpenParquetBlocks(std::shared_ptr<const SplitContext> split, std::shared_ptr<InputFile> input) {
  ReadCounters& counters = *split->request->counters;
  const auto mapped = std::make_shared<const MappedFile>(std::move(split), std::move(input));
  std::vector<size_t> wanted;
  for (size_t i = 0; i < mapped->file().row_groups().size(); ++i) {
    const pq::RowGroup& group = mapped->file().row_groups()[i];
    CheckGroup(group);
    if (group.rows > 0 && mapped->split()->wanted.Overlaps(group.first_row, group.first_row + group.rows - 1) &&
        mapped->MayMatch(group)) {
      wanted.push_back(i);
    } else {
      ++counters.row_groups_skipped;
    }
  }
  return [mapped, wanted, &counters, next = size_t{0}]() mutable -> BlockLoader {
    if (next == wanted.size()) return nullptr;
    return [mapped, &counters, index = wanted[next++]] {
      const bool may_match = mapped->PassesBloomFilters(mapped->file().row_groups()[index]);
      ++(may_match ? counters.row_groups_read : counters.row_groups_skipped);
      return std::make_unique<RowGroupBlock>(mapped, index, may_match);
    };
  };
}

}  // namespace lakedex
