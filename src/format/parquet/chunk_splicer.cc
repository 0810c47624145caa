// Two rules keep a spliced chunk as readable as a fresh one. A dictionary only grows, so copied pages keep their
// meaning. And a page stays dictionary-coded or not as it was, so no coded page ever follows a plain one. A chunk whose
// dictionary would keep a value that no row has any more is encoded afresh.

#include "format/parquet/chunk_splicer.h"

#include <arrow/buffer.h>

#include <algorithm>

#include <utility>

#include "format/parquet/bloom_filter.h"
#include "format/parquet/chunk_reader.h"

namespace lakedex::pq {
namespace {

/// `dictionary` is null unless `old` holds its codes.
bool IsSameRow(const LeafRows& old, Mark at, Mark end, const Dictionary* dictionary, const LeafRows& fresh,
               Mark fresh_at, Mark fresh_end) {
  if (end.level - at.level != fresh_end.level - fresh_at.level) return false;
  for (; at.level < end.level; ++at.level, ++fresh_at.level) {
    if (old.DefinitionAt(at.level) != fresh.DefinitionAt(fresh_at.level)) return false;
    if (!old.repetition.empty() && old.repetition[at.level] != fresh.repetition[fresh_at.level]) return false;
  }
  for (; at.value < end.value; ++at.value, ++fresh_at.value) {
    const std::string_view value =
        dictionary != nullptr ? dictionary->entries().values[old.values.As<int32_t>()[at.value]] : old.values[at.value];
    if (value != fresh.values[fresh_at.value]) return false;
  }
  return true;
}

/// Appends the positions whose replacements differ from the rows that they replace, and tells whether there are any.
bool FindChanges(const LeafRows& old, const Dictionary* dictionary, int64_t first_row, const ChunkEdit& edit,
                 std::vector<int64_t>& changed) {
  const size_t before = changed.size();
  Mark old_end;
  Mark fresh_end;
  for (const int64_t position : edit.replaced) {
    const Mark at = old.Skip(old_end, position - first_row - old_end.row);
    const Mark fresh_at = fresh_end;
    old_end = old.Skip(at, 1);
    fresh_end = edit.replacements.Skip(fresh_at, 1);
    if (!IsSameRow(old, at, old_end, dictionary, edit.replacements, fresh_at, fresh_end)) changed.push_back(position);
  }
  return changed.size() > before;
}

/// The result views the memory of `old` and `edit`.
LeafRows Apply(const LeafRows& old, int64_t first_row, const ChunkEdit& edit) {
  LeafRows out(*old.leaf, old.values.width());
  out.values.Reserve(old.values.size() + edit.replacements.values.size() + edit.appended.values.size());
  auto replaced = edit.replaced.begin();
  auto deleted = edit.deleted.begin();
  Mark kept_from;
  Mark replacement;
  while (replaced != edit.replaced.end() || deleted != edit.deleted.end()) {
    const bool is_delete = replaced == edit.replaced.end() || (deleted != edit.deleted.end() && *deleted < *replaced);
    const Mark dropped = old.Skip(kept_from, (is_delete ? *deleted++ : *replaced++) - first_row - kept_from.row);
    out.Append(old, kept_from, dropped);
    kept_from = old.Skip(dropped, 1);
    if (is_delete) continue;
    const Mark next = edit.replacements.Skip(replacement, 1);
    out.Append(edit.replacements, std::exchange(replacement, next), next);
  }
  out.Append(old, kept_from, old.end());
  out.Append(edit.appended, {}, edit.appended.end());
  return out;
}

class ChunkSplicer {
 public:
  ChunkSplicer(const File& parent, const RowGroup& group, int leaf, const ChunkEdit& edit, const WriterOptions& options,
               std::vector<int64_t>& changed_rows)
      : parent_(parent),
        group_(group),
        leaf_(parent.layout()->leaves()[leaf]),
        stored_(group.chunks[leaf]),
        edit_(edit),
        options_(options),
        changed_rows_(changed_rows),
        reader_(parent, group, leaf) {}

  Chunk Run() {
    // A chunk that at least doubles, or is still one page, chose its encoding on too little evidence.
    const bool is_young =
        edit_.appended.rows >= group_.rows || (edit_.appended.rows > 0 && group_.rows < options_.page_rows);
    if (is_young || !reader_.pages_hold_whole_rows()) return EncodeAfresh();

    std::vector<std::optional<BuiltChunk>> changed(reader_.pages().size());
    for (size_t i = 0; i < changed.size(); ++i) changed[i] = EditPage(i);
    if (std::ranges::none_of(changed, [](const auto& pages) { return pages.has_value(); }))
      return CopiedChunk{&parent_, &stored_};
    if (IsDictionaryFarTooLarge() || LeavesEntryUnused(changed)) return EncodeAfresh();
    return Assemble(changed);
  }

 private:
  /// What the pages seen so far say of a dictionary's entry.
  enum class Use : uint8_t { kUnseen, kFormer, kPresent };

  Chunk EncodeAfresh() {
    const LeafRows old = reader_.DecodeAll();
    changed_rows_.clear();
    FindChanges(old, nullptr, group_.first_row, edit_, changed_rows_);
    return BuildChunk(Apply(old, group_.first_row, edit_), options_);
  }

  bool DictionaryGrew() {
    const std::optional<Page>& page = reader_.dictionary_page();
    return page && reader_.dictionary().size() > page->levels;
  }

  bool IsDictionaryFarTooLarge() {
    if (!DictionaryGrew()) return false;
    const Dictionary& dictionary = reader_.dictionary();
    return dictionary.entries().values.PlainBytes(0, dictionary.size()) > 2 * options_.dictionary_bytes;
  }

