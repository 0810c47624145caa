#include "commands.h"
#include "terminal.h"

namespace lakedex::cli {

void AddUpdateCommand(CLI::App& app) {
  struct Arguments {
    TableArgument table;
    Options values;
    std::string where;
    Options options;
    bool dry_run = false;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command =
      AddTableCommand(app, "update", "Set columns of the rows that match, in one commit", arguments->table);
  AddPairsFlag(*command, "--set", "", arguments->values, "A column and its new value; may be repeated")
      ->required()
      ->type_name("COLUMN=SQL");
  const CLI::Option* where =
      command->add_option("--where", arguments->where, "As for `lakedex read`; by default all rows")->type_name("SQL");
  command->add_flag("--dry-run", arguments->dry_run, "Change nothing, and count the rows");
  AddMetadataFlag(*command, arguments->options);
  AddOptionsFlag(*command, arguments->options);
  AddJsonFlag(*command, arguments->json);
  command->callback([arguments, where] {
    const Json change = {{"values", arguments->values},
                         {"where", where->count() > 0 ? Json(arguments->where) : Json()},
                         {"dry_run", arguments->dry_run}};
    RunInPython("run_update",
                {arguments->table.path, arguments->table.format, change.dump(), arguments->json ? "json" : ""},
                arguments->options);
  });
}

}  // namespace lakedex::cli
