#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/lakedex.h"
#include "row_output.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

struct ScanArguments {
  TableArgument table;
  Options options;
  std::vector<std::string> columns;
  std::vector<std::string> key;
  ScanOptions scan;
  RowOutput output;
  bool json = false;
};

Scan NewScan(const ScanArguments& arguments) {
  ScanOptions options = arguments.scan;
  if (!arguments.columns.empty()) options.columns = arguments.columns;
  Scan scan = arguments.table.Open(arguments.options).NewScan(options);
  for (const std::string& warning : scan.warnings()) Tell("warning: " + warning);
  return scan;
}

void PrintRows(const Scan& scan, const RowOutput& output) {
  std::signal(SIGPIPE, [](int) { _exit(0); });  // As in `lakedex read | head`: the reader has all that it wants.
  WriteRows(*scan.ToReader(), output);
}

void RunChanges(const ScanArguments& arguments) {
  ScanOptions options = arguments.scan;
  if (!arguments.columns.empty()) options.columns = arguments.columns;
  PrintRows(arguments.table.Open(arguments.options).Changes(options, arguments.key), arguments.output);
}

void AddOutputFlags(CLI::App& command, RowOutput& output) {
  command.add_option("--format", output.format, "By default as --output is named, or an aligned table")
      ->check(CLI::IsMember({"table", "csv", "jsonl", "parquet", "arrow"}));
  command.add_option("--output", output.file, "Write to this file")->type_name("FILE");
  command.add_flag("--exact-text", output.exact_text, "In CSV, put no ' before text that looks like a formula");
}

CLI::Option* AddVersionFlag(CLI::App& command, const std::string& flag, std::optional<Version>& version,
                            const std::string& description) {
  return command
      .add_option_function<std::string>(
          flag, [&version](const std::string& text) { version = text; }, description)
      ->type_name("VERSION");
}

void AddRowFlags(CLI::App& command, ScanArguments& arguments) {
  AddListFlag(command, "--columns", arguments.columns, "Only these columns");
  command
      .add_option_function<std::string>(
          "--where", [&scan = arguments.scan](const std::string& sql) { scan.where = sql; },
          "Only the rows that match, such as \"city = 'Oslo' AND fare > 10\"")
      ->type_name("SQL");
}

void RunExplain(const ScanArguments& arguments) {
  const Explanation scan = NewScan(arguments).Explain();
  if (arguments.json) {
    return PrintJson({{"format", scan.format},
                      {"version", scan.version},
                      {"indexes", scan.indexes},
                      {"rows", scan.rows},
                      {"files_read", scan.files_read},
                      {"files_skipped", scan.files_skipped},
                      {"row_groups_read", scan.row_groups_read},
                      {"row_groups_skipped", scan.row_groups_skipped},
                      {"bytes_read", scan.bytes_read},
                      {"bytes_skipped", scan.bytes_skipped},
                      {"plan", scan.plan},
                      {"plan_without_indexes", scan.plan_without_indexes},
                      {"unused_indexes", scan.unused_indexes}});
  }
  fmt::print("{} from {}{}, with {}\n", Count(scan.rows, "row"), scan.format,
             scan.version.empty() ? "" : " version " + Printable(scan.version),
             scan.indexes.empty() ? "no index" : fmt::format("the index {}", fmt::join(scan.indexes, " and ")));
  const std::array<Heading, 3> headings = {{{""}, {"read", true}, {"skipped", true}}};
  PrintColumns(headings, {{"files", std::to_string(scan.files_read), std::to_string(scan.files_skipped)},
                          {"row groups", std::to_string(scan.row_groups_read), std::to_string(scan.row_groups_skipped)},
                          {"bytes", FormatBytes(scan.bytes_read), FormatBytes(scan.bytes_skipped)}});
  fmt::print("Plan: {}\n", Printable(scan.plan));
  if (!scan.indexes.empty()) fmt::print("Without indexes: {}\n", Printable(scan.plan_without_indexes));
  for (const auto& [name, why_not] : scan.unused_indexes)
    fmt::print("Not using {}: {}\n", Printable(name), Printable(why_not));
}

CLI::App* AddScanCommand(CLI::App& app, const std::string& name, const std::string& description,
                         ScanArguments& arguments) {
  ScanOptions& scan = arguments.scan;
  CLI::App* command = AddTableCommand(app, name, description, arguments.table);
  AddRowFlags(*command, arguments);
  AddVersionFlag(*command, "--as-of", scan.as_of, "An earlier version from the history, an Iceberg tag, or a time");
  AddVersionFlag(*command, "--since", scan.since,
                 "Hudi: only the rows that were inserted or updated after this commit or time");
  AddVersionFlag(*command, "--until", scan.until, "With --since, the last commit that counts");
  command->add_option_function<int64_t>(
      "--limit", [&scan](int64_t rows) { scan.limit = rows; }, "At most this many rows");
  command->add_flag("--meta", scan.meta, "Add Hudi's _hoodie_* columns");
  command->add_flag("--read-optimized", scan.read_optimized, "Leave out the logs of a merge-on-read table");
  command->add_flag_callback("--no-index", [&scan] { scan.use_indexes = false; }, "Use no index");
  AddListFlag(*command, "--use-index", scan.indexes, "Use these indexes whatever they cost");
  AddIndexLocationFlag(*command, arguments.options);
  AddOptionsFlag(*command, arguments.options);
  return command;
}

}  // namespace

void AddReadCommands(CLI::App& app) {
  const auto arguments = std::make_shared<ScanArguments>();
  CLI::App* read =
      AddScanCommand(app, "read", "Print the rows of a Hudi, Delta or Iceberg table, or of plain files", *arguments);
  AddOutputFlags(*read, arguments->output);
  read->callback([arguments] { PrintRows(NewScan(*arguments), arguments->output); });

  CLI::App* changes = AddTableCommand(
      app, "changes", "Print the rows that were inserted, updated and deleted between two versions", arguments->table);
  AddVersionFlag(*changes, "--since", arguments->scan.since, "The earlier version, from the history, or a time")
      ->required();
  AddVersionFlag(*changes, "--until", arguments->scan.until, "The later version; by default the newest");
  AddListFlag(*changes, "--key", arguments->key, "Columns that identify a row, if the table records none");
  AddRowFlags(*changes, *arguments);
  AddOutputFlags(*changes, arguments->output);
  AddOptionsFlag(*changes, arguments->options);
  changes->callback([arguments] { RunChanges(*arguments); });

  CLI::App* explain = AddScanCommand(app, "explain", "Run a scan, and tell what it read and skipped", *arguments);
  AddJsonFlag(*explain, arguments->json);
  explain->callback([arguments] { RunExplain(*arguments); });
}

}  // namespace lakedex::cli
