#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/columns.h"
#include "write/prepare/prepare_batch.h"

namespace lakedex::hudi {

/// `prefix` followed by each of `count` numbers from `first` on.
ColumnPtr NumberedTexts(std::string_view prefix, int64_t first, int64_t count);

/// Puts the meta columns in front of the rows that one task writes.
class Stamp {
 public:
  /// Without `has_meta_fields`, the meta columns are null.
  Stamp(bool has_meta_fields, std::string instant, size_t task, std::string partition, std::string file_name);

  /// Sequence numbers run on from one call to the next. The columns that the batch lacks come from `stored`, if that
  /// is given, or else from PadRows(). Unless `operation` is empty, it goes into kOperationColumn.
  TablePtr Apply(const Batch& batch, std::span<const int64_t> rows, const SchemaPtr& stored_schema,
                 std::string_view operation, const TablePtr& stored = nullptr);

 private:
  bool has_meta_fields_;
  std::string instant_;
  std::string sequence_prefix_;
  std::string partition_;
  std::string file_name_;
  int64_t stamped_ = 0;
};

}  // namespace lakedex::hudi
