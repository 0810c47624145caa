#include "bindings.h"
#include "lakedex/lakedex.h"

namespace lakedex::python {
namespace {

void RaiseError(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("lakedex._errors").attr("Error");
    // A message may quote bytes that are not UTF-8.
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(type.ptr(), type(message, std::string(Name(error.kind()))).ptr());
  }
}

}  // namespace

NB_MODULE(_native, module) {
  nb::register_exception_translator(RaiseError);
  nb::set_leak_warnings(false);  // Other threads and other libraries may hold our objects to the end.
  StopDaemonThreadsAtExit();
  module.attr("version") = std::string(LibraryVersion());
  nb::class_<Table> table(module, "Table");
  table.def_static("open", [](const std::string& path, const Options& options, const std::string& format) {
    return WithoutGil([&] { return Table::Open(path, options, format); });
  });
  table.def_prop_ro("path", &Table::path);
  table.def_prop_ro("options", &Table::options);
  table.def_prop_ro("format", &Table::format);
  table.def_prop_ro("pinned_version", &Table::pinned_version);
  BindWrites(module, table);
  BindServices(table);
  BindScans(module, table);
  BindIndexes(module, table);
  BindConnections(module);
  BindWorkers(module);
}

}  // namespace lakedex::python
