#include "write/services/archive_log.h"

#include <arrow/buffer.h>

#include "base/errors.h"
#include "base/json.h"
#include "format/avro/container.h"
#include "format/avro/datum.h"
#include "source/hudi/log/block.h"
#include "source/hudi/timeline/timeline_records.h"
#include "write/services/clean_records.h"
#include "write/services/rollback_records.h"

namespace lakedex {
namespace {

using avro::ArrayOf;
using avro::MapOf;
using avro::Nullable;

Json CommitSchema(bool replaces) {
  std::vector<std::pair<std::string, Json>> stat;
  for (const char* name : {"partitionPath", "fileId", "path", "prevCommit"})
    stat.emplace_back(name, Nullable("string"));
  for (const char* name : {"numWrites", "numInserts", "numUpdateWrites", "numDeletes", "fileSizeInBytes",
                           "totalWriteBytes", "totalWriteErrors", "totalLogRecords", "totalLogBlocks",
                           "totalCorruptLogBlock", "totalRollbackBlocks", "totalUpdatedRecordsCompacted"}) {
    stat.emplace_back(name, Nullable("long"));
  }
  // Avro defines a record once, and then knows it by name.
  const Json stat_type = replaces ? Json("HoodieWriteStat") : avro::Record("HoodieWriteStat", stat);
  std::vector<std::pair<std::string, Json>> fields = {{"partitionToWriteStats", Nullable(MapOf(ArrayOf(stat_type)))},
                                                      {"extraMetadata", Nullable(MapOf("string"))},
                                                      {"operationType", Nullable("string")}};
  if (replaces) fields.emplace_back("partitionToReplaceFileIds", Nullable(MapOf(ArrayOf("string"))));
  return avro::Record(replaces ? "HoodieReplaceCommitMetadata" : "HoodieCommitMetadata", fields);
}

Json EntrySchema() {
  return hudi::ModelRecord("HoodieArchivedMetaEntry", {{"commitTime", Nullable("string")},
                                                       {"actionType", Nullable("string")},
                                                       {"actionState", Nullable("string")},
                                                       {"stateTransitionTime", Nullable("string")},
                                                       {"hoodieCommitMetadata", Nullable(CommitSchema(false))},
                                                       {"hoodieReplaceCommitMetadata", Nullable(CommitSchema(true))},
                                                       {"hoodieCleanMetadata", Nullable(CleanResultSchema())},
                                                       {"hoodieRollbackMetadata", Nullable(RollbackResultSchema())}});
}

std::string EncodeEntry(const avro::Schema& schema, const hudi::ArchivedInstant& instant) {
  Json entry = {{"commitTime", instant.time},
                {"actionType", instant.action},
                {"actionState", "COMPLETED"},
                {"stateTransitionTime", instant.completed_at}};
  std::string datum;
  Reading(fmt::format("the {} {}", instant.action, instant.time), [&] {
    if (const char* field = hudi::ArchiveFieldOf(instant.action); field != nullptr && !instant.result.empty()) {
      entry[field] =
          avro::IsContainer(instant.result) ? avro::ReadRecordFile(instant.result) : ParseJson(instant.result);
    }
    avro::EncodeDatum(schema, entry, datum);
  });
  return datum;
}

}  // namespace

int64_t WriteArchiveLog(Storage& table, const std::string& path, std::span<const hudi::ArchivedInstant> instants) {
  constexpr int32_t kContentVersion = 3;
  const Json schema_json = hudi::WithJavaStrings(EntrySchema());
  const avro::SchemaPtr schema = avro::Schema::FromJson(schema_json);
  std::string content;
  PutBigEndian(content, kContentVersion);
  PutBigEndian(content, static_cast<int32_t>(instants.size()));
  for (const hudi::ArchivedInstant& instant : instants) {
    const std::string datum = EncodeEntry(*schema, instant);
    PutBigEndian(content, static_cast<int32_t>(datum.size()));
    content += datum;
  }
  const hudi::NewBlock block = {.type = hudi::BlockType::kAvroData,
                                .header = {{hudi::HeaderKey::kSchema, schema_json.dump()}},
                                .content = {arrow::Buffer::FromString(std::move(content))}};
  return hudi::WriteLogFile(table, path, {&block, 1});
}

}  // namespace lakedex
