// A catalog that needs no server: `_catalog/<database>/<table>.json` under the warehouse. See docs/warehouse-format.md.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "catalog/catalog.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex::catalog {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Column, name, type, comment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StorageInfo, columns, location, input_format, output_format, serde, serde_properties,
                                   sorted_by)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableInfo, type, storage, partition_columns, properties)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartitionInfo, values, storage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IndexRecord, name, handler, columns, partition_by, table, properties, is_deferred)

namespace {

constexpr int kFormatVersion = 1;
constexpr std::string_view kExtension = ".json";
constexpr std::string_view kDatabaseMark = "database";

struct Entry {
  TableInfo table;
  std::vector<PartitionInfo> partitions;
  std::vector<IndexRecord> indexes;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Entry, table, partitions, indexes)

class Warehouse final : public Catalog {
 public:
  explicit Warehouse(std::shared_ptr<Storage> root)
      : Catalog("", root->options()),
        root_(std::move(root)),
        entries_(root_->Child("_catalog")),
        prefix_(root_->Locate("") + "/") {
    if (const auto entry = root_->Stat(""); entry && !entry->is_directory)
      Reject("{} is a file, and a warehouse is a folder", root_->Locate(""));
  }

  bool finds_partitions() const override { return true; }

  std::vector<std::string> Databases() override {
    std::vector<std::string> names = entries_->ListNames("");
    std::erase_if(names, [&](const std::string& name) { return !entries_->Exists(JoinPath(name, kDatabaseMark)); });
    names.insert(std::ranges::upper_bound(names, kDefaultDatabase), kDefaultDatabase);
    return names;
  }

  void CreateDatabase(const std::string& name) override { entries_->Put(JoinPath(name, kDatabaseMark), ""); }
  void DropDatabase(const std::string& name) override { entries_->Delete(JoinPath(name, kDatabaseMark)); }

  std::string DatabaseLocation(const std::string& name) override {
    return root_->Locate(name == kDefaultDatabase ? "" : name + ".db");
  }

  std::vector<std::string> Tables(const std::string& database) override {
    std::vector<std::string> names = entries_->ListNames(database);
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(kExtension); });
    for (std::string& name : names) name.resize(name.size() - kExtension.size());
    std::ranges::sort(names);
    return names;
  }

  std::optional<TableInfo> FindTable(const TableName& name) override {
    const bool is_plain = (name.database + name.table).find_first_of(std::string_view("/.\0", 3)) == std::string::npos;
    return is_plain && entries_->Exists(PathOf(name)) ? std::optional(Load(name).table) : std::nullopt;
  }

  void CreateTable(const TableInfo& table) override {
    if (table.type != kExternalTable && Overlap(table.storage.location, entries_->Locate("")))
      Reject("dropping a table at {} would delete the warehouse. Give another LOCATION.", table.storage.location);
    if (!entries_->PutIfAbsent(PathOf(table.name), Serialize({table})))
      Reject("the table {} exists already", table.name.ToString());
  }

  void AlterTable(const TableInfo& table) override {
    Change(table.name, [&](Entry& entry) { entry.table = table; });
  }

  void DropTable(const TableInfo& table) override {
    const std::unique_ptr<StorageLock> lock = entries_->Lock();
    const std::string path = PathOf(table.name);
    entries_->Delete(path);
    entries_->Sync({&path, 1});
    if (table.type == kManagedTable) OpenStorage(table.storage.location, root_->options())->DeleteTree("");
  }

  std::vector<PartitionInfo> Partitions(const TableName& table) override { return Load(table).partitions; }

  void AddPartitions(const TableName& table, std::span<const PartitionInfo> partitions) override {
    Change(table, [&](Entry& entry) { std::ranges::copy(partitions, std::back_inserter(entry.partitions)); });
  }

  void DropPartition(const TableName& table, const hive::PartitionValues& values) override {
    Change(table, [&](Entry& entry) {
      std::erase_if(entry.partitions, [&](const PartitionInfo& partition) { return partition.values == values; });
    });
  }

  std::vector<IndexRecord> Indexes(const TableName& table) override { return Load(table).indexes; }

  void AddIndex(const TableName& table, const IndexRecord& index,
                const std::optional<TableInfo>& index_table) override {
    if (index_table) CreateTable(*index_table);
    Change(table, [&](Entry& entry) { entry.indexes.push_back(index); });
  }

  void AlterIndex(const TableName& table, const IndexRecord& index) override {
    Change(table, [&](Entry& entry) {
      std::ranges::replace_if(entry.indexes, [&](const IndexRecord& old) { return old.name == index.name; }, index);
    });
  }

  void DropIndex(const TableName& table, const IndexRecord& index) override {
    if (const auto index_table = index.table.empty() ? std::nullopt : FindTable({table.database, index.table}))
      DropTable(*index_table);
    Change(table, [&](Entry& entry) {
      std::erase_if(entry.indexes, [&](const IndexRecord& old) { return old.name == index.name; });
    });
  }

 private:
  static std::string PathOf(const TableName& name) { return JoinPath(name.database, name.table).append(kExtension); }

  /// Each with what it starts with if it is inside the warehouse.
  std::vector<std::pair<std::string*, std::string>> LocationsIn(Entry& entry) const {
    std::vector<std::pair<std::string*, std::string>> locations = {{&entry.table.storage.location, prefix_}};
    for (PartitionInfo& partition : entry.partitions) locations.emplace_back(&partition.storage.location, prefix_);
    Options& serde = entry.table.storage.serde_properties;
    if (serde.contains("path")) locations.emplace_back(&serde["path"], WithFileScheme(prefix_));
    return locations;
  }

  /// Locations inside the warehouse start with "./", so that it can be moved.
  std::string Serialize(Entry entry) const {
    for (const auto& [location, prefix] : LocationsIn(entry)) {
      if (location->starts_with(prefix)) location->replace(0, prefix.size(), "./");
    }
    nlohmann::json json = entry;
    json["format_version"] = kFormatVersion;
    return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

  Entry Load(const TableName& name) const {
    Entry entry = Reading(entries_->Locate(PathOf(name)), [&] {
      const nlohmann::json json = ParseJson(entries_->Read(PathOf(name)));
      if (json.at("format_version") != kFormatVersion) Fail(ErrorKind::kUnsupported, "a newer lakedex wrote it");
      return json.get<Entry>();
    });
    entry.table.name = name;
    for (const auto& [location, prefix] : LocationsIn(entry)) {
      if (location->starts_with("./")) location->replace(0, 2, prefix);
    }
    return entry;
  }

  void Change(const TableName& name, const std::function<void(Entry&)>& change) {
    const std::unique_ptr<StorageLock> lock = entries_->Lock();
    Entry entry = Load(name);
    change(entry);
    entries_->Put(PathOf(name), Serialize(std::move(entry)));
  }

  std::shared_ptr<Storage> root_;
  std::shared_ptr<Storage> entries_;
  std::string prefix_;
};

}  // namespace

std::shared_ptr<Catalog> OpenWarehouse(const std::string& folder, const Options& options) {
  return std::make_shared<Warehouse>(OpenStorage(folder, options));
}

}  // namespace lakedex::catalog
