#include <arrow/table.h>

#include "bindings.h"
#include "lakedex/connection.h"
#include "lakedex/iceberg_catalog.h"

namespace lakedex::python {
namespace {

nb::object ExportTable(const std::shared_ptr<arrow::Table>& rows) {
  return rows ? nb::object(ExportStream(std::make_shared<arrow::TableBatchReader>(rows))) : nb::none();
}

std::shared_ptr<arrow::Table> ImportTable(const nb::capsule& stream) {
  auto rows = ImportStream(stream)->ToTable();
  if (!rows.ok()) throw ErrorFrom(rows.status());
  return *std::move(rows);
}

/// `engine` gives a stream's capsule, or for a syntax error its offset and message.
std::shared_ptr<arrow::Table> RunQuery(const nb::handle& engine, const Query& query) {
  nb::dict inputs;
  for (const auto& [name, rows] : query.inputs) inputs[name.c_str()] = ExportTable(rows);
  nb::dict streams;
  for (const auto& [name, rows] : query.streams) streams[name.c_str()] = ExportStream(rows);
  nb::dict addressed;
  for (const auto& [name, table] : query.addressed) addressed[name.c_str()] = nb::make_tuple(table.first, table.second);
  const auto on_rows = [&](const nb::capsule& stream) {
    const std::shared_ptr<arrow::Table> rows = ImportTable(stream);
    WithoutGil([&] { query.on_rows(rows); });
  };
  nb::dict versions;
  for (const auto& [name, chosen] : query.versions)
    versions[name.c_str()] = nb::make_tuple(chosen.first, FromVersion(chosen.second));
  const nb::object result = engine(query.sql, inputs, streams, addressed, versions, query.explains, query.is_result,
                                   query.on_rows ? nb::cpp_function(on_rows) : nb::none(), query.memory_bytes,
                                   query.threads, query.spill_folder);
  if (nb::isinstance<nb::tuple>(result))
    throw QuerySyntaxError(nb::cast<size_t>(result[0]), nb::cast<std::string>(result[1]));
  return ImportTable(nb::cast<nb::capsule>(result));
}

void Run(Connection& connection, const std::string& script, const nb::handle& on_result, const nb::handle& engine,
         const Options& options, bool dry_run) {
  WithEngine(engine, [&](const QueryEngine& queries, const InPython& in_python) {
    const auto report = [&](const SqlResult& result) {
      in_python([&] { on_result(ExportTable(result.rows), result.is_summary, result.has_header, result.warnings); });
    };
    connection.Run(script, report, queries, {options, dry_run});
  });
}

std::optional<std::string> AskPyIceberg(const std::string& table, const std::string& request) {
  std::string outcome;
  std::string text;
  {
    const WithGil held;
    try {
      const nb::object answer = nb::module_::import_("lakedex._peers").attr("ask_iceberg")(table, request);
      outcome = nb::cast<std::string>(answer[0]);
      text = nb::cast<std::string>(answer[1]);
    } catch (const nb::python_error&) {
      throw Error(request.empty() ? ErrorKind::kInterrupted : ErrorKind::kCommitUnknown, "PyIceberg was interrupted");
    }
  }
  if (outcome == "lost") return std::nullopt;
  if (outcome != "done") throw Error(outcome == "unknown" ? ErrorKind::kCommitUnknown : ErrorKind::kIo, text);
  return text;
}

}  // namespace

void WithEngine(const nb::handle& engine, const std::function<void(const QueryEngine&, const InPython&)>& work) {
  std::exception_ptr raised;
  const InPython in_python = [&](const std::function<void()>& call) {
    const WithGil held;
    try {
      call();
    } catch (const nb::python_error&) {
      raised = std::current_exception();
      throw Error(ErrorKind::kInterrupted, "the script was stopped");
    }
  };
  const QueryEngine queries = [&](const Query& query) {
    std::shared_ptr<arrow::Table> rows;
    in_python([&] { rows = RunQuery(engine, query); });
    return rows;
  };
  try {
    WithoutGil([&] { work(queries, in_python); });
  } catch (const Error&) {
    if (raised) std::rethrow_exception(raised);
    throw;
  }
}

void BindConnections(nb::module_& module) {
  using Text = const std::string&;
  module.def("ends_statement", [](Text script) { return EndsStatement(script); });
  module.def("parameters_of", [](Text script) { return ParametersOf(script); });
  module.def("open_pyiceberg_table", [](Text table, const Options& options) {
    return WithoutGil([&] { return OpenIcebergTable("pyiceberg", AskPyIceberg, table, options); });
  });
  nb::class_<Connection>(module, "Connection")
      .def_static("open",
                  [](Text location, const Options& options) {
                    return WithoutGil([&] { return Connection(location, options); });
                  })
      .def("run", &Run)
      .def("open_table",
           [](const Connection& self, Text name) { return WithoutGil([&] { return self.OpenTable(name); }); })
      .def("find_table", [](const Connection& self, Text database,
                            Text name) { return WithoutGil([&] { return self.FindTable(database, name); }); })
      .def("sync", [](Connection& self, const Table& table, Text name) {
        return WithoutGil([&] { return self.Sync(table, name); });
      });
}

}  // namespace lakedex::python
