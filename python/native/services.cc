#include "bindings.h"

namespace lakedex::python {
namespace {

template <typename Function>
nb::dict Run(const Function& service) {
  const ServiceResult result = WithoutGil(service);
  nb::dict fields;
  fields["instant"] = result.instant;
  fields["files_written"] = result.files_written;
  fields["files_deleted"] = result.files_deleted;
  fields["files"] = result.files;
  fields["instants"] = result.instants;
  return fields;
}

template <typename... Arguments>
auto Service(ServiceResult (Table::*service)(Arguments...) const) {
  return [service](const Table& table, Arguments... arguments) {
    return Run([&] { return (table.*service)(arguments...); });
  };
}

nb::list ListSavepoints(const Table& table) {
  nb::list list;
  for (const Savepoint& savepoint : WithoutGil([&] { return table.Savepoints(); }))
    list.append(nb::make_tuple(savepoint.instant, savepoint.comment, savepoint.files));
  return list;
}

}  // namespace

void BindServices(nb::class_<Table>& table) {
  table.def("clean", Service(&Table::Clean));
  table.def("archive", Service(&Table::Archive));
  table.def("compact", Service(&Table::Compact));
  table.def("cluster", [](const Table& self, const std::vector<std::string>& sort_by, bool zorder, bool dry_run) {
    return Run([&] { return self.Cluster({sort_by, zorder, dry_run}); });
  });
  table.def("rollback", Service(&Table::Rollback));
  table.def("savepoint", Service(&Table::CreateSavepoint));
  table.def("delete_savepoint", Service(&Table::DeleteSavepoint));
  table.def("savepoints", &ListSavepoints);
  table.def("restore", Service(&Table::Restore));
}

}  // namespace lakedex::python
