#include "index/life_cycle.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <arrow/type.h>
#include "base/errors.h"
#include "base/text.h"
#include "index/build.h"
#include "index/coverage.h"
#include "index/describe.h"
#include "index/merge_segments.h"
#include "index/segment_file.h"

namespace lakedex::indexes {
namespace {

std::shared_ptr<Storage> FolderOf(const IndexedTable& table, const std::string& name) {
  constexpr size_t kMaxNameBytes = 128;
  const auto is_allowed = [](char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_' || c == '-'; };
  if (name.empty() || name.size() > kMaxNameBytes || !std::ranges::all_of(name, is_allowed)) {
    Reject("'{}' cannot name an index. Use up to {} letters, digits, _ and -.", name, kMaxNameBytes);
  }
  const std::shared_ptr<Storage> home = IndexHome(table.location, table.options);
  if (!home) Reject("{} is a pattern, and has no folder for indexes. Give an index location.", table.location);
  return home->Child(Lower(name));
}

[[noreturn]] void FailNoIndex(const IndexedTable& table, const std::string& name) {
  const std::vector<std::string> names = IndexHome(table.location, table.options)->ListNames("");
  Fail(ErrorKind::kNotFound, "{} has no index '{}'.{}", table.location, name, DidYouMean(name, names));
}

/// An index that exists, for one change.
struct LockedIndex {
  LockedIndex(const IndexedTable& table, const std::string& name) : folder(FolderOf(table, name)) {
    if (!folder->Exists("log")) FailNoIndex(table, name);
    lock = folder->Lock();
  }

  IndexState Load(const IndexedTable& table, const std::string& name) const {
    std::optional<IndexState> state;
    try {
      state = LoadIndexState(*folder);
    } catch (const Error& error) {
      Fail(error.kind(), "{}. Drop the index '{}' with purge, and create it again.", error.what(), name);
    }
    if (!state) FailNoIndex(table, name);
    return std::move(*state);
  }

  IndexState LoadActive(const IndexedTable& table, const std::string& name) const {
    IndexState state = Load(table, name);
    if (state.is_dropped) Reject("the index '{}' is dropped. Restore it first.", name);
    return state;
  }

  std::shared_ptr<Storage> folder;
  std::unique_ptr<StorageLock> lock;
};

IndexLayout LayoutOf(const IndexState& state, const IndexedTable& table) {
  try {
    return {state, *table.snapshot};
  } catch (const Error& error) {
    Fail(error.kind(), "cannot update the index '{}': {}", state.name, error.what());
  }
}

void CheckLayout(const IndexDefinition& definition, const IndexLayout& layout) {
  const arrow::FieldVector& fields = layout.row_schema->fields();
  const arrow::Schema indexed({fields.begin(), fields.begin() + layout.indexed_count});
  for (const FieldPtr& field : indexed.fields()) {
    if (expr::DomainOf(*field->type()) != expr::Domain::kNone) continue;
    Reject("cannot index the column '{}', which is {}. Index a column of plain values, or a field of a struct.",
           field->name(), field->type()->ToString());
  }
  if (!layout.keeps_rows() && !definition.include.empty())
    Reject("a {} index includes no columns. Leave them out, or make it covering.", definition.kind);
  layout.handler->Check(definition, indexed);
}

bool IsIntact(const Storage& folder, const Segment& segment) {
  try {
    VerifySegment(folder, segment);
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo) throw;
    return false;
  }
}

}  // namespace

IndexInfo Create(const IndexedTable& table, const IndexDefinition& definition, const Progress& progress) {
  const std::shared_ptr<Storage> folder = FolderOf(table, definition.name);
  IndexState state = StateFor(definition, *table.snapshot);
  const IndexLayout layout(state, *table.snapshot);
  CheckLayout(definition, layout);
  const std::vector<SplitPtr> splits = AllFileSplits(table);

  const std::unique_ptr<StorageLock> lock = folder->Lock();
  if (const std::optional<IndexState> old = LoadIndexState(*folder)) {
    Reject("{} has an index '{}' already. {}", table.location, old->name,
           old->is_dropped ? "It is dropped: restore it, or vacuum it away."
                           : "Refresh it, drop it, or use another name.");
  }
  state.table_version = table.snapshot->version();
  state.segments.push_back(BuildSegment(*folder, table, layout, splits, progress));
  CommitIndexState(*folder, state);
  return DescribeIndex(table, splits, *folder, state);
}

IndexInfo Refresh(const IndexedTable& table, const std::string& name, RefreshMode mode, const Progress& progress) {
  const LockedIndex index(table, name);
  IndexState state = index.LoadActive(table, name);
  const IndexLayout layout = LayoutOf(state, table);
  const std::vector<SplitPtr> splits = AllFileSplits(table);
  bool is_changed = std::exchange(state.table_version, table.snapshot->version()) != table.snapshot->version();
  if (mode != RefreshMode::kQuick) {
    is_changed |= std::erase_if(state.segments, [&](const Segment& segment) {
                    return mode == RefreshMode::kFull || !IsIntact(*index.folder, segment);
                  }) > 0;
    const auto covers = FindCovers(table, splits, state, layout.signature);
    std::vector<SplitPtr> fresh;
    for (size_t i = 0; i < splits.size(); ++i) {
      if (!covers[i] || !covers[i]->steps.empty()) fresh.push_back(splits[i]);
    }
    if (!fresh.empty()) state.segments.push_back(BuildSegment(*index.folder, table, layout, fresh, progress));
    is_changed |= !fresh.empty();
  }
  if (is_changed) CommitIndexState(*index.folder, state);
  return DescribeIndex(table, splits, *index.folder, state);
}

IndexInfo Optimize(const IndexedTable& table, const std::string& name) {
  const LockedIndex index(table, name);
  IndexState state = index.LoadActive(table, name);
  const std::vector<SplitPtr> splits = AllFileSplits(table);
  if (MergeSegments(*index.folder, table, splits, LayoutOf(state, table), state))
    CommitIndexState(*index.folder, state);
  return DescribeIndex(table, splits, *index.folder, state);
}

void Drop(const IndexedTable& table, const std::string& name, bool purge) {
  const LockedIndex index(table, name);
  if (purge) return static_cast<void>(DeleteIndexFiles(*index.folder, nullptr));
  IndexState state = index.Load(table, name);
  if (!std::exchange(state.is_dropped, true)) CommitIndexState(*index.folder, state);
}

IndexInfo Restore(const IndexedTable& table, const std::string& name) {
  const LockedIndex index(table, name);
  IndexState state = index.Load(table, name);
  if (std::exchange(state.is_dropped, false)) CommitIndexState(*index.folder, state);
  return DescribeIndex(table, AllFileSplits(table), *index.folder, state);
}

int64_t Vacuum(const IndexedTable& table, const std::string& name) {
  const LockedIndex index(table, name);
  const IndexState state = index.Load(table, name);
  return DeleteIndexFiles(*index.folder, state.is_dropped ? nullptr : &state);
}

}  // namespace lakedex::indexes
