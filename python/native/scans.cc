#include <arrow/table.h>

#include <chrono>

#include "bindings.h"

namespace lakedex::python {
namespace {

/// `as_of` is None, text, or microseconds since the epoch.
std::optional<Version> ToVersion(const nb::handle& as_of) {
  if (as_of.is_none()) return std::nullopt;
  if (nb::isinstance<nb::str>(as_of)) return nb::cast<std::string>(as_of);
  return std::chrono::system_clock::time_point(std::chrono::microseconds(nb::cast<int64_t>(as_of)));
}

Scan NewScan(const Table& table, std::optional<std::vector<std::string>> columns, const nb::handle& as_of, bool meta,
             bool read_optimized) {
  const ScanOptions options = {
      .columns = std::move(columns), .as_of = ToVersion(as_of), .meta = meta, .read_optimized = read_optimized};
  return WithoutGil([&] { return table.NewScan(options); });
}

}  // namespace

void BindScans(nb::module_& module, nb::class_<Table>& table) {
  table.def("schema", [](const Table& self) { return ExportSchema(*WithoutGil([&] { return self.schema(); })); });
  table.def("scan", &NewScan, nb::arg("columns").none(), nb::arg("as_of").none(), nb::arg("meta"),
            nb::arg("read_optimized"));
  nb::class_<Scan>(module, "Scan")
      .def("schema", [](const Scan& scan) { return ExportSchema(*scan.schema()); })
      .def("stream", [](const Scan& scan) { return ExportStream(scan.ToReader()); })
      .def("read_all", [](const Scan& scan) {
        return ExportStream(std::make_shared<arrow::TableBatchReader>(WithoutGil([&] { return scan.ToTable(); })));
      });
}

}  // namespace lakedex::python
