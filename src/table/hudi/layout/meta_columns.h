#pragma once

#include <arrow/type.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/columns.h"

namespace lakedex::hudi {

/// The string columns that come first in every stored row, by position.
enum MetaColumn : uint8_t {
  kCommitTimeColumn,
  kSequenceColumn,
  kKeyColumn,
  kPartitionColumn,
  kFileNameColumn,
  kMetaColumnCount
};

inline constexpr std::array<const char*, kMetaColumnCount> kMetaColumns = {
    "_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", "_hoodie_file_name"};

/// Flink's tables of changes have this column after those five, and not in the schema of their commits.
inline constexpr const char* kOperationColumn = "_hoodie_operation";

inline bool IsMetaColumn(std::string_view name) { return std::ranges::find(kMetaColumns, name) != kMetaColumns.end(); }

inline SchemaPtr WithoutMetaColumns(const arrow::Schema& schema) {
  arrow::FieldVector fields = schema.fields();
  std::erase_if(fields, [](const FieldPtr& field) { return IsMetaColumn(field->name()); });
  return arrow::schema(std::move(fields));
}

inline SchemaPtr WithMetaColumns(const arrow::Schema& schema) {
  arrow::FieldVector fields;
  for (const char* name : kMetaColumns) fields.push_back(arrow::field(name, arrow::utf8()));
  fields.insert(fields.end(), schema.fields().begin(), schema.fields().end());
  return arrow::schema(std::move(fields));
}

}  // namespace lakedex::hudi
