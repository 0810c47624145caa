#include <arrow/table.h>

#include "bindings.h"

namespace lakedex::python {
namespace {

using Names = std::vector<std::string>;

using python::ToDict;

nb::dict ToDict(const IndexDefinition& definition) {
  nb::dict fields;
  fields["name"] = definition.name;
  fields["kind"] = definition.kind;
  fields["columns"] = definition.columns;
  fields["include"] = definition.include;
  return fields;
}

nb::dict ToDict(const IndexAdvice& advice) {
  nb::dict fields = ToDict(advice.definition);
  fields["size_bytes"] = advice.size_bytes;
  fields["speedup"] = advice.speedup;
  fields["queries"] = advice.queries;
  return fields;
}

template <typename Item>
std::vector<nb::dict> ToDicts(const std::vector<Item>& items) {
  std::vector<nb::dict> dicts;
  for (const Item& item : items) dicts.push_back(ToDict(item));
  return dicts;
}

/// Runs a build without the GIL. Between files it calls `report`, unless that is None, and looks for Ctrl-C.
template <typename Build>
nb::dict Building(const nb::handle& report, const Build& build) {
  std::optional<nb::python_error> raised;
  const Progress progress = [&](int64_t done_bytes, int64_t total_bytes) {
    const WithGil held;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!report.is_none()) report(done_bytes, total_bytes);
    } catch (nb::python_error& error) {
      raised.emplace(std::move(error));
      throw Error(ErrorKind::kInvalidArgument, "the build was stopped");
    }
  };
  try {
    return ToDict(WithoutGil([&] { return build(progress); }));
  } catch (const Error&) {
    if (raised) throw nb::python_error(std::move(*raised));
    throw;
  }
}

}  // namespace

nb::dict ToDict(const IndexInfo& index) {
  nb::dict fields = ToDict(index.definition);
  fields["properties"] = index.definition.properties;
  fields["state"] = index.state;
  fields["problem"] = index.problem;
  fields["location"] = index.location;
  fields["refreshed_version"] = index.refreshed_version;
  fields["segments"] = index.segments;
  fields["size_bytes"] = index.size_bytes;
  fields["files_covered"] = index.files_covered;
  fields["files_spliced"] = index.files_spliced;
  fields["files_uncovered"] = index.files_uncovered;
  fields["files_removed"] = index.files_removed;
  fields["coverage"] = index.coverage;
  return fields;
}

void BindIndexes(nb::module_& module, nb::class_<Table>& table) {
  nb::enum_<RefreshMode>(module, "RefreshMode")
      .value("incremental", RefreshMode::kIncremental)
      .value("full", RefreshMode::kFull)
      .value("quick", RefreshMode::kQuick);
  table.def(
      "create_index",
      [](const Table& self, const std::string& name, const Names& columns, const Names& include,
         const std::string& kind, bool if_not_exists, const nb::handle& report) {
        return Building(report, [&](const Progress& progress) {
          return self.CreateIndex({name, columns, include, kind}, progress, if_not_exists);
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  table.def(
      "refresh_index",
      [](const Table& self, const std::string& name, RefreshMode mode, const nb::handle& report) {
        return Building(report, [&](const Progress& progress) { return self.RefreshIndex(name, mode, progress); });
      },
      nb::arg(), nb::arg(), nb::arg().none());
  table.def("refresh_indexes",
            [](const Table& self) { return ToDicts(WithoutGil([&] { return self.RefreshIndexes(); })); });
  table.def("optimize_index", [](const Table& self, const std::string& name) {
    return ToDict(WithoutGil([&] { return self.OptimizeIndex(name); }));
  });
  table.def("restore_index", [](const Table& self, const std::string& name) {
    return ToDict(WithoutGil([&] { return self.RestoreIndex(name); }));
  });
  table.def("drop_index", [](const Table& self, const std::string& name, bool purge) {
    WithoutGil([&] { self.DropIndex(name, purge); });
  });
  table.def("vacuum_index", [](const Table& self, const std::string& name) {
    return WithoutGil([&] { return self.VacuumIndex(name); });
  });
  table.def("indexes", [](const Table& self) { return ToDicts(WithoutGil([&] { return self.Indexes(); })); });
  table.def("advise_indexes",
            [](const Table& self, const std::vector<std::pair<nb::object, std::optional<Names>>>& given) {
              std::vector<ScanOptions> queries;
              for (const auto& [where, columns] : given)
                queries.push_back({.columns = columns, .where = ToWhere(where)});
              return ToDicts(WithoutGil([&] { return self.AdviseIndexes(queries); }));
            });
  table.def(
      "join",
      [](const Table& self, const Table& other, const Names& on, const Names& other_on,
         const std::optional<std::pair<Names, Names>>& columns) {
        return BatchReader{WithoutGil([&] { return self.JoinInBatches(other, on, other_on, columns); })};
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace lakedex::python
