// Unity Catalog. A database is "catalog.schema", or a schema of the catalog that the connection names.

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/settings.h"
#include "catalog/spark_schema.h"
#include "catalog/web_service.h"
#include "storage/locations.h"
#include "storage/s3/signature.h"

namespace lakedex::catalog {
namespace {

constexpr std::string_view kApi = "/api/2.1/unity-catalog";

/// Unity's name for the kind of a type that Spark spells so.
std::string KindOf(const Json& type) {
  const std::string name = type.is_string() ? type.get<std::string>() : type.at("type").get<std::string>();
  return name == "integer" ? "INT" : Upper(name.substr(0, name.find('(')));
}

class Unity final : public Catalog {
 public:
  Unity(const std::string& host, std::string catalog, Options given)
      : Catalog("unity+" + host, std::move(given)),
        service_(host + std::string(kApi), options()),
        catalog_(std::move(catalog)) {
    if (catalog_.empty()) catalog_ = TextOption(service_.settings(), "warehouse").value_or("");
    service_.Ask({.path = "/catalogs", .query = {{"max_results", "1"}}}, "list its catalogs");
  }

  bool has_nested_databases() const override { return true; }

  std::vector<std::string> Databases() override {
    if (!catalog_.empty()) return Names("schemas", {{"catalog_name", catalog_}});
    std::vector<std::string> names;
    for (const std::string& catalog : Names("catalogs", {})) {
      for (const std::string& schema : Names("schemas", {{"catalog_name", catalog}}))
        names.push_back(fmt::format("{}.{}", catalog, schema));
    }
    return names;
  }

  void CheckDatabase(const std::string& name) override {
    if (!service_.Send({.path = "/schemas/" + s3::Escape(FullName(name))}).is_success()) Catalog::CheckDatabase(name);
  }

  void CreateDatabase(const std::string& name) override {
    const auto [catalog, schema] = PartsOf(name);
    service_.Ask({"POST", "/schemas", {}, {{"name", schema}, {"catalog_name", catalog}}}, "create " + name);
  }

  void DropDatabase(const std::string& name) override {
    service_.Ask({"DELETE", "/schemas/" + s3::Escape(FullName(name))}, "drop " + name);
  }

  std::string DatabaseLocation(const std::string& /*name*/) override {
    Fail(ErrorKind::kUnsupported, "lakedex creates only external tables in Unity Catalog. Give the table a LOCATION.");
  }

  std::vector<std::string> Tables(const std::string& database) override {
    const auto [catalog, schema] = PartsOf(database);
    return Names("tables", {{"catalog_name", catalog}, {"schema_name", schema}});
  }

  std::optional<TableInfo> FindTable(const TableName& name) override {
    if (FullName(name.database).find('.') == std::string::npos) return std::nullopt;
    const WebAnswer answer = service_.Send({.path = PathOf(name)});
    if (answer.status == 404) return std::nullopt;
    const Json table = service_.Expect(answer, "find " + name.ToString());
    Options about = TextsIn(table);
    TableInfo info = {name,
                      kExternalTable,
                      {.location = WithoutFileScheme(about["storage_location"])},
                      {},
                      TextsIn(Member(table, "properties"))};
    const std::string type = service_.Understand([&] { return table.at("table_type").get<std::string>(); });
    if (type != "EXTERNAL" || info.properties.contains("delta.feature.catalogManaged")) {
      Fail(ErrorKind::kUnsupported,
           "{} is {} in Unity Catalog, and lakedex opens only external tables. Use the engine that manages it.",
           name.ToString(),
           type == "MANAGED" || type == "EXTERNAL" ? "a catalog-managed table" : "of the type " + type);
    }
    info.properties[kProviderProperty] = Lower(about["data_source_format"]);
    if (info.storage.location.starts_with("s3")) info.access = Credentials(about["table_id"]);
    return info;
  }

