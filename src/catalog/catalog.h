#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakedex/options.h"
#include "source/hive_partitions.h"
#include "table/iceberg/metadata/metadata_store.h"

/// Names for tables, kept as a Hive metastore keeps them. Names are in lower case; a local path has no scheme.
namespace lakedex::catalog {

inline constexpr const char* kDefaultDatabase = "default";
inline constexpr const char* kProviderProperty = "spark.sql.sources.provider";
inline constexpr const char* kManagedTable = "MANAGED_TABLE";
inline constexpr const char* kExternalTable = "EXTERNAL_TABLE";
inline constexpr const char* kIndexTable = "INDEX_TABLE";

struct TableName {
  /// "table", or "database.table". A database may have dots of its own.
  static TableName Parse(const std::string& name, const std::string& default_database);

  std::string database;
  std::string table;

  std::string ToString() const { return database + "." + table; }
};

struct Column {
  std::string name;
  std::string type;
  std::string comment;
  bool operator==(const Column&) const = default;
};

struct StorageInfo {
  std::vector<Column> columns;
  std::string location;
  std::string input_format;
  std::string output_format;
  std::string serde;
  Options serde_properties;
  std::vector<std::string> sorted_by;
  bool operator==(const StorageInfo&) const = default;
};

struct TableInfo {
  TableName name;
  std::string type = kManagedTable;
  StorageInfo storage;
  std::vector<Column> partition_columns;
  Options properties;
  Options access;  ///< The storage options that the catalog hands out for it. They are secrets.
};

struct PartitionInfo {
  hive::PartitionValues values;
  StorageInfo storage;
};

struct IndexRecord {
  std::string name;
  std::string handler;
  std::vector<Column> columns;
  std::vector<std::string> partition_by;  ///< If it has no table to say so.
  std::string table;                      ///< In the same database; empty if it has none.
  Options properties;
  bool is_deferred = false;
};

/// One commit to an Iceberg table, in a catalog that only points at its metadata.
struct MetadataSwap {
  TableName table;
  std::string expected;  ///< The metadata file that the entry must still name.
  std::function<TableInfo(TableInfo)> change;
  bool takes_lock = true;
};

/// The defaults suit a catalog that has no partitions, and keeps indexes among a table's properties.
class Catalog : public std::enable_shared_from_this<Catalog> {
 public:
  Catalog(std::string uri, Options options) : uri_(std::move(uri)), options_(std::move(options)) {}
  virtual ~Catalog() = default;

  /// Empty for a warehouse, whose Iceberg tables commit by themselves.
  const std::string& uri() const { return uri_; }
  const Options& options() const { return options_; }
  /// Whether a folder that is named as a partition is one, without being added.
  virtual bool finds_partitions() const { return false; }
  virtual bool has_nested_databases() const { return false; }

  virtual std::vector<std::string> Databases() = 0;
  /// Throws, suggesting names, if there is none.
  virtual void CheckDatabase(const std::string& name);
  virtual void CreateDatabase(const std::string& name) = 0;
  /// It must be empty.
  virtual void DropDatabase(const std::string& name) = 0;
  /// Where its tables go unless they say.
  virtual std::string DatabaseLocation(const std::string& name) = 0;

  virtual std::vector<std::string> Tables(const std::string& database) = 0;
  virtual std::optional<TableInfo> FindTable(const TableName& name) = 0;
  /// Throws, suggesting names, if there is none.
  TableInfo GetTable(const TableName& name);
  virtual void CreateTable(const TableInfo& table) = 0;
  virtual void AlterTable(const TableInfo& table) = 0;
  virtual void ChangeProperties(const TableInfo& table, const Options& set, const std::vector<std::string>& removed);
  /// With its files, if it is managed.
  virtual void DropTable(const TableInfo& table) = 0;

  virtual std::vector<PartitionInfo> Partitions(const TableName& /*table*/) { return {}; }
  virtual void AddPartitions(const TableName& /*table*/, std::span<const PartitionInfo> /*partitions*/) {}
  /// It leaves the files.
  virtual void DropPartition(const TableName& /*table*/, const hive::PartitionValues& /*values*/) {}
  /// Those of a partition whose files are about to change, if the catalog has it.
  virtual void ForgetStatistics(const TableName& /*table*/, const hive::PartitionValues& /*values*/) {}

  virtual std::vector<IndexRecord> Indexes(const TableName& table);
  virtual void AddIndex(const TableName& table, const IndexRecord& index, const std::optional<TableInfo>& index_table);
  /// Replaces its properties.
  virtual void AlterIndex(const TableName& table, const IndexRecord& index);
  /// With its table, and that one's files.
  virtual void DropIndex(const TableName& table, const IndexRecord& index);

  /// Whether it chooses the location of a new Iceberg table whose metadata has none.
  virtual bool places_iceberg_tables() const { return false; }
  virtual void CreateIcebergTable(const TableName& name, const Json& metadata);
  virtual void RegisterIcebergTable(const TableName& name, const iceberg::StoredMetadata& metadata);
  /// `options` reach the table's storage.
  virtual std::shared_ptr<iceberg::MetadataStore> IcebergStore(const TableName& name, const Options& options);
  /// False, with nothing changed, if a rival came first. Throws kCommitUnknown if it cannot tell.
  virtual bool SwapMetadata(const MetadataSwap& swap);

 protected:
  /// An index table as an external one with a mark, and back.
  static TableInfo ToStored(TableInfo table);
  static TableInfo FromStored(TableInfo table);

 private:
  std::string uri_;
  Options options_;
};

/// By the scheme of `location`; with none of a catalog, it is the folder of a warehouse.
std::shared_ptr<Catalog> OpenCatalog(const std::string& location, const Options& options);
/// The same, but a catalog that this process has opened with the same settings serves again, with its token.
std::shared_ptr<Catalog> ReopenCatalog(const std::string& location, const Options& options);

std::shared_ptr<Catalog> OpenWarehouse(const std::string& folder, const Options& options);
std::shared_ptr<Catalog> OpenMetastore(const std::string& uris, const Options& options);
std::shared_ptr<Catalog> OpenRestCatalog(const std::string& url, const Options& options);
/// With no region, that of the options or of the environment.
std::shared_ptr<Catalog> OpenGlue(const std::string& region, const Options& options);
std::shared_ptr<Catalog> OpenUnity(const std::string& url, const Options& options);

/// Takes out the row counts by which Hive and Spark answer queries. False if there were none.
bool EraseStatistics(Options& properties);

/// Gives the columns that have no comment the one that they have in `old`.
void KeepComments(const TableInfo& old, TableInfo& table);

/// Throws unless it has only letters, digits and _, as Hive demands. `what` is "table", say.
void CheckName(std::string_view what, const std::string& name);

/// Whether one of the two absolute locations is the other, or inside it.
bool Overlap(const std::string& left, const std::string& right);

std::vector<std::string> NamesOf(std::span<const Column> columns);
std::vector<std::string> TypesOf(std::span<const Column> columns);

}  // namespace lakedex::catalog
