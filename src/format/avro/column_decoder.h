#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/columns.h"
#include "format/avro/schema.h"

namespace lakedex::avro {

/// Decodes records of one schema straight into Arrow columns, on all cores. Thread-safe.
class ColumnDecoder {
 public:
  /// Keeps the top-level fields named in `columns`, in the record's order; all of them if it is absent.
  explicit ColumnDecoder(SchemaPtr record, const std::optional<std::vector<std::string>>& columns = {});

  /// In the types of ToArrowField().
  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  /// A row for each of `datums`.
  TablePtr Decode(std::span<const std::string_view> datums) const;
  /// For `count` datums that follow each other, as in a block of a container file.
  TablePtr Decode(std::string_view bytes, int64_t count) const;

 private:
  std::shared_ptr<arrow::RecordBatch> DecodeBatch(std::span<const std::string_view> datums) const;

  SchemaPtr record_;
  std::vector<bool> is_wanted_;  ///< By field, up to the last one wanted.
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace lakedex::avro
