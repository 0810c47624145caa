#include <arrow/table.h>

#include <array>
#include "base/errors.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "format/parquet/chunk_splicer.h"
#include "format/parquet/edit.h"
#include "format/parquet/shred.h"

namespace lakedex::pq {
namespace {

/// What an Edit does to one row group.
class RowGroupSplice {
 public:
  RowGroupSplice(const File& parent, const RowGroup& group, const Edit& edit, int64_t appended_rows)
      : parent_(parent),
        group_(group),
        edit_(edit),
        replaced_(Within(edit.replaced, group.first_row, group.rows)),
        deleted_(Within(edit.deleted, group.first_row, group.rows)),
        appended_rows_(appended_rows) {}

  void WriteTo(Writer& writer, ChangedRows& changed) const {
    if (rows() == 0) return;
    const std::vector<Leaf>& leaves = writer.layout().leaves();
    std::vector<Chunk> chunks(leaves.size());
    std::vector<std::vector<int64_t>> changed_by_leaf(chunks.size());
    ParallelFor(chunks.size(), [&](size_t i) {
      const int field = leaves[i].field;
      const int source = edit_.sources.empty() ? field : edit_.sources[field];
      const size_t first = FirstLeaf(writer.layout(), field);
      if (source >= 0) {
        const auto stored = static_cast<int>(FirstLeaf(*parent_.layout(), source) + i - first);
        chunks[i] = SpliceLeaf(stored, field, writer.options(), changed_by_leaf[i]);
      } else if (i == first) {
        const ColumnPtr values = EditedColumn(field, changed_by_leaf[i]);
        for (size_t leaf = i; leaf < leaves.size() && leaves[leaf].field == field; ++leaf)
          chunks[leaf] = BuildChunk(Shred(leaves[leaf], values), writer.options());
      }
    });
    for (size_t leaf = 0; leaf < chunks.size(); ++leaf) {
      std::vector<int64_t>& rows = changed[leaves[leaf].field];
      rows.insert(rows.end(), changed_by_leaf[leaf].begin(), changed_by_leaf[leaf].end());
    }
    writer.AppendRowGroup(rows(), chunks);
  }

 private:
  int64_t rows() const { return group_.rows - std::ssize(deleted_) + appended_rows_; }

  static size_t FirstLeaf(const Layout& layout, int field) {
    return std::ranges::lower_bound(layout.leaves(), field, {}, &Leaf::field) - layout.leaves().begin();
  }

  ColumnPtr EditedColumn(int field, std::vector<int64_t>& changed) const {
    const bool replaces = !edit_.unchanged.contains(field);
    if (replaces) changed.assign(replaced_.begin(), replaced_.end());
    const ColumnPtr& replacements = edit_.replacements->column(field);
    const ColumnPtr candidates =
        JoinColumns(std::array{edit_.read_stored(group_, field), replacements}, replacements->type());
    return JoinColumns(std::array{TakeRows(candidates, edit_.EditedRows(group_, replaces)),
                                  edit_.appended->column(field)->Slice(0, appended_rows_)},
                       replacements->type());
  }

  /// The parent's leaf `index` is part of the edit's column `field`.
  Chunk SpliceLeaf(int index, int field, const WriterOptions& options, std::vector<int64_t>& changed) const {
    const Leaf& leaf = parent_.layout()->leaves()[index];
    if (const auto constant = edit_.constants.find(field); constant != edit_.constants.end()) {
      return BuildConstantChunk(leaf, constant->second, rows(), options);
    }
    const std::span<const int64_t> replaced = replaced_.first(edit_.unchanged.contains(field) ? 0 : replaced_.size());
    if (replaced.empty() && deleted_.empty() && appended_rows_ == 0)
      return CopiedChunk{&parent_, &group_.chunks[index]};

    const int64_t first_replacement = replaced.data() - edit_.replaced.data();
    const ChunkEdit chunk_edit = {
        .replaced = replaced,
        .replacements = Shred(leaf, edit_.replacements->column(field)->Slice(first_replacement, std::ssize(replaced))),
        .deleted = deleted_,
        .appended = Shred(leaf, edit_.appended->column(field)->Slice(0, appended_rows_))};
    return SpliceChunk(parent_, group_, index, chunk_edit, options, changed);
  }

  const File& parent_;
  const RowGroup& group_;
  const Edit& edit_;
  std::span<const int64_t> replaced_;
  std::span<const int64_t> deleted_;
  int64_t appended_rows_;
};

}  // namespace

bool CanSplice(const File& parent, const Edit& edit) {
  const auto fits = [&](const TablePtr& rows) {
    return parent.layout()->Accepts(*rows) && parent.layout()->ToStored(rows);
  };
  return !parent.has_renamed_columns() && fits(edit.replacements) && fits(edit.appended);
}

ChangedRows Splice(const File& parent, const Edit& edit, Writer& writer) {
  Edit stored = edit;
  stored.replacements = writer.layout().ToStored(edit.replacements);
  stored.appended = writer.layout().ToStored(edit.appended);
  ChangedRows changed(writer.layout().schema()->num_fields());
  // New rows first fill up the last row group, so that repeated inserts leave no crumbs.
  int64_t absorbed = 0;
  Step progress("splice rows", parent.row_groups().size() > 1 ? parent.rows() : 1);
  for (const RowGroup& group : parent.row_groups()) {
    if (&group == &parent.row_groups().back() && group.rows > 0 && edit.appended->num_rows() > 0 &&
        !writer.PrefersToCopy(group)) {
      absorbed = std::clamp<int64_t>(writer.RowGroupRows(*edit.appended) - group.rows, 0, edit.appended->num_rows());
    }
    Reading(parent.name(), [&] { RowGroupSplice(parent, group, stored, absorbed).WriteTo(writer, changed); });
    progress.Advance(group.rows);
  }
  writer.Append(*edit.WithConstants(*stored.appended->Slice(absorbed)));
  for (std::vector<int64_t>& rows : changed) {  // A nested column has a list from each of its leaves.
    if (!std::ranges::is_sorted(rows)) std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
  }
  return changed;
}

}  // namespace lakedex::pq
