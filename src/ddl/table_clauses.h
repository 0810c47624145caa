#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ddl/statement.h"

/// The clauses that several statements share.
namespace lakedex::ddl {

inline constexpr const char* kDefaultFormatSetting = "hive.default.fileformat";

/// ROW FORMAT, STORED AS, STORED BY, LOCATION and TBLPROPERTIES.
struct StorageClauses {
  /// Takes one that has not been given yet, if it is next.
  bool Accept(Parser& in);
  bool describes_files() const { return row_format || format; }

  /// Fills in the storage and properties of a table that has its name and columns, and checks them.
  void Apply(const Statement& statement, catalog::TableInfo& table) const;
  /// Absolute; by default in the database's folder.
  std::string Location(const Statement& statement, const catalog::TableName& name) const;

  std::optional<std::string> row_format;  ///< A SerDe's class; empty for DELIMITED.
  Options serde_properties;
  std::optional<std::string> format;  ///< The name of a hadoop::StorageFormat.
  std::optional<std::string> location;
  std::optional<Options> properties;
};

/// Such as decimal(10,2), by its name in the metastore.
std::string TakeType(Parser& in);

/// (name type [COMMENT '...'], ...). With `types_optional`, a column may be a bare name.
std::vector<catalog::Column> TakeColumns(Parser& in, bool types_optional = false);

/// The columns of PARTITION (a = 'x', b), if that is next; one that has no value takes it from each row.
using PartitionClause = std::vector<std::pair<std::string, std::optional<std::string>>>;
PartitionClause TakePartition(Parser& in);

/// The value of each of `columns` that the clause gives, as a folder would spell it. Throws for any other column.
std::map<std::string, std::string> GivenValues(const PartitionClause& clause, std::span<const catalog::Column> columns);
/// The same, in order, where it must give them all.
hive::PartitionValues AllValues(const PartitionClause& clause, std::span<const catalog::Column> columns);

}  // namespace lakedex::ddl
