#include <exception>
#include <iostream>

#include "commands.h"
#include "help.h"
#include "lakedex/lakedex.h"
#include "signals.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

int Run(int argc, char** argv) {
  CLI::App app("Writes, reads and indexes tables in a data lake.", "lakedex");
  app.set_version_flag("--version", "lakedex " + std::string(LibraryVersion()));
  app.require_subcommand(0, 1);
  AddWriteCommands(app);
  AddUpdateCommand(app);
  AddAlterCommand(app);
  AddReadCommands(app);
  AddDescribeCommand(app);
  AddInspectCommands(app);
  AddReportCommand(app);
  AddServiceCommands(app);
  AddCheckCommand(app);
  AddIndexCommands(app);
  AddCatalogCommands(app);
  AddCompletionCommand(app);
  AddExamples(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::RuntimeError& outcome) {
    return outcome.get_exit_code();
  } catch (const CLI::ParseError& error) {
    TellBadUsage(app, error);
    return kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadUsage;
  }
  FlushOutput();
  return 0;
}

}  // namespace
}  // namespace lakedex::cli

int main(int argc, char** argv) {
  lakedex::cli::CatchStopSignals();
  const lakedex::Interruptible interruptible(lakedex::cli::IsAskedToStop);
  const lakedex::ProgressBars progress_bars;
  try {
    const int code = lakedex::cli::Run(argc, argv);
    lakedex::cli::EndIfAskedToStop();
    return code;
  } catch (const std::exception& error) {
    lakedex::cli::Tell("error: " + std::string(error.what()));
    lakedex::cli::EndIfAskedToStop();
    return lakedex::cli::kFailed;
  }
}
