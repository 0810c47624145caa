#include "commands.h"

namespace lakedex::cli {

CLI::App* AddTableCommand(CLI::App& app, const std::string& name, const std::string& description, std::string& table) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_option("TABLE", table, "The table's folder")->required()->type_name("");
  return command;
}

CLI::Option* AddListFlag(CLI::App& command, const std::string& name, std::vector<std::string>& items,
                         const std::string& description) {
  return command.add_option(name, items, description)->delimiter(',')->allow_extra_args(false)->type_name("C,C");
}

void AddOptionsFlag(CLI::App& command, Options& options) {
  const auto parse = [&options](const std::vector<std::string>& settings) {
    for (const std::string& setting : settings) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos) throw CLI::ValidationError("-o", "'" + setting + "' is not NAME=VALUE");
      options[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
  };
  command
      .add_option_function<std::vector<std::string>>("-o,--option", parse, "A Hudi or lakedex option; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
}

void AddIndexLocationFlag(CLI::App& command, Options& options) {
  command
      .add_option_function<std::string>(
          "--index-location", [&options](const std::string& folder) { options["lakedex.index.location"] = folder; },
          "Where the indexes are, if not under the table")
      ->type_name("DIR");
}

void AddJsonFlag(CLI::App& command, bool& json) { command.add_flag("--json", json, "Print the result as JSON"); }

}  // namespace lakedex::cli
