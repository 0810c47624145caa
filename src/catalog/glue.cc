// AWS Glue's Data Catalog.

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/iceberg_entries.h"
#include "catalog/settings.h"
#include "catalog/web_service.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "storage/remote/storage_options.h"

namespace lakedex::catalog {
namespace {

std::string TextAt(const Json& object, const char* name) {
  return Member(object, name).is_string() ? object.at(name).get<std::string>() : "";
}

Json Only(const Json& object, std::initializer_list<const char*> names) {
  Json chosen = Json::object();
  for (const char* name : names) {
    if (!Member(object, name).is_null()) chosen[name] = object.at(name);
  }
  return chosen;
}

std::vector<Column> ToColumns(const Json& list) {
  std::vector<Column> columns;
  for (const Json& item : list)
    columns.push_back({TextAt(item, "Name"), TextAt(item, "Type"), TextAt(item, "Comment")});
  return columns;
}

/// A column that is in `old` keeps what else Glue knows of it.
Json ToJson(const std::vector<Column>& columns, const Json& old) {
  Json list = Json::array();
  for (const Column& column : columns) {
    const auto known = std::find_if(
        old.begin(), old.end(), [&](const Json& item) { return Lower(TextAt(item, "Name")) == Lower(column.name); });
    list.push_back(known != old.end() ? *known : Json::object());
    list.back().update({{"Name", column.name}, {"Type", column.type}});
    if (!column.comment.empty()) list.back()["Comment"] = column.comment;
  }
  return list;
}

StorageInfo ToStorage(const Json& stored) {
  const Json& serde = Member(stored, "SerdeInfo");
  return {ToColumns(Member(stored, "Columns")),  WithoutFileScheme(TextAt(stored, "Location")),
          TextAt(stored, "InputFormat"),         TextAt(stored, "OutputFormat"),
          TextAt(serde, "SerializationLibrary"), TextsIn(Member(serde, "Parameters"))};
}

Json ToJson(const StorageInfo& storage, Json old = Json::object()) {
  old["Columns"] = ToJson(storage.columns, Member(old, "Columns"));
  if (WithoutFileScheme(TextAt(old, "Location")) != storage.location)
    old["Location"] = WithFileScheme(storage.location);
  if (storage.serde.empty()) return old;
  old.update({{"InputFormat", storage.input_format}, {"OutputFormat", storage.output_format}});
  old["SerdeInfo"].update({{"SerializationLibrary", storage.serde}, {"Parameters", storage.serde_properties}});
  return old;
}

TableInfo ToTable(const TableName& name, const Json& stored) {
  const std::string type = TextAt(stored, "TableType");
  return {name, type.empty() ? kExternalTable : type, ToStorage(Member(stored, "StorageDescriptor")),
          ToColumns(Member(stored, "PartitionKeys")), TextsIn(Member(stored, "Parameters"))};
}

/// Glue takes back only these members of what it gave.
Json ToInput(const TableInfo& table, const Json& old = nullptr) {
  Json input = Only(old, {"Description", "Owner", "LastAccessTime", "LastAnalyzedTime", "Retention",
                          "StorageDescriptor", "PartitionKeys"});
  input.update({{"Name", table.name.table},
                {"TableType", table.type},
                {"Parameters", table.properties},
                {"StorageDescriptor", ToJson(table.storage, input.value("StorageDescriptor", Json::object()))},
                {"PartitionKeys", ToJson(table.partition_columns, Member(input, "PartitionKeys"))}});
  return input;
}

std::string EndpointOf(const std::string& region, const Options& options) {
  if (const auto given = TextOption(SettingsOf(options), "glue.endpoint")) return *given;
  for (const char* variable : {"AWS_ENDPOINT_URL_GLUE", "AWS_ENDPOINT_URL"}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      return value;  // NOLINT(concurrency-mt-unsafe)
  }
  return fmt::format("https://glue.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
}

class Glue final : public Catalog {
 public:
  Glue(const std::string& region, Options given)
      : Catalog("glue://" + region, std::move(given)),
        service_(EndpointOf(region, options()), options(), "glue", region) {}

  std::vector<std::string> Databases() override { return Names(Pages("GetDatabases", Json::object(), "DatabaseList")); }
  void CreateDatabase(const std::string& name) override {
    Ask("CreateDatabase", {{"DatabaseInput", {{"Name", name}}}});
  }
  void DropDatabase(const std::string& name) override { Ask("DeleteDatabase", {{"Name", name}}); }

  void CheckDatabase(const std::string& name) override {
    const WebAnswer answer = service_.Send(Call("GetDatabase", {{"Name", name}}));
    Is(answer, "EntityNotFound") ? Catalog::CheckDatabase(name) : void(service_.Expect(answer, "find " + name));
  }

  std::string DatabaseLocation(const std::string& name) override {
    const std::string own = TextAt(Member(Ask("GetDatabase", {{"Name", name}}), "Database"), "LocationUri");
    if (!own.empty()) return WithoutFileScheme(own);
    if (service_.settings().contains("warehouse"))
      return JoinPath(WithoutFileScheme(service_.settings().at("warehouse")), name + ".db");
    Reject(
        "the database '{}' has no location in Glue. Give the table a LOCATION, or the connection the option warehouse.",
        name);
  }

  std::vector<std::string> Tables(const std::string& database) override {
    return Names(Pages("GetTables", {{"DatabaseName", database}}, "TableList"));
  }

  std::optional<TableInfo> FindTable(const TableName& name) override {
    const WebAnswer answer = service_.Send(Call("GetTable", {{"DatabaseName", name.database}, {"Name", name.table}}));
    if (Is(answer, "EntityNotFound")) return std::nullopt;
    const Json found = service_.Expect(answer, "find " + name.ToString());
    return FromStored(service_.Understand([&] { return ToTable(name, found.at("Table")); }));
  }

  void CreateTable(const TableInfo& table) override {
    Ask("CreateTable", {{"DatabaseName", table.name.database}, {"TableInput", ToInput(ToStored(table))}});
  }

  void AlterTable(const TableInfo& table) override {
    service_.Expect(Update(ToStored(table), Stored(table.name)), "change " + table.name.ToString());
  }

  /// Glue never deletes a file.
  void DropTable(const TableInfo& table) override {
    Ask("DeleteTable", {{"DatabaseName", table.name.database}, {"Name", table.name.table}});
    if (table.type == kManagedTable) OpenStorage(table.storage.location, options())->DeleteTree("");
  }

  std::vector<PartitionInfo> Partitions(const TableName& table) override {
    std::vector<PartitionInfo> partitions;
    for (const Json& item : Pages("GetPartitions", Of(table), "Partitions"))
      partitions.push_back(service_.Understand(
          [&] { return PartitionInfo{item.at("Values"), ToStorage(Member(item, "StorageDescriptor"))}; }));
    return partitions;
  }

  void AddPartitions(const TableName& table, std::span<const PartitionInfo> partitions) override {
    constexpr size_t kPerCall = 100;
    for (size_t first = 0; first < partitions.size(); first += kPerCall) {
      Json request = Of(table);
      for (const auto& [values, storage] : partitions.subspan(first, std::min(kPerCall, partitions.size() - first)))
        request["PartitionInputList"].push_back({{"Values", values}, {"StorageDescriptor", ToJson(storage)}});
      // The call succeeds even if some of them fail.
      for (const Json answer = Ask("BatchCreatePartition", request); const Json& failure : Member(answer, "Errors")) {
        if (const Json& detail = Member(failure, "ErrorDetail");
            TextAt(detail, "ErrorCode") != "AlreadyExistsException")
          Fail(ErrorKind::kIo, "Glue failed to add a partition to {}: {}", table.ToString(),
               TextAt(detail, "ErrorMessage"));
      }
    }
  }

  void DropPartition(const TableName& table, const hive::PartitionValues& values) override {
    Json request = Of(table);
    request["PartitionValues"] = values;
    Ask("DeletePartition", request);
  }

  void ForgetStatistics(const TableName& table, const hive::PartitionValues& values) override {
    Json request = Of(table);
    request["PartitionValues"] = values;
    const WebAnswer found = service_.Send(Call("GetPartition", request));
    if (Is(found, "EntityNotFound")) return;
    Json input = Only(Member(service_.Expect(found, "find a partition"), "Partition"),
                      {"Values", "StorageDescriptor", "Parameters"});
    Options properties = TextsIn(Member(input, "Parameters"));
    if (!EraseStatistics(properties)) return;
    input["Parameters"] = properties;
    request = Of(table);
    request.update({{"PartitionValueList", values}, {"PartitionInput", input}});
    Ask("UpdatePartition", request);
  }

  bool SwapMetadata(const MetadataSwap& swap) override {
    const Json old = Stored(swap.table);
    TableInfo entry = ToTable(swap.table, old);
    if (entry.properties[kMetadataLocationProperty] != swap.expected) return false;
    if (TextAt(old, "VersionId").empty())
      Fail(ErrorKind::kUnsupported, "Glue gives {} no VersionId, without which a commit could undo another",
           swap.table.ToString());
    CheckInterrupt();
    const Uninterruptible uninterruptible;
    const WebAnswer answer = Update(swap.change(std::move(entry)), old);
    if (answer.is_in_doubt()) Fail(ErrorKind::kCommitUnknown, "Glue did not confirm the commit: {}", answer.problem);
    if (Is(answer, "ConcurrentModification")) return false;
    service_.Expect(answer, "commit to " + swap.table.ToString());
    return true;
  }

 private:
  static bool Is(const WebAnswer& answer, const std::string& problem) {
    return TextAt(answer.body, "__type").ends_with(problem + "Exception");
  }
  static Json Of(const TableName& table) { return {{"DatabaseName", table.database}, {"TableName", table.table}}; }

  static std::vector<std::string> Names(const std::vector<Json>& items) {
    std::vector<std::string> names;
    for (const Json& item : items) names.push_back(TextAt(item, "Name"));
    std::ranges::sort(names);
    return names;
  }

  WebCall Call(const std::string& action, Json body) const {
    if (service_.settings().contains("glue.id")) body["CatalogId"] = service_.settings().at("glue.id");
    return {"POST",
            "/",
            {},
            std::move(body),
            {{"content-type", "application/x-amz-json-1.1"}, {"x-amz-target", "AWSGlue." + action}},
            action.starts_with("Get")};
  }

  Json Ask(const std::string& action, Json body) { return service_.Ask(Call(action, std::move(body)), "do " + action); }

  std::vector<Json> Pages(const std::string& action, Json body, const char* list) {
    return service_.AskPages(Call(action, std::move(body)), "do " + action, list, "NextToken", "NextToken");
  }

  Json Stored(const TableName& name) {
    const Json found = Ask("GetTable", {{"DatabaseName", name.database}, {"Name", name.table}});
    return service_.Understand([&] { return found.at("Table"); });
  }

  /// Glue refuses it if the table has changed since `old`. It keeps only so many versions of a table, so none is added.
  WebAnswer Update(const TableInfo& table, const Json& old) {
    Json request = Only(old, {"VersionId"});
    request.update({{"DatabaseName", table.name.database}, {"TableInput", ToInput(table, old)}, {"SkipArchive", true}});
    return service_.Send(Call("UpdateTable", request));
  }

  WebService service_;
};

}  // namespace

std::shared_ptr<Catalog> OpenGlue(const std::string& region, const Options& options) {
  std::string name = region.empty()
                         ? TextOption(SettingsOf(options), "glue.region").value_or(s3::Settings::From(options).region)
                         : region;
  if (name.ends_with('/')) name.pop_back();
  if (!IsHostName(name) || name.find('.') != std::string::npos)
    Reject("Glue is named by its region, as in glue://eu-west-1");
  return std::make_shared<Glue>(name, options);
}

}  // namespace lakedex::catalog
