#include "support/small_table.h"

#include <arrow/table.h>

#include "base/columns.h"
#include "base/errors.h"
#include "support/json_rows.h"

namespace lakedex::small_table {
namespace {

TablePtr Batch(std::string_view json) {
  const TypePtr type = arrow::struct_({{"id", arrow::utf8()}, {"part", arrow::utf8()}, {"value", arrow::utf8()}});
  return RowsFromJson(type, json);
}

}  // namespace

std::string Kind::ToString() const { return fmt::format("{} {} {} version {}", format, table_type, index, version); }

std::vector<Kind> Kinds() {
  std::vector<Kind> kinds = {{"mor", "consistent_bucket"},
                             {"cow", "bloom", 6},
                             {"mor", "simple", 6},
                             {"mor", "bucket", 6},
                             {"mor", "record", 8}};
  for (const char* index :
       {"simple", "global_simple", "bloom", "global_bloom", "bucket", "record", "partitioned_record"})
    kinds.insert(kinds.end(), {{"cow", index}, {"mor", index}});
  return kinds;
}

std::vector<Kind> DeltaKinds() { return {{"cow", "simple", 0, "delta"}, {"mor", "key", 0, "delta"}}; }

std::vector<Kind> IcebergKinds() {
  return {{"cow", "simple", 3, "iceberg"}, {"mor", "key", 2, "iceberg"}, {"mor", "key", 3, "iceberg"}};
}

Commit Put(const Kind& kind, std::string_view rows, const std::string& operation, Options options) {
  if (kind.format == "hudi") options["hoodie.write.table.version"] = std::to_string(kind.version);
  if (kind.format == "iceberg" && kind.version <= 3) options["format-version"] = std::to_string(kind.version);
  if (kind.format == "delta")
    options.insert({{"delta.checkpointInterval", "2"},
                    {"delta.enableExpiredLogCleanup", "false"},
                    {"delta.enableChangeDataFeed", "true"}});
  if (kind.index.ends_with("bucket")) options["hoodie.bucket.index.num.buckets"] = "2";
  return Write(kTable, Batch(rows),
               {operation, {"id"}, {}, {"part"}, kind.table_type, kind.index, options, kind.format});
}

Table Open(const Options& options) { return Table::Open(kTable, options); }

Rows ValuesOf(const Scan& scan) {
  const TablePtr rows = scan.ToTable();
  std::vector<std::string_view> values;
  AppendViews(*rows->GetColumnByName("value"), values);
  return {values.begin(), values.end()};
}

}  // namespace lakedex::small_table