  void NoteCodes(const LeafRows& coded, Use use) {
    uses_.resize(reader_.dictionary().size());
    for (const int32_t code : coded.values.As<int32_t>()) uses_[code] = std::max(uses_[code], use);
  }

  /// It decodes the pages that stay only until it has met every code that the edit took away.
  bool LeavesEntryUnused(const std::vector<std::optional<BuiltChunk>>& changed) {
    const auto lacks_some = [&] { return std::ranges::find(uses_, Use::kFormer) != uses_.end(); };
    for (size_t i = 0; i < changed.size() && lacks_some(); ++i) {
      if (changed[i]) continue;
      const Page page = reader_.ReadPage(i);
      if (UsesDictionary(page.encoding)) NoteCodes(reader_.Decode(i, page), Use::kPresent);
    }
    return lacks_some();
  }

  /// Call it for each page in order.
  ChunkEdit NextPageEdit(int64_t first_row, int64_t rows, bool is_last) {
    ChunkEdit edit = {.replaced = Within(edit_.replaced, first_row, rows),
                      .replacements = LeafRows(leaf_),
                      .deleted = Within(edit_.deleted, first_row, rows),
                      .appended = is_last ? edit_.appended : LeafRows(leaf_)};
    const Mark next = edit_.replacements.Skip(next_replacement_, std::ssize(edit.replaced));
    edit.replacements.Append(edit_.replacements, std::exchange(next_replacement_, next), next);
    return edit;
  }

  /// The pages that take the place of one, perhaps none; or nothing if it stays as it is.
  std::optional<BuiltChunk> EditPage(size_t index) {
    const PagePlace& entry = reader_.pages()[index];
    const int64_t first_row = group_.first_row + entry.first_row;
    ChunkEdit edit = NextPageEdit(first_row, entry.rows, index + 1 == reader_.pages().size());

    if (edit.appended.rows == 0 && edit.deleted.empty() && edit.replaced.empty()) return std::nullopt;

    const Page page = reader_.ReadPage(index);
    const LeafRows old = reader_.Decode(index, page);
    Dictionary* dictionary = UsesDictionary(page.encoding) ? &reader_.dictionary() : nullptr;
    if (!FindChanges(old, dictionary, first_row, edit, changed_rows_) && edit.deleted.empty() &&
        edit.appended.rows == 0)
      return std::nullopt;
    if (dictionary != nullptr) {
      edit.replacements = dictionary->Encode(edit.replacements);
      edit.appended = dictionary->Encode(edit.appended);
    }
    const LeafRows rows = Apply(old, first_row, edit);
    if (dictionary != nullptr && (!edit.replaced.empty() || !edit.deleted.empty())) NoteCodes(old, Use::kFormer);
    if (dictionary != nullptr) NoteCodes(rows, Use::kPresent);
    BuiltChunk pages;
    if (rows.rows > 0) pages.AddPages(rows, page.encoding, dictionary, reader_.compression(), options_);
    return pages;
  }

  BuiltChunk Assemble(std::vector<std::optional<BuiltChunk>>& changed) {
    BuiltChunk chunk{.codec = reader_.compression().codec(), .dictionary_page = reader_.dictionary_page()};
    if (chunk.dictionary_page && DictionaryGrew()) {
      chunk.dictionary_page =
          EncodeDictionaryPage(reader_.dictionary().entries(), chunk.dictionary_page->encoding, reader_.compression());
    }
    const auto index = ReadPageIndex(parent_, stored_, chunk::kColumnIndexAt, chunk::kColumnIndexBytes);
    for (size_t i = 0; i < changed.size(); ++i) {
      if (std::optional<BuiltChunk>& fresh = changed[i]) {
        for (size_t k = 0; k < fresh->pages.size(); ++k) {
          chunk.AddPage(std::move(fresh->pages[k]), fresh->page_rows[k], std::move(fresh->statistics[k]));
        }
        continue;
      }
      Page page = reader_.ReadPage(i);
      std::optional<Statistics> stats = index ? ExactPageStatistics(leaf_, *index, i) : std::nullopt;
      // Some writers mark as null every page that they have no bounds for.
      if (!stats || (!stats->has_values && stats->nulls != page.levels)) {
        const LeafRows rows = reader_.Decode(i, page);
        stats = MeasurePage(rows, {}, rows.end(), UsesDictionary(page.encoding) ? &reader_.dictionary() : nullptr);
      }
      chunk.copied_bytes += page.bytes->size();
      chunk.AddPage(std::move(page), reader_.pages()[i].rows, std::move(*stats));
    }
    return chunk;
  }

  const File& parent_;
  const RowGroup& group_;
  const Leaf& leaf_;
  const thrift::Value& stored_;
  const ChunkEdit& edit_;
  const WriterOptions& options_;
  std::vector<int64_t>& changed_rows_;
  ChunkReader reader_;
  Mark next_replacement_;
  std::vector<Use> uses_;  ///< By code.
};

}  // namespace

Chunk SpliceChunk(const File& parent, const RowGroup& group, int leaf, const ChunkEdit& edit,
                  const WriterOptions& options, std::vector<int64_t>& changed) {
  Chunk chunk = ChunkSplicer(parent, group, leaf, edit, options, changed).Run();
  // The filter is made anew, so that it keeps no trace of the values that are gone.
  if (auto* built = std::get_if<BuiltChunk>(&chunk); built != nullptr && HasBloomFilter(group.chunks[leaf])) {
    ChunkReader reader(parent, group, leaf);
    const LeafRows old = reader.DecodeAll();
    built->bloom_filter = BuildBloomFilter(Apply(old, group.first_row, edit).values);
  }
  return chunk;
}

}  // namespace lakedex::pq
