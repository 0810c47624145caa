// A Hive metastore. The numbers are those of the fields in its structs.

#include <algorithm>
#include <ctime>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/option_values.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/iceberg_entries.h"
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
namespace partition { constexpr int16_t kValues = 1, kStorage = 6, kProperties = 7; }
namespace lock { constexpr int16_t kId = 1, kState = 2; }
namespace index { constexpr int16_t kName = 1, kHandler = 2, kTable = 7, kStorage = 8, kProperties = 9, kDeferred = 10; }
// clang-format on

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

TableInfo ToTable(const TableName& name, const Value& value) {
  return {name, value[table::kType].text, ToStorage(value[table::kStorage]), ToColumns(value[table::kPartitionColumns]),
          value[table::kProperties].AsMap()};
}

/// It keeps the fields that we know nothing of.
Value Changed(Value value, const TableInfo& info) {
  const Value changed = ToValue(info.storage);
  for (const int16_t field : {storage::kColumns, storage::kLocation, storage::kInput, storage::kSerDe}) {
    if (changed.Has(field)) value.fields[table::kStorage].fields[field] = changed[field];
  }
  value.fields[table::kProperties] = Value::Map(info.properties);
  return value;
}

Value ToValue(const TableInfo& info) {
  Value value =
      Value::Struct({Text(info.name.table), Text(info.name.database), Text(HadoopUserName()), Now(), I32(0), I32(0),
                     ToValue(info.storage), ToValue(info.partition_columns), Value::Map(info.properties)});
  value.fields[table::kType] = Text(info.type);
  return value;
}

