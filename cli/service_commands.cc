#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/table.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

void AddService(CLI::App& app, const std::string& name, const std::string& description,
                ServiceResult (Table::*service)() const) {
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
    const ServiceResult result = (Table::Open(arguments->table, arguments->options).*service)();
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
  AddService(app, "clean", "Delete the file versions that the cleaning policy no longer retains", &Table::Clean);
  AddService(app, "compact", "Fold the logs of a merge-on-read table into new base files", &Table::Compact);
  AddService(app, "cluster", "Split large and merge small buckets of a consistent_bucket table", &Table::Cluster);
}

}  // namespace lakedex::cli
