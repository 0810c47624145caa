#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/lakedex.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

Json ToJson(const Erasure& erasure) {
  return {{"oldest_readable", erasure.oldest_readable}, {"commits_lost", erasure.commits_lost},
          {"savepoints", erasure.savepoints},           {"indexes", erasure.indexes},
          {"files_rewritten", erasure.files_rewritten}, {"files_deleted", erasure.files_deleted}};
}

Json ToJson(const Commit& commit) {
  Json stages = Json::object();
  for (const auto& [stage, seconds] : commit.stage_seconds) stages[stage] = seconds;
  return {{"instant", commit.instant ? Json(*commit.instant) : Json()},
          {"inserted", commit.inserted},
          {"updated", commit.updated},
          {"deleted", commit.deleted},
          {"stale", commit.stale},
          {"unchecked", commit.unchecked},
          {"set_aside", commit.set_aside},
          {"replayed", commit.replayed},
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
          {"warnings", commit.warnings},
          {"erasure", commit.erasure ? ToJson(*commit.erasure) : Json()}};
}

void TellOutcome(const Commit& commit) {
  const std::string stale = commit.stale > 0 ? fmt::format(", {} older than the stored row", commit.stale) : "";
  if (!commit.instant) {
    Tell(commit.replayed ? "Nothing to commit: the table has this transaction already" : "Nothing to commit" + stale);
    return;
  }
  const std::string unchecked = commit.unchecked > 0 ? fmt::format(", {} logged unchecked", commit.unchecked) : "";
  Tell(fmt::format("Committed {}: {} inserted, {} updated, {} deleted{}; {}, {}", *commit.instant, commit.inserted,
                   commit.updated, commit.deleted, stale + unchecked, Count(commit.files_written, "file"),
                   FormatBytes(commit.bytes_written)));
}

void TellErasure(const Erasure& erasure, bool dry_run) {
  Tell(fmt::format("{}: {} rewritten, {} deleted; {} no longer readable", dry_run ? "A purge would leave" : "Purged",
                   Count(erasure.files_rewritten, "file"), erasure.files_deleted,
                   Count(erasure.commits_lost, "commit")));
  if (!dry_run) Tell("  the oldest readable commit: " + erasure.oldest_readable);
  for (const std::string& savepoint : erasure.savepoints) Tell("  savepoint deleted: " + savepoint);
  for (const std::string& index : erasure.indexes) Tell("  index purged: " + index);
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
  TableArgument table;
  InputFiles input;
  std::string where;
  std::vector<std::string> partitions;
  bool purge = false;
  bool dry_run = false;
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
  arguments.dry_run ? Tell("Would delete " + Count(commit.deleted, "row") +
                           (commit.inserted > 0 ? " and insert " + std::to_string(commit.inserted) : ""))
                    : TellOutcome(commit);
  if (commit.erasure) TellErasure(*commit.erasure, arguments.dry_run);
  if (arguments.verbose) TellDetails(commit);
}

void AddInputFlags(CLI::App& write, InputFiles& input, Options& options) {
  write.add_option("--input-format,--format", input.format,
                   "parquet, csv, jsonl, debezium-json or dms, if the file names do not say");
  AddNamedOption(write, "--encoding", "lakedex.input.encoding", options,
                 "Of text that is not UTF-8, such as windows-1252");
  AddNamedOption(write, "--null", "lakedex.csv.null", options, "What marks null in CSV, such as NA");
  AddNamedOption(write, "--commit-rows", "lakedex.stream.commit.rows", options, "Commit after so many lines")
      ->type_name("N");
  AddNamedOption(write, "--commit-seconds", "lakedex.stream.commit.seconds", options,
                 "Commit once a line has waited so long")
      ->type_name("S");
  AddNamedOption(write, "--dead-letters", "lakedex.stream.dead.letters", options,
                 "Append bad lines to this file, and go on")
      ->type_name("FILE");
  write.add_flag_callback(
      "--partial", [&options] { options["lakedex.write.partial"] = "true"; },
      "Columns that a row leaves out keep their stored values");
  const auto set_txn = [&options](const std::string& txn) {
    const size_t split = txn.find_last_of(":,=");
    if (split == std::string::npos) throw CLI::ValidationError("--txn", "'" + txn + "' is not APP:NUMBER");
    options["lakedex.txn.app"] = txn.substr(0, split);
    options["lakedex.txn.number"] = txn.substr(split + 1);
  };
  write.add_option_function<std::string>("--txn", set_txn, "Skip this input if the table has it already")
      ->type_name("APP:NUMBER");
}

}  // namespace

