#include "table/hudi/write/change_log.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "format/avro/schema.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/log/data_block.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

bool LogsNewRows(const TableConfig& config) {
  const std::string mode = Upper(config.Get(property::kChangeLogMode));
  return mode.empty() || mode.ends_with("DATA_BEFORE_AFTER");
}

std::string SchemaOfLog(const TableConfig& config, const std::string& row_schema) {
  const Json text = avro::Nullable("string");
  if (!LogsOldRows(config)) return avro::Record("Record", {{"op", text}, {"record_key", text}}).dump();
  const Json row = ParseJson(row_schema);
  const std::string space = TextMember(row, "namespace");
  const std::string name = (space.empty() ? "" : space + ".") + TextMember(row, "name");
  Json record =
      LogsNewRows(config)
          ? avro::Record(
                "CDC",
                {{"op", text}, {"ts_ms", text}, {"before", avro::Nullable(row)}, {"after", avro::Nullable(name)}})
          : avro::Record("CDC", {{"op", text}, {"record_key", text}, {"before", avro::Nullable(row)}});
  if (!space.empty()) record["namespace"] = space;
  return record.dump(-1, ' ', /*ensure_ascii=*/true);
}

/// It has every column that any of the three forms of a log has.
TablePtr RecordsOf(const ChangedRows& changed, const std::string& instant) {
  const int64_t count = changed.keys->length();
  TablePtr records = WithColumn(*TableOf({changed.keys}), "record_key", changed.keys);
  records = WithColumn(*WithColumn(*records, "op", ConstantColumn(changed.operation, count)), "ts_ms",
                       ConstantColumn(instant, count));
  for (const auto& [name, rows] : {std::pair("before", changed.before), std::pair("after", changed.after)}) {
    if (rows)
      records = WithColumn(*records, name, AsColumn(Unwrap(Unwrap(rows->CombineChunksToBatch())->ToStructArray())));
  }
  return records;
}

}  // namespace

bool LogsOldRows(const TableConfig& config) {
  return LogsNewRows(config) || Upper(config.Get(property::kChangeLogMode)).ends_with("DATA_BEFORE");
}

void WriteChangeLog(const Snapshot& table, const FileChange& file, const std::string& instant,
                    const std::string& row_schema, std::span<const ChangedRows> changes, WriteDetails& details) {
  const std::string schema = SchemaOfLog(table.config(), row_schema);
  std::vector<NewBlock> blocks;
  for (const ChangedRows& changed : changes) {
    for (const TablePtr& records : CutForBlocks(RecordsOf(changed, instant)))
      blocks.push_back(MakeDataBlock(instant, schema, *records));
  }
  if (blocks.empty()) blocks.push_back(MakeDataBlock(instant, schema, *TableOf({StringColumn({})})));
  for (NewBlock& block : blocks) block.type = BlockType::kChanges;
  details.change_log = JoinPath(file.partition, ChangeLogName(file.file_id, instant));
  details.change_log_bytes = WriteLogFile(table.storage(), details.change_log, blocks);
}

}  // namespace lakedex::hudi
