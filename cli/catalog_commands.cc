#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "lakedex/lakedex.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

void AddCatalogFlags(CLI::App& command, std::string& catalog) {
  const auto is_uri = [](const std::string& uri) {
    return uri.starts_with("thrift://") ? "" : "it must be thrift://host:port";
  };
  CLI::Option* warehouse =
      command.add_option("--warehouse", catalog, "A folder with a catalog of its own")->type_name("DIR");
  CLI::Option* server =
      command.add_option("--catalog", catalog, "https://host/path (Iceberg REST), glue://region or unity+https://host")
          ->type_name("URI")
          ->excludes(warehouse);
  command.add_option("--metastore", catalog, "A Hive metastore, as thrift://host:port")
      ->type_name("URI")
      ->check(is_uri)
      ->excludes(warehouse)
      ->excludes(server);
}

void AddSqlCommand(CLI::App& app) {
  struct Arguments {
    std::string catalog = "warehouse";
    std::string statements;
    std::string file;
    std::string format = "table";
    Options options;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* sql = app.add_subcommand("sql", "Run SQL on the tables of a catalog, by default ./warehouse");
  AddCatalogFlags(*sql, arguments->catalog);
  CLI::Option* statements = sql->add_option("-e", arguments->statements, "Run these statements")->type_name("SQL");
  CLI::Option* file =
      sql->add_option("-f", arguments->file, "Run those in a file")->type_name("FILE")->excludes(statements);
  sql->add_option("--format", arguments->format, "How to print rows")->check(CLI::IsMember({"table", "jsonl"}));
  AddOptionsFlag(*sql, arguments->options);
  sql->callback([=] {
    const bool has_statements = statements->count() > 0;
    std::vector<std::string> passed = {arguments->catalog, arguments->format,
                                       has_statements      ? "-e"
                                       : file->count() > 0 ? "-f"
                                                           : "",
                                       has_statements ? arguments->statements : arguments->file};
    RunInPython("run_sql", std::move(passed), arguments->options);
  });
}

void AddSyncCommand(CLI::App& app) {
  struct Arguments {
    TableArgument table;
    std::string catalog;
    std::string name;
    Options options;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* sync =
      AddTableCommand(app, "sync", "Register a Hudi table and its partitions in a catalog", arguments->table);
  AddCatalogFlags(*sync, arguments->catalog);
  sync->add_option("--name", arguments->name, "By default the table's own")->type_name("[DATABASE.]TABLE");
  AddOptionsFlag(*sync, arguments->options);
  AddJsonFlag(*sync, arguments->json);
  sync->callback([arguments] {
    const auto uris = arguments->options.find("hoodie.datasource.hive_sync.metastore.uris");
    if (arguments->catalog.empty() && uris == arguments->options.end())
      throw CLI::RequiredError("--catalog, --metastore or --warehouse");
    const Table table = arguments->table.Open(arguments->options);
    const std::vector<std::string> names =
        Connection(arguments->catalog.empty() ? uris->second : arguments->catalog, arguments->options)
            .Sync(table, arguments->name);
    arguments->json ? PrintJson({{"tables", names}}) : Tell(fmt::format("Synced {}", fmt::join(names, ", ")));
  });
}

}  // namespace

void AddCatalogCommands(CLI::App& app) {
  AddSqlCommand(app);
  AddSyncCommand(app);
}

}  // namespace lakedex::cli
