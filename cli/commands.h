#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "lakedex/options.h"

/// A group of commands is one file with one function here, which main() calls.
namespace lakedex::cli {

void AddWriteCommands(CLI::App& app);
void AddAlterCommand(CLI::App& app);
void AddReadCommands(CLI::App& app);
void AddInspectCommands(CLI::App& app);
void AddReportCommand(CLI::App& app);
void AddServiceCommands(CLI::App& app);
void AddCheckCommand(CLI::App& app);
void AddIndexCommands(CLI::App& app);
void AddCatalogCommands(CLI::App& app);

/// Adds a command whose first argument is the table's path.
CLI::App* AddTableCommand(CLI::App& app, const std::string& name, const std::string& description, std::string& table);
/// A flag that takes "a,b", and may be repeated.
CLI::Option* AddListFlag(CLI::App& command, const std::string& name, std::vector<std::string>& items,
                         const std::string& description);
/// A flag whose value is that of the option `option`.
CLI::Option* AddNamedOption(CLI::App& command, const std::string& flag, const char* option, Options& options,
                            const std::string& description);
/// -o NAME=VALUE, and the flags for limits.
void AddOptionsFlag(CLI::App& command, Options& options);
void AddIndexLocationFlag(CLI::App& command, Options& options);
void AddJsonFlag(CLI::App& command, bool& json);

}  // namespace lakedex::cli
