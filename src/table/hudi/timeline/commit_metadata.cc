#include "table/hudi/timeline/commit_metadata.h"

#include <array>

#include "base/json.h"
#include "format/avro/container.h"
#include "storage/storage.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/timeline/timeline_records.h"
#include "table/hudi/timeline/write_details.h"

namespace lakedex::hudi {
namespace {

using avro::ArrayOf;
using avro::MapOf;
using avro::Nullable;

constexpr std::array<std::pair<const char*, int64_t FileChange::*>, 6> kCounts = {
    {{"numWrites", &FileChange::rows},
     {"numInserts", &FileChange::inserted},
     {"numUpdateWrites", &FileChange::updated},
     {"numDeletes", &FileChange::deleted},
     {"fileSizeInBytes", &FileChange::size_bytes},
     {"totalWriteBytes", &FileChange::size_bytes}}};

/// Hudi unboxes these, so they must be numbers even though we have nothing to say in them.
constexpr std::array kZeros = {"totalWriteErrors",       "totalLogRecords",       "totalLogBlocks",
                               "totalCorruptLogBlock",   "totalRollbackBlocks",   "totalUpdatedRecordsCompacted",
                               "totalLogFilesCompacted", "totalLogSizeCompacted", "totalLogReadTimeMs"};

Json CommitSchema(bool replaces) {
  std::vector<std::pair<std::string, Json>> stat = {{"logVersion", Nullable("int")},
                                                    {"logOffset", Nullable("long")},
                                                    {"logFiles", Nullable(ArrayOf("string"))},
                                                    {"cdcStats", Nullable(MapOf("long"))}};
  for (const char* name : {"partitionPath", "fileId", "path", "prevCommit", "baseFile"})
    stat.emplace_back(name, Nullable("string"));
  for (const auto& [name, member] : kCounts) stat.emplace_back(name, Nullable("long"));
  for (const char* name : kZeros) stat.emplace_back(name, Nullable("long"));
  std::vector<std::pair<std::string, Json>> fields = {
      {"operationType", Nullable("string")},
      {"compacted", Nullable("boolean")},
      {"extraMetadata", Nullable(MapOf("string"))},
      {"partitionToWriteStats", Nullable(MapOf(ArrayOf(avro::Record("HoodieWriteStat", stat))))},
      VersionField()};
  if (replaces) fields.emplace_back("partitionToReplaceFileIds", Nullable(MapOf(ArrayOf("string"))));
  return ModelRecord(replaces ? "HoodieReplaceCommitMetadata" : "HoodieCommitMetadata", fields);
}

Json Describe(const FileChange& stat) {
  Json json = {{"partitionPath", stat.partition},
               {"fileId", stat.file_id},
               {"path", stat.path},
               {"prevCommit", stat.previous_instant.empty() ? "null" : stat.previous_instant}};
  for (const auto& [name, member] : kCounts) json[name] = stat.*member;
  for (const char* name : kZeros) json[name] = 0;
  WriteDetails details = WriteDetails::Of(stat);
  if (!details.change_log.empty()) json["cdcStats"][details.change_log] = details.change_log_bytes;
  if (const auto name = ParseFileName(NameOf(stat.path)); name && name->is_log) {
    details.earlier_logs.emplace_back(NameOf(stat.path));
    json.update({{"logVersion", name->log_version},
                 {"logOffset", 0},
                 {"baseFile", details.base_file},
                 {"logFiles", details.earlier_logs}});
  }
  return json;
}

Json Describe(const CommitMetadata& commit, bool replaces) {
  Json json = {{"operationType", commit.operation},
               {"compacted", commit.operation == "COMPACT"},
               {"extraMetadata", commit.extra},
               {"partitionToWriteStats", Json::object()}};
  json["extraMetadata"]["schema"] = commit.schema;
  for (const FileChange& stat : commit.stats) json["partitionToWriteStats"][stat.partition].push_back(Describe(stat));
  if (replaces) json["partitionToReplaceFileIds"] = commit.replaced;
  return json;
}

}  // namespace

CommitMetadata CommitMetadata::Parse(std::string_view file) {
  if (file.empty()) return {};
  const Json json = avro::IsContainer(file) ? avro::ReadRecordFile(file) : ParseJson(file);
  CommitMetadata commit = {.operation = TextMember(json, "operationType"),
                           .schema = TextMember(Member(json, "extraMetadata"), "schema")};
  for (const auto& [key, value] : Member(json, "extraMetadata").items()) {
    if (key != "schema" && value.is_string()) commit.extra[key] = value.get<std::string>();
  }
  for (const auto& [partition, stats] : Member(json, "partitionToWriteStats").items()) {
    for (const Json& entry : stats) {
      FileChange& stat =
          commit.stats.emplace_back(FileChange{partition, TextMember(entry, "fileId"), TextMember(entry, "path")});
      if (const std::string previous = TextMember(entry, "prevCommit"); previous != "null")
        stat.previous_instant = previous;
      for (const auto& [name, member] : kCounts) stat.*member = NumberMember(entry, name);
    }
  }
  for (const auto& [partition, ids] : Member(json, "partitionToReplaceFileIds").items()) {
    commit.replaced[partition] = ids.get<std::vector<std::string>>();
  }
  return commit;
}

std::string CommitMetadata::ToJson(bool replaces) const {
  return Describe(*this, replaces).dump(-1, ' ', /*ensure_ascii=*/true);
}

std::string CommitMetadata::ToAvro(bool replaces) const {
  Json record = Describe(*this, replaces);
  record["version"] = 1;
  return avro::WriteRecordFile(CommitSchema(replaces), record);
}

}  // namespace lakedex::hudi
