#pragma once

#include <memory>

#include "table/iceberg/metadata/table_metadata.h"
#include "table/iceberg/write/partitioning.h"
#include "write/core/writable_snapshot.h"
#include "write/files/file_format.h"

namespace lakedex::iceberg {

/// FileFormat::Describe() gives a part of a manifest's record of the file, and DescribePartition() a list of datums,
/// both in CBOR.
std::unique_ptr<const FileFormat> MakeDataFormat(const TableMetadata& table, const TableSchema& schema,
                                                 Partitioning partitioning);

struct LineageColumn {
  const char* ours;
  const char* stored;
  int32_t id;
};

/// None before format version 3.
std::vector<LineageColumn> LineageColumns(const TableMetadata& table);

}  // namespace lakedex::iceberg