class Metastore final : public Catalog {
 public:
  Metastore(const std::string& uris, std::vector<Address> servers, const Options& given)
      : Catalog(uris, given), client_(std::move(servers)) {
    Databases();
  }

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
    const Value value = Stored(name);
    return value.fields.empty() ? std::nullopt : std::optional(FromStored(ToTable(name, value)));
  }

  void CreateTable(const TableInfo& table) override { Call("create_table", {ToValue(ToStored(table))}); }

  void AlterTable(const TableInfo& info) override {
    Call("alter_table_with_cascade",
         {Text(info.name.database), Text(info.name.table), Changed(Stored(info.name), info), Bool(true)});
  }

  bool SwapMetadata(const MetadataSwap& swap) override {
    const TableLock lock(*this, swap);
    const Value old = Stored(swap.table);
    TableInfo entry = ToTable(swap.table, old);
    if (entry.properties[kMetadataLocationProperty] != swap.expected) return false;
    const Value changed = Changed(old, swap.change(std::move(entry)));
    // Hive 4 checks these two in the same transaction, and so needs no lock.
    const Value context = Value::Struct({Value::Map({{"DO_NOT_UPDATE_STATS", "true"},
                                                     {"expected_parameter_key", kMetadataLocationProperty},
                                                     {"expected_parameter_value", swap.expected}})});
    CheckInterrupt();
    const Uninterruptible uninterruptible;
    try {
      Call("alter_table_with_environment_context",
           {Text(swap.table.database), Text(swap.table.table), changed, context});
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalidArgument) Fail(ErrorKind::kCommitUnknown, "{}", error.what());
      if (GetTable(swap.table).properties[kMetadataLocationProperty] == swap.expected) throw;
      return false;
    }
  }

  void DropTable(const TableInfo& table) override {
    Call("drop_table", {Text(table.name.database), Text(table.name.table),
                        Bool(table.type == kManagedTable || table.properties.contains("TRANSLATED_TO_EXTERNAL"))});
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

  void ForgetStatistics(const TableName& table, const hive::PartitionValues& values) override {
    Value stored =
        Call("get_partition", {Text(table.database), Text(table.table), Value::Texts(values)}, kNoSuchObject);
    Options properties = stored[partition::kProperties].AsMap();
    if (!EraseStatistics(properties)) return;
    stored.fields[partition::kProperties] = Value::Map(properties);
    Call("alter_partition", {Text(table.database), Text(table.table), stored});
  }

  // Hive 2 has calls for an index that has a table. Any other is a property of its base table.

  std::vector<IndexRecord> Indexes(const TableName& table) override {
    std::vector<IndexRecord> indexes = Catalog::Indexes(table);
    const auto result = client_.Call("get_indexes", {Text(table.database), Text(table.table), NoLimit()});
    for (const Value& item : result ? ValueOf("get_indexes", *result, 0).items : std::vector<Value>()) {
      indexes.push_back({.name = item[index::kName].text,
                         .handler = item[index::kHandler].text,
                         .columns = ToStorage(item[index::kStorage]).columns,
                         .table = item[index::kTable].text,
                         .properties = item[index::kProperties].AsMap(),
                         .is_deferred = item[index::kDeferred].number != 0});
    }
    return indexes;
  }

  void AddIndex(const TableName& table, const IndexRecord& index,
                const std::optional<TableInfo>& index_table) override {
    if (!index_table || !HasIndexCalls(table)) return Catalog::AddIndex(table, index, index_table);
    StorageInfo storage = index_table->storage;
    storage.columns = index.columns;
    Call("add_index",
         {Value::Struct({Text(index.name), Text(index.handler), Text(table.database), Text(table.table), Now(), Now(),
                         Text(index.table), ToValue(storage), Value::Map(index.properties), Bool(index.is_deferred)}),
          ToValue(*index_table)});
  }

  void AlterIndex(const TableName& table, const IndexRecord& record) override {
    if (IsProperty(table, record)) return Catalog::AlterIndex(table, record);
    std::vector<Value> arguments = {Text(table.database), Text(table.table), Text(record.name)};
    arguments.push_back(Call("get_index_by_name", arguments));
    arguments.back().fields[index::kProperties] = Value::Map(record.properties);
    Call("alter_index", arguments);
  }

  void DropIndex(const TableName& table, const IndexRecord& index) override {
    if (IsProperty(table, index)) return Catalog::DropIndex(table, index);
    Call("drop_index_by_name", {Text(table.database), Text(table.table), Text(index.name), Bool(true)});
  }

 private:
  static constexpr int16_t kNoSuchObject = 2;

  /// The lock that Iceberg's engines take around a commit.
  class TableLock {
   public:
    TableLock(Metastore& metastore, const MetadataSwap& swap) : metastore_(metastore) {
      if (!swap.takes_lock) return;
      try {
        Acquire(swap.table);
      } catch (const Error& error) {
        Release();
        if (id_ || error.kind() != ErrorKind::kIo) throw;
        if (!metastore.SwapsWithoutLocks(swap.table))
          Fail(ErrorKind::kIo, "cannot lock {} for a commit: {}. Check that the metastore has its tables for locks.",
               swap.table.ToString(), error.what());
      }
    }
    TableLock(const TableLock&) = delete;
    TableLock& operator=(const TableLock&) = delete;
    ~TableLock() { Release(); }

   private:
    void Acquire(const TableName& table) {
      using namespace std::chrono_literals;
      constexpr int64_t kExclusive = 3;
      constexpr int64_t kTableLevel = 2;
      constexpr int64_t kAcquired = 1;
      constexpr int64_t kWaiting = 2;
      Value request;
      request.fields = {{1, Value::List(Value::kStruct, {Value::Struct({I32(kExclusive), I32(kTableLevel),
                                                                        Text(table.database), Text(table.table)})})},
                        {3, Text(HadoopUserName())},
                        {4, Text("lakedex")}};
      Value answer = metastore_.Call("lock", {request});
      id_ = answer[lock::kId];
      const auto deadline = std::chrono::steady_clock::now() + 3min;
      for (Backoff backoff(10ms, 500ms);
           answer[lock::kState].number == kWaiting && std::chrono::steady_clock::now() < deadline;) {
        backoff.Wait();
        answer = metastore_.Call("check_lock", {Value::Struct({*id_})});
      }
      if (answer[lock::kState].number != kAcquired)
        Fail(ErrorKind::kConflict, "another writer holds the metastore's lock on {}. Try again later.",
             table.ToString());
    }

    void Release() {
      try {
        const Uninterruptible uninterruptible;
        if (id_) metastore_.Call("unlock", {Value::Struct({*id_})});
      } catch (...) {  // NOLINT(bugprone-empty-catch): the metastore lets a lock lapse.
      }
    }

    Metastore& metastore_;
    std::optional<Value> id_;
  };

  /// It has no fields if there is no such table. Hive 4 has only the first call, and Hive before 2.3 only the second.
  Value Stored(const TableName& name) {
    const std::vector<Value> parts = {Text(name.database), Text(name.table)};
    const std::optional<Value> result = client_.Call("get_table_req", {Value::Struct(parts)});
    return result ? Value(ValueOf("get_table_req", *result, kNoSuchObject)[1])
                  : Call("get_table", parts, kNoSuchObject);
  }

  /// Whether it is Hive 4's, and has no tables for locks, so that no rival can rely on one either.
  bool SwapsWithoutLocks(const TableName& table) {
    if (client_.Call("get_table", {Text(table.database), Text(table.table)})) return false;
    try {
      client_.Call("show_locks", {Value()});
      return false;
    } catch (const Setback&) {
      throw;
    } catch (const Error&) {
      return true;
    }
  }

  bool HasIndexCalls(const TableName& table) {
    return client_.Call("get_indexes", {Text(table.database), Text(table.table), NoLimit()}).has_value();
  }

  bool IsProperty(const TableName& table, const IndexRecord& index) {
    return std::ranges::count(Catalog::Indexes(table), index.name, &IndexRecord::name) > 0;
  }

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
      Fail(ErrorKind::kUnsupported,
           "the metastore has no call {}. Those of Hive 2.3, 3.1 and 4.0 have all that lakedex uses.", method);
    return ValueOf(method, *result, harmless_exception);
  }

  ThriftClient client_;
};

}  // namespace

std::shared_ptr<Catalog> OpenMetastore(const std::string& uris, const Options& options) {
  constexpr std::string_view kScheme = "thrift://";
  constexpr int64_t kDefaultPort = 9083;
  std::vector<Address> servers;
  for (const std::string& uri : SplitList(uris)) {
    if (!uri.starts_with(kScheme)) Reject("'{}' is not the URI of a metastore, which is thrift://host:port", uri);
    const std::string address = uri.substr(kScheme.size());
    servers.push_back(Address::Parse(address.substr(0, address.find('/')), kDefaultPort));
  }
  if (servers.empty()) Reject("the URI of the metastore is empty");
  return std::make_shared<Metastore>(uris, std::move(servers), options);
}

}  // namespace lakedex::catalog
