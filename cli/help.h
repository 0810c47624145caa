#pragma once

#include <CLI/CLI.hpp>
#include <string>

/// What helps people to find the right words. Call these once all commands have been added.
namespace lakedex::cli {

/// Ends each command's --help with an example.
void AddExamples(CLI::App& app);

/// Tells what was wrong with a command line that has been parsed, and what may have been meant.
void TellBadUsage(const CLI::App& app, const CLI::ParseError& error);

void AddCompletionCommand(CLI::App& app);

}  // namespace lakedex::cli