void AddWriteCommands(CLI::App& app) {
  const auto arguments = std::make_shared<WriteArguments>();
  WriteOptions& options = arguments->options;
  CLI::App* write =
      AddTableCommand(app, "write", "Write rows to a table in one commit, creating it if need be", arguments->table);
  write->add_option("INPUT", arguments->input.paths, "Parquet, CSV or JSON Lines files; - is standard input")
      ->required()
      ->type_name("");
  AddInputFlags(*write, arguments->input, options.options);
  write->add_option("--operation", options.operation,
                    "upsert (the default), insert, bulk_insert, delete, insert_overwrite, insert_overwrite_table or "
                    "delete_partition");
  AddListFlag(*write, "--key", options.key, "Columns that identify a row; a new table needs them");
  AddListFlag(*write, "--precombine", options.precombine, "Of two rows with one key, the higher value here wins");
  AddListFlag(*write, "--partition-by", options.partition_by, "Columns whose values name a row's folder");
  write->add_option("--type", options.table_type, "cow (copy-on-write, the default) or mor (merge-on-read)");
  write->add_option("--index", options.index, fmt::format("The write index: {}", fmt::join(WriteIndexNames(), ", ")));
  CLI::Option* replaced =
      write->add_option("--replace-where", arguments->where, "Replace the rows that match, as each new row must")
          ->type_name("SQL")
          ->excludes("--operation");
  write->add_flag("--dry-run", arguments->dry_run, "With --replace-where: change nothing, and count the rows")
      ->needs(replaced);
  AddMetadataFlag(*write, options.options);
  AddOptionsFlag(*write, options.options);
  AddJsonFlag(*write, arguments->json);
  write->add_flag("-v,--verbose", arguments->verbose, "Also tell what the index did, and the time of each stage");
  write->callback([arguments, replaced] {
    if (replaced->count() > 0) {
      const Table table = arguments->table.Open(arguments->options.options);
      return Report(table.OverwriteWhere(arguments->input, arguments->where, arguments->dry_run), *arguments);
    }
    arguments->options.format = arguments->table.format;
    bool has_reported = false;
    const Commit total =
        WriteStream(arguments->table.path, arguments->input, arguments->options, [&](const Commit& commit) {
          Report(commit, *arguments);
          FlushOutput();
          has_reported = true;
        });
    if (!has_reported) Report(total, *arguments);
    if (total.set_aside > 0)
      Tell(fmt::format("warning: {} set aside in {}", Count(total.set_aside, "line"),
                       arguments->options.options.at("lakedex.stream.dead.letters")));
  });

  CLI::App* remove =
      AddTableCommand(app, "delete", "Delete the rows of a table that match, in one commit", arguments->table);
  CLI::App* rows = remove->add_option_group("Rows")->require_option(1);
  CLI::Option* where = rows->add_option("--where", arguments->where, "As for `lakedex read`")->type_name("SQL");
  rows->add_option("--partition", arguments->partitions,
                   "A whole partition, by its folder; * is any text; may be repeated")
      ->allow_extra_args(false)
      ->type_name("FOLDER");
  remove
      ->add_flag("--purge", arguments->purge, "Also remove every trace of them, and with that all of the table's past")
      ->needs(where);
  remove->add_flag("--dry-run", arguments->dry_run, "Change nothing; count the rows, and tell what a purge would cost");
  AddMetadataFlag(*remove, options.options);
  AddOptionsFlag(*remove, options.options);
  AddJsonFlag(*remove, arguments->json);
  remove->callback([arguments] {
    const Table table = arguments->table.Open(arguments->options.options);
    if (!arguments->partitions.empty())
      return Report(table.DeletePartitions(arguments->partitions, arguments->dry_run), *arguments);
    Report(arguments->purge ? table.Erase(arguments->where, arguments->dry_run)
                            : table.DeleteWhere(arguments->where, arguments->dry_run),
           *arguments);
  });
}

}  // namespace lakedex::cli
