#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/lakedex.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

Json ToJson(const Commit& commit) {
  Json stages = Json::object();
  for (const auto& [stage, seconds] : commit.stage_seconds) stages[stage] = seconds;
  return {{"instant", commit.instant ? Json(*commit.instant) : Json()},
          {"inserted", commit.inserted},
          {"updated", commit.updated},
          {"deleted", commit.deleted},
          {"stale", commit.stale},
          {"unchecked", commit.unchecked},
          {"files_written", commit.files_written},
          {"files_spliced", commit.files_spliced},
          {"bytes_written", commit.bytes_written},
          {"bytes_copied", commit.bytes_copied},
          {"lookup",
           {{"files_considered", commit.lookup.files_considered},
            {"files_pruned_by_range", commit.lookup.files_pruned_by_range},
            {"files_pruned_by_filter", commit.lookup.files_pruned_by_filter},
            {"files_read", commit.lookup.files_read}}},
          {"stage_seconds", stages},
          {"warnings", commit.warnings}};
}

void TellOutcome(const Commit& commit) {
  const std::string stale = commit.stale > 0 ? fmt::format(", {} older than the stored row", commit.stale) : "";
  if (!commit.instant) {
    Tell("Nothing to commit" + stale);
    return;
  }
  Tell(fmt::format("Committed {}: {} inserted, {} updated, {} deleted{}; {}, {}", *commit.instant, commit.inserted,
                   commit.updated, commit.deleted, stale, Count(commit.files_written, "file"),
                   FormatBytes(commit.bytes_written)));
}

void TellDetails(const Commit& commit) {
  const LookupStats& lookup = commit.lookup;
  Tell(fmt::format("  index: {} considered, {} pruned by range, {} pruned by filter, {} read",
                   Count(lookup.files_considered, "file"), lookup.files_pruned_by_range, lookup.files_pruned_by_filter,
                   lookup.files_read));
  Tell(fmt::format("  spliced: {}, {} copied as they were", Count(commit.files_spliced, "file"),
                   FormatBytes(commit.bytes_copied)));
  for (const auto& [stage, seconds] : commit.stage_seconds) Tell(fmt::format("  {}: {:.3f} s", stage, seconds));
}

struct WriteArguments {
  std::string table;
  InputFiles input;
  std::string where;
  WriteOptions options;
  bool json = false;
  bool verbose = false;
};

void Report(const Commit& commit, const WriteArguments& arguments) {
  for (const std::string& warning : commit.warnings) Tell("warning: " + warning);
  if (arguments.json) {
    PrintJson(ToJson(commit));
    return;
  }
  TellOutcome(commit);
  if (arguments.verbose) TellDetails(commit);
}

}  // namespace

void AddWriteCommands(CLI::App& app) {
  const auto arguments = std::make_shared<WriteArguments>();
  WriteOptions& options = arguments->options;
  CLI::App* write = AddTableCommand(app, "write", "Write rows to a Hudi table in one commit, creating it if need be",
                                    arguments->table);
  write->add_option("INPUT", arguments->input.paths, "Parquet, CSV or JSON Lines files; - is standard input")
      ->required()
      ->type_name("");
  write->add_option("--format", arguments->input.format, "parquet, csv or jsonl, if the file names do not say");
  write->add_option("--operation", options.operation, "upsert (the default), insert, bulk_insert or delete");
  AddListFlag(*write, "--key", options.key, "Columns that identify a row; a new table needs them");
  AddListFlag(*write, "--precombine", options.precombine, "Of two rows with one key, the higher value here wins");
  AddListFlag(*write, "--partition-by", options.partition_by, "Columns whose values name a row's folder");
  write->add_option("--type", options.table_type, "cow (copy-on-write, the default) or mor (merge-on-read)");
  write->add_option("--index", options.index, fmt::format("The write index: {}", fmt::join(WriteIndexNames(), ", ")));
  AddOptionsFlag(*write, options.options);
  AddJsonFlag(*write, arguments->json);
  write->add_flag("-v,--verbose", arguments->verbose, "Also tell what the index did, and the time of each stage");
  write->callback([arguments] { Report(Write(arguments->table, arguments->input, arguments->options), *arguments); });

  CLI::App* remove =
      AddTableCommand(app, "delete", "Delete the rows of a Hudi table that match, in one commit", arguments->table);
  remove->add_option("--where", arguments->where, "As for `lakedex read`")->required()->type_name("SQL");
  AddOptionsFlag(*remove, options.options);
  AddJsonFlag(*remove, arguments->json);
  remove->callback([arguments] {
    Report(Table::Open(arguments->table, arguments->options.options).DeleteWhere(arguments->where), *arguments);
  });
}

}  // namespace lakedex::cli
