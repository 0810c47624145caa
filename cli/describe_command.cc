#include <arrow/type.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "commands.h"
#include "terminal.h"

namespace lakedex::cli {
namespace {

Json DescriptionJson(const Table& table, const Description& about) {
  Json columns = Json::array();
  for (const auto& field : about.schema->fields())
    columns.push_back({{"name", field->name()}, {"type", field->type()->ToString()}, {"nullable", field->nullable()}});
  Json indexes = Json::array();
  for (const IndexInfo& index : about.indexes) {
    const IndexDefinition& definition = index.definition;
    indexes.push_back({{"name", definition.name},
                       {"kind", definition.kind},
                       {"columns", definition.columns},
                       {"include", definition.include},
                       {"state", index.state}});
  }
  return {{"path", table.path()},
          {"format", table.format()},
          {"version", about.version},
          {"schema", columns},
          {"key", about.key},
          {"precombine", about.precombine},
          {"partition_by", about.partition_by},
          {"table_type", about.table_type},
          {"write_index", about.write_index},
          {"indexes", indexes},
          {"settings", about.settings}};
}

void PrintDescription(const Table& table, const Description& about) {
  const auto listed = [](const std::vector<std::string>& names) { return fmt::format("{}", fmt::join(names, ", ")); };
  const auto print = [](const char* first, const std::string& second, std::vector<std::vector<std::string>> rows) {
    std::erase_if(rows, [](const std::vector<std::string>& row) { return row[1].empty(); });
    if (rows.empty()) return;
    PrintColumns(std::array<Heading, 2>{{{first}, {second}}}, std::move(rows));
    fmt::print("\n");
  };
  print("table", table.path(),
        {{"format", table.format()},
         {"version", about.version},
         {"type", about.table_type},
         {"key", listed(about.key)},
         {"precombine", listed(about.precombine)},
         {"partitioned by", listed(about.partition_by)},
         {"write index", about.write_index}});
  std::vector<std::vector<std::string>> rows;
  for (const auto& field : about.schema->fields())
    rows.push_back({field->name(), field->type()->ToString() + (field->nullable() ? "" : " not null")});
  print("column", "type", std::exchange(rows, {}));
  for (const IndexInfo& index : about.indexes)
    rows.push_back({index.definition.name,
                    fmt::format("{} on {}, {}", index.definition.kind, listed(index.definition.columns), index.state)});
  print("index", "definition", std::exchange(rows, {}));
  for (const auto& [name, value] : about.settings) rows.push_back({name, value});
  print("setting", "value", std::move(rows));
}

}  // namespace

void AddDescribeCommand(CLI::App& app) {
  struct Arguments {
    TableArgument table;
    Options options;
    bool json = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  CLI::App* command =
      AddTableCommand(app, "describe", "Show a table's columns, key, type, indexes and settings", arguments->table);
  AddIndexLocationFlag(*command, arguments->options);
  AddOptionsFlag(*command, arguments->options);
  AddJsonFlag(*command, arguments->json);
  command->callback([arguments] {
    const Table table = arguments->table.Open(arguments->options);
    arguments->json ? PrintJson(DescriptionJson(table, table.Describe())) : PrintDescription(table, table.Describe());
  });
}

}  // namespace lakedex::cli
