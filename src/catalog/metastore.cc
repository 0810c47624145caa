// A Hive metastore. The numbers are those of the fields in its structs.

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/thrift_client.h"
#include "storage/locations.h"

namespace lakedex::catalog {
namespace {

using Value = ThriftValue;

// clang-format off
namespace column { constexpr int16_t kName = 1, kType = 2, kComment = 3; }
namespace serde { constexpr int16_t kLibrary = 2, kProperties = 3; }
namespace sort_key { constexpr int16_t kColumn = 1; }
namespace storage { constexpr int16_t kColumns = 1, kLocation = 2, kInput = 3, kOutput = 4, kSerDe = 7, kSortKeys = 9; }
namespace database { constexpr int16_t kLocation = 3; }
namespace table { constexpr int16_t kStorage = 7, kPartitionColumns = 8, kProperties = 9, kType = 12; }
namespace partition { constexpr int16_t kValues = 1, kStorage = 6; }
namespace index { constexpr int16_t kName = 1, kHandler = 2, kTable = 7, kStorage = 8, kProperties = 9, kDeferred = 10; }
// clang-format on

/// The metastore records no index that lacks a table, so such a one is a property of its base table.
constexpr std::string_view kIndexProperty = "lakedex_index.";

Value Text(const std::string& text) { return Value::Text(text); }
Value I32(int64_t number) { return Value::Number(Value::kI32, number); }
Value Bool(bool value) { return Value::Number(Value::kBool, value ? 1 : 0); }
Value Now() { return I32(std::time(nullptr)); }
Value NoLimit() { return Value::Number(Value::kI16, -1); }

Value ToValue(const std::vector<Column>& columns) {
  Value list = Value::List(Value::kStruct);
  for (const auto& [name, type, comment] : columns) {
    list.items.push_back(Value::Struct({Text(name), Text(type)}));
    if (!comment.empty()) list.items.back().fields[column::kComment] = Text(comment);
  }
  return list;
}

std::vector<Column> ToColumns(const Value& list) {
  std::vector<Column> columns;
  for (const Value& item : list.items)
    columns.push_back({item[column::kName].text, item[column::kType].text, item[column::kComment].text});
  return columns;
}

Value ToValue(const StorageInfo& info) {
  Value sort_keys = Value::List(Value::kStruct);
  for (const std::string& name : info.sorted_by) sort_keys.items.push_back(Value::Struct({Text(name), I32(1)}));
  Value value = Value::Struct({ToValue(info.columns), Text(WithFileScheme(info.location)), Text(info.input_format),
                               Text(info.output_format), Bool(false), I32(-1),
                               Value::Struct({Text(""), Text(info.serde), Value::Map(info.serde_properties)}),
                               Value::Texts({}), sort_keys, Value::Map({})});
  for (const int16_t field : {storage::kLocation, storage::kInput, storage::kOutput}) {
    if (value[field].text.empty()) value.fields.erase(field);
  }
  return value;
}

StorageInfo ToStorage(const Value& value) {
  StorageInfo info = {ToColumns(value[storage::kColumns]),
                      WithoutFileScheme(value[storage::kLocation].text),
                      value[storage::kInput].text,
                      value[storage::kOutput].text,
                      value[storage::kSerDe][serde::kLibrary].text,
                      value[storage::kSerDe][serde::kProperties].AsMap()};
  for (const Value& key : value[storage::kSortKeys].items) info.sorted_by.push_back(key[sort_key::kColumn].text);
  return info;
}

Value ToValue(const TableInfo& info) {
  Value value =
      Value::Struct({Text(info.name.table), Text(info.name.database), Text(HadoopUserName()), Now(), I32(0), I32(0),
                     ToValue(info.storage), ToValue(info.partition_columns), Value::Map(info.properties)});
  value.fields[table::kType] = Text(info.type);
  return value;
}

std::string ToJson(const IndexRecord& index) {
  return nlohmann::json{{"format_version", 1},
                        {"handler", index.handler},
                        {"columns", NamesOf(index.columns)},
                        {"partition_by", index.partition_by},
                        {"properties", index.properties}}
      .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

IndexRecord FromJson(const std::string& name, const std::string& text) {
  const nlohmann::json json = ParseJson(text);
  if (json.at("format_version") != 1) Fail(ErrorKind::kUnsupported, "a newer lakedex recorded the index '{}'", name);
  IndexRecord index = {.name = name, .handler = json.at("handler")};
  json.at("partition_by").get_to(index.partition_by);
  json.at("properties").get_to(index.properties);
  for (const std::string column : json.at("columns")) index.columns.push_back({column});
  return index;
}

class Metastore final : public Catalog {
 public:
  explicit Metastore(std::vector<Address> servers) : client_(std::move(servers)) { Databases(); }

  bool finds_partitions() const override { return false; }

  std::vector<std::string> Databases() override { return Sorted(Call("get_all_databases", {})); }
  void CreateDatabase(const std::string& name) override { Call("create_database", {Value::Struct({Text(name)})}); }
  void DropDatabase(const std::string& name) override { Call("drop_database", {Text(name), Bool(false), Bool(false)}); }

  std::string DatabaseLocation(const std::string& name) override {
    return WithoutFileScheme(Call("get_database", {Text(name)})[database::kLocation].text);
  }

  std::vector<std::string> Tables(const std::string& database) override {
    return Sorted(Call("get_all_tables", {Text(database)}));
  }

  std::optional<TableInfo> FindTable(const TableName& name) override {
    constexpr int16_t kNoSuchObject = 2;
    const Value value = Call("get_table", {Text(name.database), Text(name.table)}, kNoSuchObject);
    if (value.fields.empty()) return std::nullopt;
    return TableInfo{name, value[table::kType].text, ToStorage(value[table::kStorage]),
                     ToColumns(value[table::kPartitionColumns]), value[table::kProperties].AsMap()};
  }

  void CreateTable(const TableInfo& table) override { Call("create_table", {ToValue(table)}); }

  void AlterTable(const TableInfo& info) override {
    const Value database = Text(info.name.database);
    Value value = Call("get_table", {database, Text(info.name.table)});
    const Value changed = ToValue(info.storage);
    for (const int16_t field : {storage::kColumns, storage::kLocation, storage::kInput, storage::kSerDe}) {
      if (changed.Has(field)) value.fields[table::kStorage].fields[field] = changed[field];
    }
    value.fields[table::kProperties] = Value::Map(info.properties);
    Call("alter_table_with_cascade", {database, Text(info.name.table), value, Bool(true)});
  }

  void DropTable(const TableInfo& table) override {
    Call("drop_table", {Text(table.name.database), Text(table.name.table), Bool(table.type == kManagedTable)});
  }

  std::vector<PartitionInfo> Partitions(const TableName& table) override {
    const Value list = Call("get_partitions", {Text(table.database), Text(table.table), NoLimit()});
    std::vector<PartitionInfo> partitions;
    for (const Value& item : list.items)
      partitions.push_back({item[partition::kValues].AsTexts(), ToStorage(item[partition::kStorage])});
    return partitions;
  }

  void AddPartitions(const TableName& table, std::span<const PartitionInfo> partitions) override {
    constexpr size_t kPerCall = 1000;
    for (size_t first = 0; first < partitions.size(); first += kPerCall) {
      Value list = Value::List(Value::kStruct);
      for (const auto& [values, storage] : partitions.subspan(first, std::min(kPerCall, partitions.size() - first))) {
        list.items.push_back(Value::Struct({Value::Texts(values), Text(table.database), Text(table.table), Now(),
                                            I32(0), ToValue(storage), Value::Map({})}));
      }
      // Unlike add_partitions, this passes over those that another writer has added meanwhile.
      Call("add_partitions_req",
           {Value::Struct({Text(table.database), Text(table.table), list, Bool(true), Bool(false)})});
    }
  }

  void DropPartition(const TableName& table, const hive::PartitionValues& values) override {
    Call("drop_partition", {Text(table.database), Text(table.table), Value::Texts(values), Bool(false)});
  }

  std::vector<IndexRecord> Indexes(const TableName& table) override {
    std::vector<IndexRecord> indexes;
    // Hive 3 has no such call.
    const auto result = client_.Call("get_indexes", {Text(table.database), Text(table.table), NoLimit()});
    for (const Value& item : result ? ValueOf("get_indexes", *result, 0).items : std::vector<Value>()) {
      indexes.push_back({.name = item[index::kName].text,
                         .handler = item[index::kHandler].text,
                         .columns = ToStorage(item[index::kStorage]).columns,
                         .table = item[index::kTable].text,
                         .properties = item[index::kProperties].AsMap(),
                         .is_deferred = item[index::kDeferred].number != 0});
    }
    for (const auto& [name, text] : GetTable(table).properties) {
      if (name.starts_with(kIndexProperty)) indexes.push_back(FromJson(name.substr(kIndexProperty.size()), text));
    }
    return indexes;
  }

  void AddIndex(const TableName& table, const IndexRecord& index,
                const std::optional<TableInfo>& index_table) override {
    if (!index_table) return SetIndexProperty(table, index.name, ToJson(index));
    StorageInfo storage = index_table->storage;
    storage.columns = index.columns;
    Call("add_index",
         {Value::Struct({Text(index.name), Text(index.handler), Text(table.database), Text(table.table), Now(), Now(),
                         Text(index.table), ToValue(storage), Value::Map(index.properties), Bool(index.is_deferred)}),
          ToValue(*index_table)});
  }

  void AlterIndex(const TableName& table, const IndexRecord& record) override {
    if (record.table.empty()) return SetIndexProperty(table, record.name, ToJson(record));
    std::vector<Value> arguments = {Text(table.database), Text(table.table), Text(record.name)};
    arguments.push_back(Call("get_index_by_name", arguments));
    arguments.back().fields[index::kProperties] = Value::Map(record.properties);
    Call("alter_index", arguments);
  }

  void DropIndex(const TableName& table, const IndexRecord& index) override {
    if (index.table.empty()) return SetIndexProperty(table, index.name, std::nullopt);
    Call("drop_index_by_name", {Text(table.database), Text(table.table), Text(index.name), Bool(true)});
  }

 private:
  static std::vector<std::string> Sorted(const Value& list) {
    std::vector<std::string> names = list.AsTexts();
    std::ranges::sort(names);
    return names;
  }

  static Value ValueOf(std::string_view method, const Value& result, int16_t harmless_exception) {
    for (const auto& [id, exception] : result.fields) {
      if (id != 0 && id != harmless_exception) Reject("the metastore refused {}: {}", method, exception[1].text);
    }
    return result[0];
  }

  Value Call(std::string_view method, const std::vector<Value>& arguments, int16_t harmless_exception = 0) {
    const std::optional<Value> result = client_.Call(method, arguments);
    if (!result)
      Fail(ErrorKind::kUnsupported, "the metastore has no call {}. Hive 2.3's has all that lakedex uses.", method);
    return ValueOf(method, *result, harmless_exception);
  }

  void SetIndexProperty(const TableName& name, const std::string& index, const std::optional<std::string>& text) {
    TableInfo table = GetTable(name);
    const std::string property = std::string(kIndexProperty) + index;
    table.properties.erase(property);
    if (text) table.properties[property] = *text;
    AlterTable(table);
  }

  ThriftClient client_;
};

}  // namespace

std::unique_ptr<Catalog> OpenMetastore(const std::string& uris) {
  constexpr std::string_view kScheme = "thrift://";
  constexpr int64_t kDefaultPort = 9083;
  std::vector<Address> servers;
  for (const std::string& uri : SplitList(uris)) {
    if (!uri.starts_with(kScheme)) Reject("'{}' is not the URI of a metastore, which is thrift://host:port", uri);
    const std::string address = uri.substr(kScheme.size());
    servers.push_back(Address::Parse(address.substr(0, address.find('/')), kDefaultPort));
  }
  if (servers.empty()) Reject("the URI of the metastore is empty");
  return std::make_unique<Metastore>(std::move(servers));
}

}  // namespace lakedex::catalog
