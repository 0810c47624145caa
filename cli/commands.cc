#include "commands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace lakedex::cli {

CLI::Option* AddPairsFlag(CLI::App& command, const std::string& flag, const std::string& prefix, Options& pairs,
                          const std::string& description) {
  const auto parse = [=, &pairs](const std::vector<std::string>& settings) {
    for (const std::string& setting : settings) {
      const size_t equals = setting.find('=');
      if (equals == std::string::npos)
        throw CLI::ValidationError(flag.substr(0, flag.find(',')), "'" + setting + "' is not NAME=VALUE");
      pairs[prefix + setting.substr(0, equals)] = setting.substr(equals + 1);
    }
  };
  return command.add_option_function<std::vector<std::string>>(flag, parse, description)
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
}

CLI::Option* AddNamedOption(CLI::App& command, const std::string& flag, const char* option, Options& options,
                            const std::string& description) {
  return command.add_option_function<std::string>(
      flag, [option, &options](const std::string& value) { options[option] = value; }, description);
}

CLI::App* AddTableCommand(CLI::App& app, const std::string& name, const std::string& description,
                          TableArgument& table) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_option("TABLE", table.path, "The table's folder")->required()->type_name("");
  command->add_option(name == "read" || name == "explain" ? "--table-format,--source" : "--table-format", table.format,
                      name == "write"
                          ? "Of a new table: hudi (the default), delta or iceberg"
                          : fmt::format("What TABLE is, if it does not show: {}", fmt::join(SourceNames(), ", ")));
  return command;
}

CLI::Option* AddListFlag(CLI::App& command, const std::string& name, std::vector<std::string>& items,
                         const std::string& description) {
  return command.add_option(name, items, description)->delimiter(',')->allow_extra_args(false)->type_name("C,C");
}

void AddOptionsFlag(CLI::App& command, Options& options) {
  AddPairsFlag(command, "-o,--option", "", options, "A Hudi or lakedex option; may be repeated");
  if (command.get_option_no_throw("--catalog") == nullptr)
    AddNamedOption(command, "--catalog", "lakedex.catalog.uri", options, "TABLE is a name in this catalog")
        ->type_name("URI");
  AddNamedOption(command, "--memory-limit", "lakedex.memory.limit", options,
                 "Such as 2GB; what exceeds it spills to disk. By default, half of what the container allows.")
      ->type_name("SIZE");
  AddNamedOption(command, "--threads", "lakedex.threads", options, "By default, one for each core")->type_name("N");
}

void AddIndexLocationFlag(CLI::App& command, Options& options) {
  AddNamedOption(command, "--index-location", "lakedex.index.location", options,
                 "Where the indexes are, if not under the table")
      ->type_name("DIR");
}

void AddMetadataFlag(CLI::App& command, Options& options) {
  AddPairsFlag(command, "--metadata", "lakedex.commit.metadata.", options, "For the commit to store; may be repeated");
}

void AddJsonFlag(CLI::App& command, bool& json) { command.add_flag("--json", json, "Print the result as JSON"); }

}  // namespace lakedex::cli
