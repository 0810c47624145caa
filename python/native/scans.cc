#include <arrow/table.h>
#include <nanobind/stl/set.h>

#include <algorithm>
#include <chrono>

#include "bindings.h"

namespace lakedex::python {
namespace {

Scan NewScan(const Table& table, std::optional<std::vector<std::string>> columns, const nb::handle& where,
             const nb::handle& as_of, std::optional<int64_t> limit, bool meta, bool read_optimized, bool use_indexes,
             std::vector<std::string> indexes, const nb::handle& since, const nb::handle& until,
             std::optional<std::set<std::string>> parts, bool addresses) {
  const ScanOptions options = {.columns = std::move(columns),
                               .where = where.is_none() ? std::nullopt : std::optional(ToWhere(where)),
                               .as_of = ToVersion(as_of),
                               .since = ToVersion(since),
                               .until = ToVersion(until),
                               .limit = limit,
                               .meta = meta,
                               .read_optimized = read_optimized,
                               .use_indexes = use_indexes,
                               .indexes = std::move(indexes),
                               .parts = std::move(parts),
                               .addresses = addresses};
  return WithoutGil([&] { return table.NewScan(options); });
}

Scan Changes(const Table& table, const nb::handle& since, const nb::handle& until, const std::vector<std::string>& key,
             std::optional<std::vector<std::string>> columns, const nb::handle& where) {
  const ScanOptions options = {.columns = std::move(columns),
                               .where = where.is_none() ? std::nullopt : std::optional(ToWhere(where)),
                               .since = ToVersion(since),
                               .until = ToVersion(until)};
  return WithoutGil([&] { return table.Changes(options, key); });
}

nb::dict Explain(const Scan& scan) {
  const Explanation explanation = WithoutGil([&] { return scan.Explain(); });
  nb::dict fields;
  fields["format"] = explanation.format;
  fields["version"] = explanation.version;
  fields["indexes"] = explanation.indexes;
  fields["rows"] = explanation.rows;
  fields["files_read"] = explanation.files_read;
  fields["files_skipped"] = explanation.files_skipped;
  fields["row_groups_read"] = explanation.row_groups_read;
  fields["row_groups_skipped"] = explanation.row_groups_skipped;
  fields["bytes_read"] = explanation.bytes_read;
  fields["bytes_skipped"] = explanation.bytes_skipped;
  fields["plan"] = explanation.plan;
  fields["plan_without_indexes"] = explanation.plan_without_indexes;
  fields["unused_indexes"] = explanation.unused_indexes;
  return fields;
}

/// `leading` is None, or a column, a count, and whether the order is descending and has its nulls first.
Scan Rescan(const Scan& scan, std::optional<std::vector<std::string>> columns, const nb::handle& where,
            std::optional<int64_t> limit, const nb::handle& leading, bool meta, bool addresses) {
  ScanOptions options = {.columns = std::move(columns),
                         .where = where.is_none() ? std::nullopt : std::optional(ToWhere(where)),
                         .limit = limit,
                         .meta = meta,
                         .addresses = addresses};
  if (!leading.is_none())
    options.leading = {nb::cast<std::string>(leading[0]), nb::cast<int64_t>(leading[1]), nb::cast<bool>(leading[2]),
                       nb::cast<bool>(leading[3])};
  return WithoutGil([&] { return scan.Rescan(options); });
}

}  // namespace

std::optional<Version> ToVersion(const nb::handle& version) {
  constexpr int64_t kMaxMicros = INT64_MAX / 1000;  // The clock counts nanoseconds.
  if (version.is_none()) return std::nullopt;
  if (nb::isinstance<nb::str>(version)) return nb::cast<std::string>(version);
  const std::chrono::microseconds time(std::clamp(nb::cast<int64_t>(version), -kMaxMicros, kMaxMicros));
  return std::chrono::system_clock::time_point(time);
}

nb::object FromVersion(const Version& version) {
  if (const auto* text = std::get_if<std::string>(&version)) return nb::cast(*text);
  return nb::cast(std::chrono::floor<std::chrono::microseconds>(std::get<1>(version).time_since_epoch()).count());
}

nb::object BatchReader::Next() const {
  const auto batch = WithoutGil([&] { return reader->Next(); });
  if (!batch.ok()) throw ErrorFrom(batch.status());
  return *batch ? nb::object(ExportStream(*arrow::RecordBatchReader::Make({*batch}))) : nb::none();
}

void BindScans(nb::module_& module, nb::class_<Table>& table) {
  table.def("schema", [](const Table& self) { return ExportSchema(*WithoutGil([&] { return self.schema(); })); });
  table.def("as_of", [](const Table& self, const nb::handle& given) {
    const Version version = ToVersion(given).value_or("");
    return WithoutGil([&] { return self.AsOf(version); });
  });
  table.def("scan", &NewScan, nb::arg("columns").none(), nb::arg("where").none(), nb::arg("as_of").none(),
            nb::arg("limit").none(), nb::arg("meta"), nb::arg("read_optimized"), nb::arg("use_indexes"),
            nb::arg("indexes"), nb::arg("since").none(), nb::arg("until").none(), nb::arg("parts").none(),
            nb::arg("addresses"));
  table.def("changes", &Changes, nb::arg("since").none(), nb::arg("until").none(), nb::arg("key"),
            nb::arg("columns").none(), nb::arg("where").none());
  nb::class_<BatchReader>(module, "BatchReader")
      .def("next", &BatchReader::Next)
      .def("schema", [](const BatchReader& self) { return ExportSchema(*self.reader->schema()); })
      .def("stream", [](const BatchReader& self) { return ExportStream(ReadFromOutside(self.reader)); });
  nb::class_<Scan>(module, "Scan")
      .def("schema", [](const Scan& scan) { return ExportSchema(*scan.schema()); })
      .def("explain", &Explain)
      .def("version", &Scan::version)
      .def("has_only_leading_rows", &Scan::has_only_leading_rows)
      .def("count_rows", [](const Scan& scan) { return WithoutGil([&] { return scan.CountRows(); }); })
      .def("estimate_rows", [](const Scan& scan) { return WithoutGil([&] { return scan.EstimateRows(); }); })
      .def("rescan", &Rescan, nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(),
           nb::arg())
      .def("parts",
           [](const Scan& scan) {
             ScanParts parts = scan.Parts();
             return std::pair(std::move(parts.version), std::move(parts.bytes_by_name));
           })
      .def("warnings", &Scan::warnings)
      .def("batches", [](const Scan& scan) { return BatchReader{ReadFromOutside(scan.ToReader())}; })
      .def("stream", [](const Scan& scan) { return ExportStream(ReadFromOutside(scan.ToReader())); })
      .def("read_all", [](const Scan& scan) {
        return ExportStream(std::make_shared<arrow::TableBatchReader>(WithoutGil([&] { return scan.ToTable(); })));
      });
}

}  // namespace lakedex::python
