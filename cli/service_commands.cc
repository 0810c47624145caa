#include <fmt/format.h>

#include <array>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/table.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

struct Arguments {
  TableArgument table;
  Options options;
  std::string instant;
  std::string comment;
  ClusterOptions cluster;
  bool dry_run = false;
  bool json = false;
};

/// "Cleaned" and "clean", and what follows either.
struct Wording {
  std::string done;
  std::string to_do;
  std::string (*what)(const ServiceResult&);
};

void Report(const ServiceResult& result, const Arguments& arguments, const Wording& wording) {
  if (arguments.json) {
    return PrintJson({{"instant", result.instant ? Json(*result.instant) : Json()},
                      {"files_written", result.files_written},
                      {"files_deleted", result.files_deleted},
                      {"files", result.files},
                      {"instants", result.instants}});
  }
  if (!result.instant && result.files.empty() && result.instants.empty()) return Tell("Nothing to " + wording.to_do);
  if (!arguments.dry_run)
    return Tell(
        fmt::format("{} {}{}", wording.done, wording.what(result), result.instant ? " at " + *result.instant : ""));
  for (const std::string& line : result.instants) fmt::print("{}\n", Printable(line));
  for (const std::string& line : result.files) fmt::print("{}\n", Printable(line));
  Tell(fmt::format("Would {} {}", wording.to_do, wording.what(result)));
}

std::string Files(const ServiceResult& result) { return Count(std::ssize(result.files), "file"); }
std::string Instants(const ServiceResult& result) { return Count(std::ssize(result.instants), "instant"); }
std::string FilesInto(const ServiceResult& result) {
  return fmt::format("{} into {}", Files(result), result.files_written);
}
std::string Undone(const ServiceResult& result) { return fmt::format("{} and {}", Instants(result), Files(result)); }
std::string Saved(const ServiceResult& result) { return "a savepoint of " + Files(result); }

void PrintSavepoints(const std::vector<Savepoint>& savepoints, bool json) {
  Json entries = Json::array();
  std::vector<std::vector<std::string>> rows;
  for (const Savepoint& savepoint : savepoints) {
    entries.push_back({{"instant", savepoint.instant}, {"comment", savepoint.comment}, {"files", savepoint.files}});
    rows.push_back({savepoint.instant, std::to_string(savepoint.files), savepoint.comment});
  }
  const std::array<Heading, 3> headings = {{{"instant"}, {"files", true}, {"comment"}}};
  json ? PrintJson(entries) : PrintColumns(headings, std::move(rows));
}

using Run = ServiceResult (*)(const Table&, const Arguments&);

CLI::App* AddService(CLI::App& app, const std::shared_ptr<Arguments>& arguments, const std::string& name,
                     const std::string& description, const Wording& wording, Run run) {
  CLI::App* command = AddTableCommand(app, name, description, arguments->table);
  command->add_flag("--dry-run", arguments->dry_run, "Change nothing, and list the instants and files concerned");
  AddOptionsFlag(*command, arguments->options);
  AddJsonFlag(*command, arguments->json);
  command->callback([=] { Report(run(arguments->table.Open(arguments->options), *arguments), *arguments, wording); });
  return command;
}

void AddSavepointCommands(CLI::App& app, const std::shared_ptr<Arguments>& arguments) {
  CLI::App& group = *app.add_subcommand("savepoint", "Keep a commit's files, so that the table can be restored to it");
  group.require_subcommand(1);
  CLI::App* create = AddService(group, arguments, "create", "Save a commit", {"Created", "create", Saved},
                                [](const Table& table, const Arguments& given) {
                                  return table.CreateSavepoint(given.instant, given.comment, given.dry_run);
                                });
  create->add_option("INSTANT", arguments->instant, "By default the newest")->type_name("");
  create->add_option("--comment", arguments->comment, "Why it was made");
  AddService(
      group, arguments, "delete", "Let cleaning and archiving go on past a savepoint", {"Deleted", "delete", Saved},
      [](const Table& table, const Arguments& given) { return table.DeleteSavepoint(given.instant, given.dry_run); })
      ->add_option("INSTANT", arguments->instant, "The savepoint")
      ->required()
      ->type_name("");
  CLI::App* list = AddTableCommand(group, "list", "List the savepoints, oldest first", arguments->table);
  AddOptionsFlag(*list, arguments->options);
  AddJsonFlag(*list, arguments->json);
  list->callback(
      [arguments] { PrintSavepoints(arguments->table.Open(arguments->options).Savepoints(), arguments->json); });
}

}  // namespace

void AddServiceCommands(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  AddService(app, arguments, "clean", "Delete the file versions that the cleaning policy no longer retains",
             {"Cleaned", "clean", Files},
             [](const Table& table, const Arguments& given) { return table.Clean(given.dry_run); });
  AddService(app, arguments, "archive", "Move old instants off the active timeline", {"Archived", "archive", Instants},
             [](const Table& table, const Arguments& given) { return table.Archive(given.dry_run); });
  AddService(app, arguments, "compact", "Fold the logs of a merge-on-read table into new base files",
             {"Compacted", "compact", FilesInto},
             [](const Table& table, const Arguments& given) { return table.Compact(given.dry_run); });
  CLI::App* cluster =
      AddService(app, arguments, "cluster", "Join small files, sort rows, resize consistent-hashing buckets",
                 {"Clustered", "cluster", FilesInto}, [](const Table& table, const Arguments& given) {
                   return table.Cluster({given.cluster.sort_by, given.cluster.zorder, given.dry_run});
                 });
  AddListFlag(*cluster, "--sort-by", arguments->cluster.sort_by, "Sort the rows of each partition by these columns");
  cluster->add_flag("--zorder", arguments->cluster.zorder, "Give each of those columns the same weight");
  AddService(app, arguments, "rollback", "Undo the newest commit, a pending plan, or the writes that died",
             {"Rolled back", "roll back", Undone},
             [](const Table& table, const Arguments& given) { return table.Rollback(given.instant, given.dry_run); })
      ->add_option("INSTANT", arguments->instant, "Without it, the writes that died")
      ->type_name("");
  AddSavepointCommands(app, arguments);
  AddService(app, arguments, "restore", "Go back to a savepoint of Hudi, or a version of Delta or Iceberg",
             {"Undid", "undo", Undone},
             [](const Table& table, const Arguments& given) { return table.Restore(given.instant, given.dry_run); })
      ->add_option("INSTANT", arguments->instant, "The savepoint")
      ->required()
      ->type_name("");
}

}  // namespace lakedex::cli
