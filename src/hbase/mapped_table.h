#pragma once

#include <functional>
#include <string>
#include <vector>

#include "format/hadoop/serde.h"
#include "hbase/client.h"

namespace lakedex::hbase {

inline constexpr const char* kMappingProperty = "hbase.columns.mapping";
inline constexpr const char* kTableProperty = "hbase.table.name";
inline constexpr const char* kRowKeyMapping = ":key";

/// An HBase table as Hive's storage handler shows it: each column is the row key or one cell, in text.
class MappedTable {
 public:
  /// From Hive's properties. It checks them, and does not connect yet.
  explicit MappedTable(const Options& properties);

  const SchemaPtr& schema() const { return serde_.schema(); }
  Client& client() { return client_; }

  void Create() const;
  void Drop() const;

  /// In the types of schema(). A row updates any with its key, whose cell stays where the new value is null.
  void Put(const arrow::Table& rows);
  /// The rows from `start` on, up to and with the first whose key `is_last` says so of.
  TablePtr Read(const std::string& start = "", const std::function<bool(std::string_view)>& is_last = nullptr);

 private:
  struct Target {
    std::string family;  ///< Empty for the row key.
    std::string qualifier;
  };

  void PutBatch(const arrow::RecordBatch& batch);

  hadoop::SerDe serde_;
  std::vector<Target> targets_;
  Client client_;
};

}  // namespace lakedex::hbase
