#include <algorithm>

#include "base/errors.h"
#include "lakedex/table.h"
#include "source/hudi/history.h"
#include "source/hudi/snapshot.h"
#include "write/check/check.h"
#include "write/index_choice.h"
#include "write/locked_table.h"
#include "write/metadata/upkeep.h"
#include "write/option_catalog.h"
#include "write/services/clean.h"
#include "write/services/compact.h"
#include "write/services/resize_buckets.h"
#include "write/table_setup.h"
#include "write/write.h"

namespace lakedex {
namespace {

/// Whatever a library under us throws, our callers get an Error.
template <typename Function>
auto Guarded(const Function& function) {
  try {
    return function();
  } catch (...) {
    throw CurrentError(ErrorKind::kIo);
  }
}

ServiceResult RunService(const std::string& path, const Options& options,
                         ServiceResult (*service)(LockedTable&, const WriteSettings&)) {
  return Guarded([&] {
    WriteSettings settings({.options = options});
    LockedTable table(OpenStorage(path));
    CheckOptionsFitTable(table.snapshot().storage(), table.snapshot().config(), settings.options);
    settings.options = IndexChoice(table.snapshot(), settings.options).options();
    metadata::CheckUpkeep(table.snapshot(), settings.options);
    table.Recover();
    return service(table, settings);
  });
}

}  // namespace

Commit Write(const std::string& path, const Input& rows, const WriteOptions& options) {
  return Guarded([&] { return WriteRows(OpenStorage(path), rows, options); });
}

Commit Table::Apply(const std::string& operation, const Input& rows) const {
  Options options = options_;
  options[option::kOperation] = operation;
  return Write(path_, rows, {.options = std::move(options)});
}

Commit Table::Upsert(const Input& rows) const { return Apply("upsert", rows); }
Commit Table::Insert(const Input& rows) const { return Apply("insert", rows); }
Commit Table::Delete(const Input& keys) const { return Apply("delete", keys); }

CheckReport Table::Check(bool repair) const {
  return Guarded([&] { return CheckTable(OpenStorage(path_), options_, repair); });
}

ServiceResult Table::Clean() const { return RunService(path_, options_, lakedex::Clean); }
ServiceResult Table::Compact() const { return RunService(path_, options_, lakedex::Compact); }
ServiceResult Table::Cluster() const { return RunService(path_, options_, ResizeBuckets); }

std::vector<HistoryEntry> Table::History() const {
  return Guarded([&] { return hudi::History(*hudi::Snapshot::Open(OpenStorage(path_))); });
}

std::vector<FileGroup> Table::Files() const {
  return Guarded([&] {
    const auto table = hudi::Snapshot::Open(OpenStorage(path_));
    std::vector<FileGroup> groups;
    for (const std::string& partition : table->Partitions()) {
      std::ranges::copy_if(table->StoredGroups(partition), std::back_inserter(groups),
                           [&](const FileGroup& group) { return !table->ReplacedAt(group); });
    }
    return groups;
  });
}

}  // namespace lakedex
