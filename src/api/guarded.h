#pragma once

#include "api/built_ins.h"
#include "base/errors.h"
#include "base/limits.h"
#include "index/state/indexed_table.h"
#include "lakedex/table.h"
#include "storage/listed_folder.h"
#include "storage/open/open.h"
#include "table/hudi/layout/table_config.h"
#include "write/core/writable_table.h"

namespace lakedex {

/// What the call that this thread is making may use: its limits, and the workers of UsingWorkers.
Resources CallResources();

/// The table as the layers below take it, not yet Opened(). Call it within Guarded().
inline IndexedTable Inner(const Table& table) {
  return {table.path(), table.format(), table.options(), nullptr, CallResources()};
}

/// Throws if lakedex only reads the table's format. Call it within Guarded().
inline std::unique_ptr<TableServices> ServicesOf(const Table& table) {
  return FindWritableSource(table.format(), table.path())
      ->OpenServices(OpenStorage(table.path(), table.options()), table.options(), CallResources());
}

/// Throws unless the table is Hudi's.
inline std::shared_ptr<Storage> HudiFolder(const Table& table) {
  if (table.format() != hudi::kFormat) {
    Fail(ErrorKind::kUnsupported, "{} is in the {} format, and this call is for Hudi tables only", table.path(),
         table.format());
  }
  return OpenStorage(table.path(), table.options());
}

/// Runs a public call within `limits`: options, or what was made of them. Whatever a library under us throws, our
/// callers get an Error.
template <typename Given, typename Function>
auto Guarded(const Given& limits, const Function& function) {
  try {
    AddBuiltIns();
    const LimitScope scope(limits);
    return function();
  } catch (...) {
    throw CurrentError(ErrorKind::kIo);
  }
}

/// The same for a call that reads a table without its lock, and is safe to repeat.
template <typename Function>
auto GuardedRead(const Options& options, const Function& function) {
  return Guarded(options, [&] { return RestartIfOvertaken(function); });
}

}  // namespace lakedex
