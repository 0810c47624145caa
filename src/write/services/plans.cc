#include "write/services/plans.h"

#include "base/errors.h"
#include "format/avro/container.h"
#include "source/hudi/files/file_names.h"
#include "source/hudi/files/listing.h"
#include "source/hudi/timeline/timeline_records.h"

namespace lakedex {
namespace {

using avro::ArrayOf;
using avro::MapOf;
using avro::Nullable;
using hudi::TextMember;

DataFile PlannedFile(const std::string& partition, std::string_view path) {
  const auto name = hudi::ParseFileName(NameOf(path));
  if (!name) Fail(ErrorKind::kCorrupt, "a compaction plan names '{}', which is no data file", path);
  return {JoinPath(partition, NameOf(path)), name->instant};
}

}  // namespace

Json DescribeSlice(const FileSlice& slice, const std::function<std::string(std::string_view)>& spell) {
  Json logs = Json::array();
  for (const DataFile& log : slice.logs) logs.push_back(spell(log.path));
  return {{"partitionPath", slice.partition},
          {"fileId", slice.file_id},
          {"dataFilePath", slice.base ? Json(spell(slice.base->path)) : Json()},
          {"deltaFilePaths", logs}};
}

std::vector<std::pair<std::string, Json>> SliceFields() {
  return {{"partitionPath", Nullable("string")},
          {"fileId", Nullable("string")},
          {"dataFilePath", Nullable("string")},
          {"deltaFilePaths", Nullable(ArrayOf("string"))}};
}

std::string CompactionPlanFile(const std::vector<FileSlice>& slices) {
  auto fields = SliceFields();
  fields.insert(fields.end(), {{"baseInstantTime", Nullable("string")}, {"metrics", Nullable(MapOf("double"))}});
  Json operations = Json::array();
  for (const FileSlice& slice : slices) {
    operations.push_back(DescribeSlice(slice, [](std::string_view path) { return std::string(NameOf(path)); }));
    operations.back().update({{"baseInstantTime", slice.instant}, {"metrics", Json::object()}});
  }
  return avro::WriteRecordFile(
      hudi::ModelRecord(
          "HoodieCompactionPlan",
          {{"operations", Nullable(ArrayOf(avro::Record("HoodieCompactionOperation", fields)))}, hudi::VersionField()}),
      {{"operations", operations}, {"version", 2}});
}

std::vector<FileSlice> ReadCompactionPlan(const hudi::Timeline& timeline, const hudi::Instant& compaction) {
  const Json plan = timeline.ReadPlan(compaction);
  std::vector<FileSlice> slices;
  for (const Json& operation : Member(plan, "operations")) {
    FileSlice& slice =
        slices.emplace_back(FileSlice{TextMember(operation, "partitionPath"), TextMember(operation, "fileId"),
                                      TextMember(operation, "baseInstantTime")});
    if (const std::string base = TextMember(operation, "dataFilePath"); !base.empty())
      slice.base = PlannedFile(slice.partition, base);
    for (const Json& log : Member(operation, "deltaFilePaths"))
      slice.logs.push_back(PlannedFile(slice.partition, log.get<std::string>()));
  }
  return slices;
}

std::string OverwritePlanFile() {
  return avro::WriteRecordFile(hudi::ModelRecord("HoodieRequestedReplaceMetadata",
                                                 {{"operationType", Nullable("string")}, hudi::VersionField()}),
                               {{"version", 1}});
}

void AppendPaths(const std::vector<FileSlice>& slices, std::vector<std::string>& paths) {
  for (const FileSlice& slice : slices) {
    for (const DataFile& file : hudi::FilesOf(slice)) paths.push_back(file.path);
  }
}

GroupSet GroupsAwaitingCompaction(const hudi::Timeline& timeline) {
  GroupSet groups;
  for (const hudi::Instant& instant : timeline.instants()) {
    if (instant.action != hudi::action::kCompaction && instant.action != hudi::action::kLogCompaction) continue;
    for (const FileSlice& slice : ReadCompactionPlan(timeline, instant)) groups.emplace(slice.partition, slice.file_id);
  }
  return groups;
}

GroupSet GroupsAwaitingClustering(const hudi::Timeline& timeline) {
  GroupSet groups;
  for (const hudi::Instant& instant : timeline.instants()) {
    if (instant.is_completed() ||
        (instant.action != hudi::action::kClustering && instant.action != hudi::action::kReplaceCommit))
      continue;
    const Json plan = timeline.ReadPlan(instant);
    for (const Json& group : Member(Member(plan, "clusteringPlan"), "inputGroups")) {
      for (const Json& slice : Member(group, "slices"))
        groups.emplace(TextMember(slice, "partitionPath"), TextMember(slice, "fileId"));
    }
  }
  return groups;
}

void FailAwaitingClustering(const hudi::Snapshot& table, const std::string& partition, const std::string& file_id) {
  Fail(ErrorKind::kConflict,
       "cannot write to {}: a pending clustering has the file group '{}'. Run it with `lakedex cluster`, or cancel it "
       "with `lakedex rollback`.",
       table.location(), JoinPath(partition, file_id));
}

}  // namespace lakedex
