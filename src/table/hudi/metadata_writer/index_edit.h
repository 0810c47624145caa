#pragma once

#include <arrow/builder.h>

#include <span>
#include <string>

#include "index/sorting/row_sorter.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata_writer/record_files.h"

namespace lakedex::hudi::metadata {

/// The records that one of Spark's indexes gains and loses, however many. A key that does both stays.
class IndexEdit {
 public:
  /// `shards` are the index's file groups, in order. One without a slice is new, and gets a file even for no records.
  IndexEdit(const IndexDefinition& index, std::vector<Target> shards);

  void Put(std::string_view key, std::string_view value);
  void Remove(std::string_view key);

  std::vector<FileChange> Write(Storage& folder, const LogNamer& names) &&;

 private:
  void Add(std::string_view key, std::optional<std::string_view> value);
  void Flush();

  std::vector<Target> shards_;
  bool shards_by_prefix_;
  arrow::Int64Builder numbers_;
  arrow::BinaryBuilder keys_;
  arrow::BinaryBuilder values_;
  RowSorter sorter_;
};

}  // namespace lakedex::hudi::metadata