  void CreateTable(const TableInfo& table) override {
    if (TextOption(table.properties, kProviderProperty) != "delta")
      Fail(ErrorKind::kUnsupported,
           "lakedex registers only Delta tables in Unity Catalog. Create the table USING delta.");
    Json columns = Json::array();
    for (const Json schema = SparkSchemaIn(table.properties); const Json& field : schema.at("fields")) {
      const Column& column = table.storage.columns.at(columns.size());
      columns.push_back({{"name", field.at("name")},
                         {"type_text", column.type},
                         {"type_json", field.dump()},
                         {"type_name", KindOf(field.at("type"))},
                         {"position", columns.size()},
                         {"nullable", field.at("nullable")},
                         {"comment", column.comment}});
    }
    Options properties = table.properties;
    std::erase_if(properties,
                  [](const auto& entry) { return entry.first.starts_with("spark.sql.") || entry.first == "EXTERNAL"; });
    const auto [catalog, schema] = PartsOf(table.name.database);
    const std::string& location = table.storage.location;
    service_.Ask({"POST",
                  "/tables",
                  {},
                  {{"name", table.name.table},
                   {"catalog_name", catalog},
                   {"schema_name", schema},
                   {"table_type", "EXTERNAL"},
                   {"data_source_format", "DELTA"},
                   {"columns", columns},
                   {"properties", properties},
                   {"storage_location", IsUri(location) ? location : "file://" + location}}},
                 "create " + table.name.ToString());
  }

  /// It has no call that changes an entry. Engines take a Delta table's columns from its log.
  void AlterTable(const TableInfo& /*table*/) override {}

  void ChangeProperties(const TableInfo& table, const Options& set,
                        const std::vector<std::string>& /*removed*/) override {
    if (set.empty()) return;
    Fail(ErrorKind::kUnsupported,
         "Unity Catalog cannot record '{}' for {}. For an index, call create_index on the table; for a key, give key= "
         "when you write.",
         set.begin()->first, table.name.ToString());
  }

  void DropTable(const TableInfo& table) override {
    service_.Ask({"DELETE", PathOf(table.name)}, "drop " + table.name.ToString());
  }

 private:
  std::string FullName(const std::string& database) const {
    return catalog_.empty() || database.find('.') != std::string::npos ? database : catalog_ + "." + database;
  }

  std::pair<std::string, std::string> PartsOf(const std::string& database) const {
    const std::string name = FullName(database);
    const size_t dot = name.find('.');
    if (dot == std::string::npos)
      Reject("'{}' lacks its catalog. Say catalog.schema, or end the connection's address in /catalog.", name);
    return {name.substr(0, dot), name.substr(dot + 1)};
  }

  std::string PathOf(const TableName& name) const {
    return "/tables/" + s3::Escape(FullName(name.database) + "." + name.table);
  }

  std::vector<std::string> Names(const char* kind, std::map<std::string, std::string> within) {
    std::vector<std::string> names;
    const WebCall call = {.path = fmt::format("/{}", kind), .query = std::move(within)};
    for (const Json& item :
         service_.AskPages(call, fmt::format("list its {}", kind), kind, "next_page_token", "page_token"))
      names.push_back(TextsIn(item)["name"]);
    std::ranges::sort(names);
    return names;
  }

  /// The most that the catalog grants. If that is nothing, the user's own credentials serve.
  Options Credentials(const std::string& table_id) {
    for (const char* operation : {"READ_WRITE", "READ"}) {
      const WebAnswer answer = service_.Send(
          {"POST", "/temporary-table-credentials", {}, {{"table_id", table_id}, {"operation", operation}}});
      Options vended = TextsIn(Member(answer.body, "aws_temp_credentials"));
      if (!answer.is_success() || vended.empty()) continue;
      return OfferedStorageOptions({{"s3.access-key-id", vended["access_key_id"]},
                                    {"s3.secret-access-key", vended["secret_access_key"]},
                                    {"s3.session-token", vended["session_token"]}},
                                   options());
    }
    return {};
  }

  WebService service_;
  std::string catalog_;
};

}  // namespace

std::shared_ptr<Catalog> OpenUnity(const std::string& url, const Options& options) {
  const size_t slash = std::min(url.find('/', url.find("//") + 2), url.size());
  std::string path = url.substr(slash);
  if (path.starts_with(kApi)) path.erase(0, kApi.size());
  std::erase(path, '/');
  return std::make_shared<Unity>(url.substr(0, slash), path, options);
}

}  // namespace lakedex::catalog
