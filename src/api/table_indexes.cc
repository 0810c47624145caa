#include <arrow/table.h>

#include "api/guarded.h"
#include "api/overtaken.h"
#include "index/coverage.h"
#include "index/describe.h"
#include "index/life_cycle.h"
#include "lakedex/table.h"
#include "query/advise.h"
#include "query/merge_join.h"
#include "shuffle/pieces.h"
#include "source/registry.h"

namespace lakedex {
namespace {

/// Builds from the newest version, and starts again if cleaning overtakes it.
template <typename Function>
IndexInfo BuildFromNewest(const Table& table, const Function& build) {
  return GuardedRead(table.options(), [&] {
    const IndexedTable version = Inner(table).Opened();
    try {
      return build(version);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCorrupt && WasOvertaken(version, AllSplits(*version.snapshot), error) &&
          Inner(table).Opened().snapshot->version() != version.snapshot->version())
        throw Overtaken(table.path());
      throw;
    }
  });
}

}  // namespace

IndexInfo Table::CreateIndex(const IndexDefinition& definition, const Progress& progress, bool if_not_exists) const {
  return BuildFromNewest(*this, [&](const IndexedTable& table) {
    return indexes::Create(table, definition, progress, {.may_exist = if_not_exists});
  });
}

IndexInfo Table::RefreshIndex(const std::string& name, RefreshMode mode, const Progress& progress) const {
  return BuildFromNewest(*this,
                         [&](const IndexedTable& table) { return indexes::Refresh(table, name, mode, progress); });
}

std::vector<IndexInfo> Table::RefreshIndexes() const {
  std::vector<IndexInfo> all = Indexes();
  std::erase_if(all, [](const IndexInfo& index) { return index.state == "dropped"; });
  for (IndexInfo& index : all) {
    if (index.state == "active") index = RefreshIndex(index.definition.name);
  }
  return all;
}

IndexInfo Table::OptimizeIndex(const std::string& name) const {
  return GuardedRead(options_, [&] { return indexes::Optimize(Inner(*this).Opened(), name); });
}

void Table::DropIndex(const std::string& name, bool purge) const {
  Guarded(options_, [&] { indexes::Drop(Inner(*this), name, purge); });
}

IndexInfo Table::RestoreIndex(const std::string& name) const {
  return GuardedRead(options_, [&] { return indexes::Restore(Inner(*this).Opened(), name); });
}

int64_t Table::VacuumIndex(const std::string& name) const {
  return Guarded(options_, [&] { return indexes::Vacuum(Inner(*this), name); });
}

std::vector<IndexInfo> Table::Indexes() const {
  return GuardedRead(options_, [&] { return DescribeIndexes(Inner(*this).Opened()); });
}

std::vector<IndexAdvice> Table::AdviseIndexes(const std::vector<ScanOptions>& queries) const {
  return GuardedRead(options_, [&] { return Advise(Inner(*this).Opened(), queries); });
}

TablePtr Table::Join(const Table& other, const std::vector<std::string>& on,
                     const std::vector<std::string>& other_on) const {
  return Unwrap(JoinInBatches(other, on, other_on)->ToTable());
}

std::shared_ptr<arrow::RecordBatchReader> Table::JoinInBatches(
    const Table& other, const std::vector<std::string>& on, const std::vector<std::string>& other_on,
    const std::optional<std::pair<std::vector<std::string>, std::vector<std::string>>>& columns) const {
  if (on.empty() || (!other_on.empty() && other_on.size() != on.size()))
    Reject("a join needs at least one column, and as many on each side");
  return GuardedRead(options_, [&] {
    const IndexedTable left = Inner(*this).Opened();
    const IndexedTable right = Inner(other).Opened();
    const SortedRows joined =
        MergeJoin(ReadSorted(left, on, columns ? &columns->first : nullptr),
                  ReadSorted(right, other_on.empty() ? on : other_on, columns ? &columns->second : nullptr),
                  static_cast<int>(on.size()));
    return ReaderOf(joined.schema,
                    [limits = left.resources.limits, next = joined.next] { return Guarded(limits, next); });
  });
}

}  // namespace lakedex
