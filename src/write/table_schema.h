#pragma once

#include <string>

#include "base/columns.h"
#include "source/hudi/snapshot.h"

namespace lakedex {

/// A table's columns, without the meta columns.
struct TableSchema {
  /// The table's own; both members are empty if it has never had one.
  static TableSchema Of(const hudi::Snapshot& table) { return {table.schema(), table.avro_schema()}; }
  /// The nearest that Hudi can hold to `input` without loss. Throws, naming the column, if there is none.
  static TableSchema ForNewTable(const arrow::Schema& input, const std::string& table_name);

  SchemaPtr arrow;
  std::string avro;
};

}  // namespace lakedex
