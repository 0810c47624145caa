#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "lakedex/options.h"
#include "lakedex/table.h"

/// A group of commands is one file with one function here, which main() calls.
namespace lakedex::cli {

void AddWriteCommands(CLI::App& app);
void AddAlterCommand(CLI::App& app);
void AddUpdateCommand(CLI::App& app);
void AddDescribeCommand(CLI::App& app);
void AddReadCommands(CLI::App& app);
void AddInspectCommands(CLI::App& app);
void AddReportCommand(CLI::App& app);
void AddServiceCommands(CLI::App& app);
void AddCheckCommand(CLI::App& app);
void AddIndexCommands(CLI::App& app);
void AddCatalogCommands(CLI::App& app);

struct TableArgument {
  Table Open(const Options& options) const { return Table::Open(path, options, format); }

  std::string path;
  std::string format;
};

/// Adds a command whose first argument is the table's path, and which takes --table-format.
CLI::App* AddTableCommand(CLI::App& app, const std::string& name, const std::string& description, TableArgument& table);
/// A flag that takes "a,b", and may be repeated.
CLI::Option* AddListFlag(CLI::App& command, const std::string& name, std::vector<std::string>& items,
                         const std::string& description);
/// A flag that takes NAME=VALUE, and may be repeated. Each name gets the prefix.
CLI::Option* AddPairsFlag(CLI::App& command, const std::string& flag, const std::string& prefix, Options& pairs,
                          const std::string& description);
/// A flag whose value is that of the option `option`.
CLI::Option* AddNamedOption(CLI::App& command, const std::string& flag, const char* option, Options& options,
                            const std::string& description);
/// -o NAME=VALUE, and the flags for limits.
void AddOptionsFlag(CLI::App& command, Options& options);
void AddIndexLocationFlag(CLI::App& command, Options& options);
/// --metadata NAME=VALUE
void AddMetadataFlag(CLI::App& command, Options& options);
void AddJsonFlag(CLI::App& command, bool& json);

/// Hands the process over to a function of the Python package, which has the query engine. The options follow
/// `arguments`, each as its name and its value.
[[noreturn]] void RunInPython(const std::string& function, std::vector<std::string> arguments, const Options& options);

}  // namespace lakedex::cli
