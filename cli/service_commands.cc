#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/table.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

void AddService(CLI::App& app, const std::string& name, const std::string& description,
                ServiceResult (*service)(const Table&)) {
  struct Arguments {
    std::string table;
    Options options;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command = AddTableCommand(app, name, description, arguments->table);
  AddOptionsFlag(*command, arguments->options);
  AddJsonFlag(*command, arguments->json);
  command->callback([=] {
    const ServiceResult result = service(Table::Open(arguments->table, arguments->options));
    if (arguments->json) {
      PrintJson({{"instant", result.instant ? Json(*result.instant) : Json()},
                 {"files_written", result.files_written},
                 {"files_deleted", result.files_deleted}});
    } else if (result.instant) {
      Tell(fmt::format("Committed {}: {} written, {} deleted", *result.instant, Count(result.files_written, "file"),
                       result.files_deleted));
    } else {
      Tell("Nothing to " + name);
    }
  });
}

}  // namespace

void AddServiceCommands(CLI::App& app) {
  AddService(app, "clean", "Delete the file versions that the cleaning policy no longer retains",
             [](const Table& self) { return self.Clean(); });
  AddService(app, "compact", "Fold the logs of a merge-on-read table into new base files",
             [](const Table& self) { return self.Compact(); });
  AddService(app, "cluster", "Split large and merge small buckets of a consistent_bucket table",
             [](const Table& self) { return self.Cluster(); });
}

}  // namespace lakedex::cli
