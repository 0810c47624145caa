#include <arrow/table.h>

#include "api/guarded.h"
#include "api/sources.h"
#include "index/describe.h"
#include "index/life_cycle.h"
#include "lakedex/table.h"
#include "query/advise.h"
#include "query/merge_join.h"

namespace lakedex {

IndexedTable OpenVersion(const Table& table) {
  return {table.path(), table.format(), table.options(),
          FindSource(table.format())->Open(table.path(), table.options(), std::nullopt)};
}

IndexInfo Table::CreateIndex(const IndexDefinition& definition, const Progress& progress) const {
  return GuardedRead(options_, [&] { return indexes::Create(OpenVersion(*this), definition, progress); });
}

IndexInfo Table::RefreshIndex(const std::string& name, RefreshMode mode, const Progress& progress) const {
  return GuardedRead(options_, [&] { return indexes::Refresh(OpenVersion(*this), name, mode, progress); });
}

IndexInfo Table::OptimizeIndex(const std::string& name) const {
  return GuardedRead(options_, [&] { return indexes::Optimize(OpenVersion(*this), name); });
}

void Table::DropIndex(const std::string& name, bool purge) const {
  Guarded(options_, [&] { indexes::Drop({path_, format_, options_}, name, purge); });
}

IndexInfo Table::RestoreIndex(const std::string& name) const {
  return GuardedRead(options_, [&] { return indexes::Restore(OpenVersion(*this), name); });
}

int64_t Table::VacuumIndex(const std::string& name) const {
  return Guarded(options_, [&] { return indexes::Vacuum({path_, format_, options_}, name); });
}

std::vector<IndexInfo> Table::Indexes() const {
  return GuardedRead(options_, [&] { return DescribeIndexes(OpenVersion(*this)); });
}

std::vector<IndexAdvice> Table::AdviseIndexes(const std::vector<ScanOptions>& queries) const {
  return GuardedRead(options_, [&] { return Advise(OpenVersion(*this), queries); });
}

TablePtr Table::Join(const Table& other, const std::vector<std::string>& on,
                     const std::vector<std::string>& other_on) const {
  if (on.empty() || (!other_on.empty() && other_on.size() != on.size()))
    Reject("a join needs at least one column, and as many on each side");
  return GuardedRead(options_, [&] {
    const IndexedTable left = OpenVersion(*this);
    const IndexedTable right = OpenVersion(other);
    return MergeJoin(ReadSorted(left, on), ReadSorted(right, other_on.empty() ? on : other_on),
                     static_cast<int>(on.size()));
  });
}

}  // namespace lakedex
