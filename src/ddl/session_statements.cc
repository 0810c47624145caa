#include <algorithm>

#include "base/option_values.h"
#include "base/text.h"
#include "ddl/statement.h"
#include "ddl/table_clauses.h"
#include "ddl/tables.h"
#include "format/hadoop/serde.h"
#include "index/handlers/registry.h"
#include "query/index_planner.h"
#include "storage/locations.h"
#include "table/read_options.h"

namespace lakedex::ddl {
namespace {

constexpr const char* kFilterByIndex = "hive.optimize.index.filter";
constexpr const char* kMinIndexedBytes = "hive.optimize.index.filter.compact.minsize";

bool StartsWithAny(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

void ShowSettings(Statement& statement, const std::string& wanted) {
  std::vector<std::vector<std::string>> rows;
  for (const Options* group : {&statement.session.options, &statement.session.settings}) {
    for (const auto& [name, value] : *group) {
      if (wanted.empty() || name == wanted) rows.push_back({name, MayBeSecret(name) ? "(hidden)" : value});
    }
  }
  statement.Give({"name", "value"}, rows);
}

}  // namespace

void Use(Statement& statement) {
  const std::string name = statement.in.DatabaseName();
  statement.in.ExpectEnd();
  statement.catalog().CheckDatabase(name);
  statement.session.database = name;
}

void Set(Statement& statement) {
  Parser& in = statement.in;
  const std::string name = in.AcceptEnd() ? "" : in.Value("a setting's name");
  if (in.AcceptEnd()) return ShowSettings(statement, name);
  in.Expect("=");
  const TokenSpan tokens = in.AcceptEnd() ? TokenSpan() : in.Until("a value", {});
  const std::string value = tokens.empty()       ? ""
                            : tokens.size() == 1 ? tokens[0].text
                                                 : std::string(in.Spelling(tokens));

  Session& session = statement.session;
  if (StartsWithAny(name, {"hoodie.", "lakedex."})) {
    if (!IsKnownOption(name)) Reject("unknown option '{}'. docs/options.md lists them.", name);
    return static_cast<void>(session.options[name] = value);
  }
  if (!StartsWithAny(name, {"hive.", "hbase.", "zookeeper.", "mapred.", "mapreduce.", "io.", "tez.", "spark.", "dfs."}))
    Reject("there is no setting '{}'. Settings start with hoodie., lakedex., hive. or hbase.", name);
  Options settings = session.settings;
  settings[name] = value;
  if (name == kFilterByIndex || name == kMinIndexedBytes) {
    const bool is_always = IntegerOption(settings, kMinIndexedBytes, 0) == 0;
    session.options[kUseIndexesOption] = !BoolOption(settings, kFilterByIndex).value_or(true) ? "never"
                                         : is_always                                          ? "always"
                                                                                              : "auto";
  } else if (name == kDefaultFormatSetting) {
    hadoop::StorageFormat::Find(value);
  } else if (!StartsWithAny(name, {"hbase.", "zookeeper."})) {
    statement.result.warnings.push_back(fmt::format("{} has no effect in lakedex", name));
  }
  session.settings = std::move(settings);
}

void AddPlugin(Statement& statement) {
  const std::string path = statement.in.Text("the path of a shared library");
  statement.in.ExpectEnd();
  LoadPlugin(path);
}

void CreateDatabase(Statement& statement) {
  const bool may_exist = statement.in.Accept("IF NOT EXISTS");
  const std::string name = statement.in.DatabaseName();
  statement.in.ExpectEnd();
  for (const std::string_view level :
       statement.catalog().has_nested_databases() ? Split(name, '.') : std::vector<std::string_view>{name})
    catalog::CheckName("database", std::string(level));
  if (std::ranges::count(statement.catalog().Databases(), name) == 0) return statement.catalog().CreateDatabase(name);
  if (!may_exist) Reject("the database '{}' exists already", name);
}

void DropDatabase(Statement& statement) {
  Parser& in = statement.in;
  const bool may_lack = in.Accept("IF EXISTS");
  const std::string name = in.DatabaseName();
  const bool cascades = !in.Accept("RESTRICT") && in.Accept("CASCADE");
  in.ExpectEnd();
  catalog::Catalog& catalog = statement.catalog();
  if (may_lack && std::ranges::count(catalog.Databases(), name) == 0) return;
  catalog.CheckDatabase(name);
  if (name == catalog::kDefaultDatabase) Reject("the default database cannot be dropped");
  for (const std::string& table_name : catalog.Tables(name)) {
    if (!cascades) Reject("the database '{}' has tables. Drop them, or add CASCADE.", name);
    const std::optional<catalog::TableInfo> table = catalog.FindTable({name, table_name});
    if (table && table->type != catalog::kIndexTable) RemoveTable(statement, *table);
  }
  catalog.DropDatabase(name);
}

}  // namespace lakedex::ddl
