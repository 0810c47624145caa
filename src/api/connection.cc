#include "lakedex/connection.h"

#include <nlohmann/json.hpp>
#include "api/guarded.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/hudi_sync.h"
#include "catalog/iceberg_entries.h"
#include "catalog/settings.h"
#include "catalog/tables.h"
#include "ddl/statement.h"
#include "lakedex/iceberg_catalog.h"
#include "storage/open/open.h"

namespace lakedex {
struct Connection::Session : ddl::Session {};

namespace {

Table OpenListed(const ddl::Session& session, const catalog::TableInfo& info) {
  const IndexedTable table = catalog::FindTable(*session.catalog, info, session.options);
  return Table::Open(table.location, table.options, table.format);
}

catalog::TableName ToName(const std::string& name, const std::string& database) {
  return catalog::TableName::Parse(Lower(name), database);
}

}  // namespace

Connection::Connection(const std::string& location, const Options& options)
    : session_(Guarded(options, [&] {
        const Options own = catalog::UnderOwnNames(options);
        return std::make_shared<Session>(Session{{catalog::OpenCatalog(location, own), own}});
      })) {}

void Connection::Run(std::string_view script, const std::function<void(const SqlResult&)>& on_result,
                     const QueryEngine& engine, const ChangeOptions& changes) {
  Guarded(session_->options, [&] { ddl::RunScript(*session_, CallResources(), script, engine, changes, on_result); });
}

Table Connection::OpenTable(const std::string& name) const {
  catalog::Catalog& catalog = *session_->catalog;
  return Guarded(session_->options,
                 [&] { return OpenListed(*session_, catalog.GetTable(ToName(name, session_->database))); });
}

std::optional<Table> Connection::FindTable(const std::string& database, const std::string& name) const {
  return Guarded(session_->options, [&] {
    const auto table =
        session_->catalog->FindTable({database.empty() ? session_->database : Lower(database), Lower(name)});
    return table ? std::optional(OpenListed(*session_, *table)) : std::nullopt;
  });
}

std::vector<std::string> Connection::Sync(const Table& table, const std::string& name) {
  if (table.format() != hudi::kFormat)
    Reject("{0} is not a Hudi table. Register it with CREATE TABLE ... USING {1} LOCATION '{0}'.", table.path(),
           table.format());
  Options options = table.options();
  options.merge(Options(session_->options));
  if (!name.empty()) {
    const catalog::TableName wanted = ToName(name, session_->database);
    options["hoodie.datasource.hive_sync.database"] = wanted.database;
    options["hoodie.datasource.hive_sync.table"] = wanted.table;
  }
  return Guarded(options, [&] {
    return catalog::SyncHudiTable(*session_->catalog, *hudi::Snapshot::Open(OpenStorage(table.path(), options)),
                                  options);
  });
}

Table OpenIcebergTable(const std::string& catalog_name, IcebergCatalog catalog, const std::string& table,
                       const Options& options) {
  return Guarded(options, [&] {
    const std::optional<std::string> loaded = catalog(table, "");
    if (!loaded) Fail(ErrorKind::kNotFound, "there is no table {}", table);
    const catalog::TableInfo entry = catalog::EntryIn({}, ParseJson(*loaded), {}, options);
    const Options all =
        catalog::OptionsToReach(catalog::AddIcebergCatalog(catalog_name, std::move(catalog)), table, entry, options);
    return Table::Open(all.at(iceberg::kCatalogFolderOption), all, iceberg::kFormat);
  });
}

std::vector<std::string> ParametersOf(std::string_view script) {
  std::vector<std::string> names;
  for (size_t offset = 0; offset < script.size();) {
    const std::vector<ddl::Token> tokens = ddl::TokenizeStatement(script, offset);
    const auto touches_next = [&](size_t i) { return i + 1 < tokens.size() && tokens[i].end == tokens[i + 1].begin; };
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].Is("?")) names.emplace_back("?");
      if (!tokens[i].Is("$") || !touches_next(i) || tokens[i + 1].kind != ddl::Token::Kind::kWord) continue;
      // A dollar sign may also be part of a name, or of a quote such as $tag$.
      const bool is_part = (i > 0 && touches_next(i - 1) && (tokens[i - 1].is_name() || tokens[i - 1].Is("$"))) ||
                           (touches_next(i + 1) && tokens[i + 2].Is("$"));
      if (!is_part) names.push_back(tokens[i + 1].text);
    }
    offset = tokens.back().end;
  }
  return names;
}

bool EndsStatement(std::string_view script) {
  for (size_t offset = 0; offset < script.size();) {
    const std::vector<ddl::Token> tokens = ddl::TokenizeStatement(script, offset);
    if (tokens.size() > 1 && tokens.back().text.empty()) return false;
    offset = tokens.back().end;
  }
  return true;
}

}  // namespace lakedex
