#pragma once

#include <arrow/type_fwd.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "gil.h"
#include "lakedex/table.h"

/// The module `lakedex._native`. It passes plain values, dicts and Arrow capsules; the package gives them their shape.
namespace lakedex::python {

namespace nb = nanobind;

void BindConnections(nb::module_& module);
void BindWorkers(nb::module_& module);
void BindWrites(nb::module_& module, nb::class_<Table>& table);
void BindServices(nb::class_<Table>& table);
void BindIndexes(nb::module_& module, nb::class_<Table>& table);
void BindScans(nb::module_& module, nb::class_<Table>& table);

/// `where` is SQL text, an `ArrowFilter`, or the capsule of a stream of keys.
Where ToWhere(const nb::handle& where);

/// `version` is None, text, or microseconds since the epoch.
std::optional<Version> ToVersion(const nb::handle& version);
/// The reverse.
nb::object FromVersion(const Version& version);
nb::dict ToDict(const IndexInfo& index);

/// Runs `work` without the GIL, with an engine that calls `engine` and with a way to call other Python code. What
/// Python raises in either stops the work, and then goes on as it is.
using InPython = std::function<void(const std::function<void()>& call)>;
void WithEngine(const nb::handle& engine, const std::function<void(const QueryEngine&, const InPython&)>& work);

/// Unlike Arrow's C stream, it raises errors with their kind.
struct BatchReader {
  /// A stream of one batch; None at the end.
  nb::object Next() const;

  std::shared_ptr<arrow::RecordBatchReader> reader;
};

/// Null unless `rows` is a `WorkerRows`, which must outlive the result.
std::shared_ptr<WorkerRows> ToWorkerRows(const nb::handle& rows);

template <typename Function>
auto WithoutGil(const Function& function) {
  if constexpr (std::is_void_v<decltype(function())>) {
    RunWithoutGil(function);
  } else {
    std::optional<decltype(function())> result;
    RunWithoutGil([&] { result.emplace(function()); });
    return *std::move(result);
  }
}

/// Arrow's PyCapsule interface: what `__arrow_c_stream__` and `__arrow_c_schema__` return.
std::shared_ptr<arrow::RecordBatchReader> ImportStream(const nb::capsule& capsule);
std::shared_ptr<arrow::DataType> ImportType(const nb::capsule& capsule);
/// `capsules` is the pair that `__arrow_c_array__` returns.
std::shared_ptr<arrow::Array> ImportArray(const nb::handle& capsules);
nb::capsule ExportStream(std::shared_ptr<arrow::RecordBatchReader> reader);
nb::capsule ExportSchema(const arrow::Schema& schema);

}  // namespace lakedex::python
