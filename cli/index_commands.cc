#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <memory>

#include <nlohmann/json.hpp>
#include "commands.h"
#include "lakedex/lakedex.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

struct IndexArguments {
  Table Open() const { return table.Open(options); }

  TableArgument table;
  Options options;
  IndexDefinition definition;
  RefreshMode mode = RefreshMode::kIncremental;
  bool purge = false;
  bool if_not_exists = false;
  std::vector<std::string> wheres;
  std::vector<std::string> columns;
  bool json = false;
};

std::string List(const std::vector<std::string>& names) { return fmt::format("{}", fmt::join(names, ",")); }

Json ToJson(const IndexDefinition& definition) {
  return {{"name", definition.name},
          {"kind", definition.kind},
          {"columns", definition.columns},
          {"include", definition.include}};
}

Json ToJson(const IndexInfo& index) {
  Json json = ToJson(index.definition);
  json.update({{"state", index.state},
               {"problem", index.problem},
               {"location", index.location},
               {"refreshed_version", index.refreshed_version},
               {"segments", index.segments},
               {"size_bytes", index.size_bytes},
               {"files_covered", index.files_covered},
               {"files_spliced", index.files_spliced},
               {"files_uncovered", index.files_uncovered},
               {"files_removed", index.files_removed},
               {"coverage", index.coverage}});
  return json;
}

std::string Percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

void Report(const IndexArguments& arguments, const IndexInfo& index) {
  if (arguments.json) return PrintJson(ToJson(index));
  Tell(fmt::format("The index {} is {} in {}, and covers {} of the table", index.definition.name,
                   FormatBytes(index.size_bytes), Count(index.segments, "segment"), Percent(index.coverage)));
}

void RunList(const IndexArguments& arguments) {
  Json all = Json::array();
  std::vector<std::vector<std::string>> rows;
  for (const IndexInfo& index : arguments.Open().Indexes()) {
    all.push_back(ToJson(index));
    const IndexDefinition& definition = index.definition;
    rows.push_back({definition.name, definition.kind, List(definition.columns), List(definition.include), index.state,
                    FormatBytes(index.size_bytes), Percent(index.coverage)});
  }
  if (arguments.json) return PrintJson(all);
  PrintColumns(
      std::array<Heading, 7>{{{"name"}, {"kind"}, {"on"}, {"include"}, {"state"}, {"size", true}, {"coverage", true}}},
      std::move(rows));
}

void RunShow(const IndexArguments& arguments) {
  const std::string& name = arguments.definition.name;
  for (const IndexInfo& index : arguments.Open().Indexes()) {
    const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
    if (!std::ranges::equal(index.definition.name, name, {}, lower, lower)) continue;
    if (arguments.json) return PrintJson(ToJson(index));
    return PrintColumns(
        std::array<Heading, 2>{{{"index"}, {index.definition.name}}},
        {{"kind", index.definition.kind},
         {"on", List(index.definition.columns)},
         {"include", List(index.definition.include)},
         {"state", index.state + (index.problem.empty() ? "" : ": " + index.problem)},
         {"location", index.location},
         {"size", FormatBytes(index.size_bytes) + " in " + Count(index.segments, "segment")},
         {"refreshed at", index.refreshed_version},
         {"coverage", fmt::format("{}: {}, {} of them spliced since", Percent(index.coverage),
                                  Count(index.files_covered, "file"), index.files_spliced)},
         {"stale", fmt::format("{} to scan, {} removed", Count(index.files_uncovered, "file"), index.files_removed)}});
  }
  throw Error(ErrorKind::kNotFound,
              fmt::format("{} has no index '{}'. See `lakedex index list`.", arguments.table.path, name));
}

void RunAdvise(const IndexArguments& arguments) {
  std::vector<ScanOptions> queries;
  for (const std::string& where : arguments.wheres) {
    queries.push_back(
        {.columns = arguments.columns.empty() ? std::nullopt : std::optional(arguments.columns), .where = where});
  }
  Json all = Json::array();
  std::vector<std::vector<std::string>> rows;
  for (const auto& [definition, size_bytes, speedup, served] : arguments.Open().AdviseIndexes(queries)) {
    all.push_back(ToJson(definition));
    all.back().update({{"size_bytes", size_bytes}, {"speedup", speedup}, {"queries", served}});
    rows.push_back({definition.kind, List(definition.columns), List(definition.include), FormatBytes(size_bytes),
                    fmt::format("{:.1f}x", speedup), std::to_string(served.size())});
  }
  if (arguments.json) return PrintJson(all);
  if (rows.empty()) return Tell("No new index would speed these queries up");
  PrintColumns(
      std::array<Heading, 6>{{{"kind"}, {"on"}, {"include"}, {"size", true}, {"gain", true}, {"queries", true}}},
      std::move(rows));
}

