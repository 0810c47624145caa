#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "format/parquet/file.h"
#include "table/hudi/log/block.h"
#include "table/hudi/metadata/stats_record.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi::metadata {

/// The rows of one base file or log, apart from any other file of its slice.
class DataFileValues {
 public:
  DataFileValues(const Snapshot& table, std::string path);

  /// Null for a log.
  const pq::File* base() const { return base_.get(); }

  /// Shows the rows in `columns`, some at a time.
  void Visit(const SchemaPtr& columns, const std::function<void(const arrow::Table&)>& visit) const;

  /// For each of `names`, which are columns of `schema` or fields within them; absent if a base file lacks it.
  std::vector<std::optional<ColumnSummary>> Summarize(const arrow::Schema& schema,
                                                      std::span<const std::string> names) const;

 private:
  const Snapshot& table_;
  std::string path_;
  std::unique_ptr<pq::File> base_;
  std::vector<LogBlock> blocks_;
};

}  // namespace lakedex::hudi::metadata
