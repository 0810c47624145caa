#include "write/services/clean_records.h"

#include <algorithm>

#include "base/text.h"
#include "format/avro/container.h"
#include "source/hudi/file_names.h"
#include "source/hudi/timeline_records.h"

namespace lakedex {
namespace {

using avro::ArrayOf;
using avro::MapOf;
using avro::Nullable;
using hudi::Member;
using hudi::TextMember;

const char* PolicyOf(const CleanPlan& plan) {
  return plan.earliest_retained.empty() ? "KEEP_LATEST_FILE_VERSIONS" : "KEEP_LATEST_COMMITS";
}

}  // namespace

std::string CleanPlanFile(const Storage& table, const CleanPlan& plan) {
  const Json schema = hudi::ModelRecord(
      "HoodieCleanerPlan",
      {{"earliestInstantToRetain",
        Nullable(
            avro::Record("HoodieActionInstant", {{"timestamp", "string"}, {"action", "string"}, {"state", "string"}}))},
       {"lastCompletedCommitTimestamp", "string"},
       {"policy", "string"},
       {"filesToBeDeletedPerPartition", Nullable(MapOf(ArrayOf("string")))},
       hudi::VersionField(),
       {"filePathsToBeDeletedPerPartition",
        Nullable(MapOf(ArrayOf(avro::Record("HoodieCleanFileInfo", {{"filePath", Nullable("string")},
                                                                    {"isBootstrapBaseFile", Nullable("boolean")}}))))},
       {"partitionsToBeDeleted", Nullable(ArrayOf("string"))}});
  Json record = {{"lastCompletedCommitTimestamp", plan.last_commit},   {"policy", PolicyOf(plan)},
                 {"filesToBeDeletedPerPartition", Json::object()},     {"version", 2},
                 {"filePathsToBeDeletedPerPartition", Json::object()}, {"partitionsToBeDeleted", Json::array()}};
  if (!plan.earliest_retained.empty()) {
    record["earliestInstantToRetain"] = {
        {"timestamp", plan.earliest_retained}, {"action", plan.earliest_action}, {"state", "COMPLETED"}};
  }
  for (const std::string& path : plan.paths) {
    record["filePathsToBeDeletedPerPartition"][std::string(ParentOf(path))].push_back(
        {{"filePath", table.Locate(path)}, {"isBootstrapBaseFile", false}});
  }
  return avro::WriteRecordFile(schema, record);
}

std::string CleanResultFile(const std::string& time, const CleanPlan& plan) {
  const Json partition_schema =
      avro::Record("HoodieCleanPartitionMetadata", {{"partitionPath", "string"},
                                                    {"policy", "string"},
                                                    {"deletePathPatterns", ArrayOf("string")},
                                                    {"successDeleteFiles", ArrayOf("string")},
                                                    {"failedDeleteFiles", ArrayOf("string")},
                                                    {"isPartitionDeleted", Nullable("boolean")}});
  Json partitions = Json::object();
  for (const std::string& path : plan.paths) {
    Json& partition = partitions[std::string(ParentOf(path))];
    partition.update({{"partitionPath", ParentOf(path)}, {"policy", PolicyOf(plan)}, {"isPartitionDeleted", false}});
    for (const char* list : {"deletePathPatterns", "successDeleteFiles"}) partition[list].push_back(NameOf(path));
  }
  return avro::WriteRecordFile(hudi::ModelRecord("HoodieCleanMetadata", {{"startCleanTime", "string"},
                                                                         {"timeTakenInMillis", "long"},
                                                                         {"totalFilesDeleted", "int"},
                                                                         {"earliestCommitToRetain", "string"},
                                                                         {"lastCompletedCommitTimestamp", "string"},
                                                                         {"partitionMetadata", MapOf(partition_schema)},
                                                                         hudi::VersionField()}),
                               {{"startCleanTime", time},
                                {"timeTakenInMillis", 0},
                                {"totalFilesDeleted", plan.paths.size()},
                                {"earliestCommitToRetain", plan.earliest_retained},
                                {"lastCompletedCommitTimestamp", plan.last_commit},
                                {"partitionMetadata", partitions},
                                {"version", 2}});
}

CleanPlan ReadCleanPlan(const hudi::Timeline& timeline, const hudi::Instant& clean) {
  const Json record = timeline.ReadPlan(clean);
  const Json& earliest = Member(record, "earliestInstantToRetain");
  CleanPlan plan = {TextMember(earliest, "timestamp"), TextMember(earliest, "action"),
                    TextMember(record, "lastCompletedCommitTimestamp")};
  for (const auto& [partition, files] : Member(record, "filePathsToBeDeletedPerPartition").items()) {
    if (std::ranges::count(Split(partition, '/'), "..") > 0) continue;
    for (const Json& file : files) {
      const std::string name(NameOf(TextMember(file, "filePath")));
      if (hudi::ParseFileName(name)) plan.paths.push_back(JoinPath(partition, name));
    }
  }
  return plan;
}

}  // namespace lakedex
