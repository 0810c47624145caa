#include "index/life_cycle.h"

#include <arrow/type.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/errors.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "index/coverage.h"
#include "index/describe.h"
#include "index/homes.h"
#include "index/merge_segments.h"
#include "index/refresh.h"
#include "index/shed.h"

namespace lakedex::indexes {
namespace {

std::shared_ptr<Storage> FolderOf(const IndexedTable& table, const std::string& name) {
  constexpr size_t kMaxNameBytes = 128;
  const auto is_allowed = [](char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_' || c == '-'; };
  if (name.empty() || name.size() > kMaxNameBytes || !std::ranges::all_of(name, is_allowed)) {
    Reject("'{}' cannot name an index. Use up to {} letters, digits, _ and -.", name, kMaxNameBytes);
  }
  const std::shared_ptr<Storage> home = IndexHome(table);
  if (!home) Reject("{} is a pattern, and has no folder for indexes. Give an index location.", table.location);
  return home->Child(Lower(name));
}

[[noreturn]] void FailNoIndex(const IndexedTable& table, const std::string& name) {
  const std::vector<std::string> names = IndexHome(table)->ListNames("");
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

  /// Commits `state` if `change` says that it changed it. Users read an index table as it stands, so it is left with
  /// the segments of the state in force and no others. Other indexes keep those of the state before it too, which
  /// queries may be reading.
  void Change(IndexState& state, const std::function<bool(SegmentStore&)>& change) const {
    const std::unique_ptr<SegmentStore> store = OpenSegmentStore(*folder, state);
    std::vector<Segment> before = state.segments;
    bool is_changed = false;
    try {
      is_changed = change(*store);
    } catch (...) {
      const Uninterruptible tidying;
      if (state.table) store->DeleteAllBut(before);
      throw;
    }
    if (is_changed) CommitIndexState(*folder, state);
    if (state.table) return static_cast<void>(store->DeleteAllBut(state.segments));
    std::ranges::copy(state.segments, std::back_inserter(before));
    try {
      if (is_changed) store->DeleteAllBut(before);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and the next one deletes them.
    }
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

/// The log goes first, so that a crash leaves the index either whole or absent.
int64_t DeleteIndex(Storage& folder, const std::optional<IndexState>& state) {
  int64_t deleted = DeleteIndexStates(folder, nullptr);
  if (state) deleted += OpenSegmentStore(folder, *state)->Destroy();
  return deleted + OpenSegmentStore(folder, {})->Destroy();
}

}  // namespace

IndexState Validate(const IndexedTable& table, const IndexDefinition& definition, const Setup& setup) {
  FolderOf(table, definition.name);
  IndexState state = StateFor(definition, *table.snapshot);
  state.partition_by = setup.partition_by;
  if (state.table) state.table = setup.table;
  CheckLayout(definition, IndexLayout(state, *table.snapshot));
  return state;
}

IndexInfo Create(const IndexedTable& table, const IndexDefinition& definition, const Progress& progress,
                 const Setup& setup) {
  IndexState state = Validate(table, definition, setup);
  const std::vector<SplitPtr> splits = AllFileSplits(table);

  const std::shared_ptr<Storage> folder = FolderOf(table, definition.name);
  RecordIndexHome(table);
  const std::unique_ptr<StorageLock> lock = folder->Lock();
  if (const std::optional<IndexState> old = LoadIndexState(*folder)) {
    const bool is_same =
        old->kind == state.kind && old->indexed_count == state.indexed_count &&
        std::ranges::equal(old->columns, state.columns, {}, &IndexColumn::identity, &IndexColumn::identity);
    if (setup.may_exist && is_same && !old->is_dropped) return DescribeIndex(table, splits, *folder, *old);
    if (setup.may_exist && !old->is_dropped)
      Reject(
          "{} has an index '{}' of another kind, or with other columns to search by or to include. Drop it, or use "
          "another name.",
          table.location, old->name);
    Reject("{} has an index '{}' already. {}", table.location, old->name,
           old->is_dropped ? "It is dropped: restore it, or vacuum it away."
                           : "Refresh it, drop it, or use another name.");
  }
  const std::unique_ptr<SegmentStore> store = OpenSegmentStore(*folder, state);
  store->Create();
  try {
    if (!setup.is_deferred) {
      state.table_version = table.snapshot->version();
      RefreshSegments({*folder, *store, table, LayoutOf(state, table)}, splits, {.progress = progress}, state);
    }
  } catch (...) {
    const Uninterruptible tidying;
    store->Destroy();
    folder->Delete("");
    throw;
  }
  CommitIndexState(*folder, state);
  return DescribeIndex(table, splits, *folder, state);
}

std::optional<IndexState> Find(const IndexedTable& table, const std::string& name) {
  return LoadIndexState(*FolderOf(table, name));
}

IndexInfo Refresh(const IndexedTable& table, const std::string& name, RefreshMode mode, const Progress& progress,
                  const PartitionSpec& partition) {
  const LockedIndex index(table, name);
  IndexState state = index.LoadActive(table, name);
  const IndexLayout layout = LayoutOf(state, table);
  const std::vector<SplitPtr> splits = AllFileSplits(table);
  RecordIndexHome(table);
  // Another engine's cleaning does not tell the index.
  const bool sheds = mode == RefreshMode::kIncremental && partition.empty() && !state.table &&
                     HoldsDeletedValues(table, splits, state, &layout);
  index.Change(state, [&](SegmentStore& store) {
    if (sheds) ShedOtherFiles({*index.folder, store, table, layout}, splits, state);
    const bool is_newer = std::exchange(state.table_version, table.snapshot->version()) != table.snapshot->version();
    const RefreshRequest request = {mode == RefreshMode::kFull, partition, progress};
    const SegmentWorks works = {*index.folder, store, table, layout};
    const bool has_built = mode != RefreshMode::kQuick && RefreshSegments(works, splits, request, state);
    if (has_built) MergeSmallSegments(works, splits, state);
    return has_built || is_newer || sheds;
  });
  if (sheds) OpenSegmentStore(*index.folder, state)->DeleteAllBut(state.segments);
  return DescribeIndex(table, splits, *index.folder, state);
}

void SetProperties(const IndexedTable& table, const std::string& name, const Options& properties) {
  const LockedIndex index(table, name);
  IndexState state = index.LoadActive(table, name);
  for (const auto& [property, value] : properties) state.properties[property] = value;
  CheckLayout(DescribeIndex(table, {}, *index.folder, state).definition, LayoutOf(state, table));
  CommitIndexState(*index.folder, state);
}

IndexInfo Optimize(const IndexedTable& table, const std::string& name) {
  const LockedIndex index(table, name);
  IndexState state = index.LoadActive(table, name);
  const std::vector<SplitPtr> splits = AllFileSplits(table);
  index.Change(state, [&](SegmentStore& store) {
    return MergeSegments({*index.folder, store, table, LayoutOf(state, table)}, splits, state);
  });
  return DescribeIndex(table, splits, *index.folder, state);
}

void ShedDeletedFiles(const IndexedTable& table, const std::string& name) {
  const LockedIndex index(table, name);
  IndexState state = index.Load(table, name);
  const std::vector<SplitPtr> splits = AllFileSplits(table);
  std::optional<IndexLayout> layout;
  if (DescribeIndex(table, {}, *index.folder, state).problem.empty()) layout.emplace(state, *table.snapshot);
  index.Change(state, [&](SegmentStore& store) {
    if (!HoldsDeletedValues(table, splits, state, layout ? &*layout : nullptr)) return false;
    if (!layout) {
      state.segments.clear();
      return true;
    }
    const SegmentWorks works = {*index.folder, store, table, *layout};
    ShedOtherFiles(works, splits, state);
    if (state.is_dropped) return true;
    RefreshSegments(works, splits, {}, state);
    state.table_version = table.snapshot->version();
    return true;
  });
  OpenSegmentStore(*index.folder, state)->DeleteAllBut(state.segments);
}

void Drop(const IndexedTable& table, const std::string& name, bool purge) {
  const LockedIndex index(table, name);
  if (purge) {
    std::optional<IndexState> state;
    try {
      state = LoadIndexState(*index.folder);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kIo) throw;
    }
    return static_cast<void>(DeleteIndex(*index.folder, state));
  }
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
  if (state.is_dropped) return DeleteIndex(*index.folder, state);
  int64_t deleted = DeleteIndexStates(*index.folder, &state);
  deleted += OpenSegmentStore(*index.folder, state)->DeleteAllBut(state.segments);
  return deleted + OpenSegmentStore(*index.folder, {})->DeleteAllBut(state.segments);
}

}  // namespace lakedex::indexes