void RunRefresh(const IndexArguments& arguments) {
  const std::string& name = arguments.definition.name;
  if (!name.empty()) return Report(arguments, arguments.Open().RefreshIndex(name, arguments.mode));
  if (arguments.mode != RefreshMode::kIncremental)
    throw CLI::ValidationError("--mode", "it needs the NAME of an index");
  Json all = Json::array();
  for (const IndexInfo& index : arguments.Open().RefreshIndexes()) {
    if (!index.problem.empty())
      Tell(fmt::format("warning: the index {} is unusable: {}", index.definition.name, index.problem));
    arguments.json ? all.push_back(ToJson(index)) : Report(arguments, index);
  }
  if (arguments.json) PrintJson(all);
}

void RunDrop(const IndexArguments& arguments) {
  arguments.Open().DropIndex(arguments.definition.name, arguments.purge);
  if (arguments.json) return PrintJson({{"name", arguments.definition.name}, {"purged", arguments.purge}});
  Tell(fmt::format("Dropped the index {}{}", arguments.definition.name,
                   arguments.purge ? "" : "; restore undoes that, and vacuum deletes it"));
}

void RunVacuum(const IndexArguments& arguments) {
  const int64_t files = arguments.Open().VacuumIndex(arguments.definition.name);
  arguments.json ? PrintJson({{"files_deleted", files}}) : Tell("Deleted " + Count(files, "file"));
}

}  // namespace

void AddIndexCommands(CLI::App& app) {
  CLI::App& group = *app.add_subcommand("index", "Manage secondary indexes")->require_subcommand(1);
  const auto arguments = std::make_shared<IndexArguments>();
  const auto add = [&](const std::string& name, const std::string& description, void (*run)(const IndexArguments&)) {
    CLI::App* command = AddTableCommand(group, name, description, arguments->table);
    if (name != "list" && name != "advise")
      command
          ->add_option("NAME", arguments->definition.name,
                       name == "refresh" ? "The index; by default all" : "The index")
          ->required(name != "refresh")
          ->type_name("");
    AddIndexLocationFlag(*command, arguments->options);
    AddOptionsFlag(*command, arguments->options);
    AddJsonFlag(*command, arguments->json);
    return command->callback([arguments, run] { run(*arguments); });
  };

  CLI::App* create = add("create", "Build an index", [](const IndexArguments& given) {
    Report(given, given.Open().CreateIndex(given.definition, {}, given.if_not_exists));
  });
  AddListFlag(*create, "--on", arguments->definition.columns, "The columns to search by")->required();
  AddListFlag(*create, "--include", arguments->definition.include, "More columns, so that the index can answer alone");
  create->add_option("--kind", arguments->definition.kind,
                     fmt::format("One of {}; covering by default", fmt::join(IndexKinds(), ", ")));
  create->add_flag("--if-not-exists", arguments->if_not_exists, "Leave an equal index of that name as it is");
  add("list", "List the indexes", RunList);
  add("show", "Show an index's size, coverage and staleness", RunShow);
  add("refresh", "Bring an index, or all of them, up to date", RunRefresh)
      ->add_option_function<std::string>(
          "--mode",
          [arguments](const std::string& mode) {
            arguments->mode = mode == "full"    ? RefreshMode::kFull
                              : mode == "quick" ? RefreshMode::kQuick
                                                : RefreshMode::kIncremental;
          },
          "By default incremental")
      ->check(CLI::IsMember({"incremental", "full", "quick"}));
  add("optimize", "Merge an index's segments",
      [](const IndexArguments& given) { Report(given, given.Open().OptimizeIndex(given.definition.name)); });
  add("drop", "Stop using an index", RunDrop)->add_flag("--purge", arguments->purge, "Delete it for good");
  add("restore", "Use a dropped index again",
      [](const IndexArguments& given) { Report(given, given.Open().RestoreIndex(given.definition.name)); });
  add("vacuum", "Delete a dropped index, or the files that an index no longer needs", RunVacuum);
  CLI::App* advise = add("advise", "Propose indexes for some queries", RunAdvise);
  advise->add_option("--where", arguments->wheres, "A query's filter; may be repeated")
      ->required()
      ->allow_extra_args(false)
      ->type_name("SQL");
  AddListFlag(*advise, "--columns", arguments->columns, "The columns that the queries read; by default all");
}

}  // namespace lakedex::cli
