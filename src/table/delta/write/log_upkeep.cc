#include "table/delta/write/log_upkeep.h"

#include <arrow/table.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time_text.h"
#include "format/parquet/writer.h"
#include "table/delta/log/checkpoint.h"
#include "table/delta/log/statistics.h"
#include "write/core/batch.h"

namespace lakedex::delta {
namespace {

using arrow::field;

constexpr int64_t kDayMillis = 86'400'000;

int64_t MillisAgo(const WriteSnapshot& table, int64_t millis) {
  return *MillisOf(table.settings().resources.now()) - millis;
}

class StringOutput final : public OutputFile {
 public:
  void Write(std::span<const std::string_view> pieces) override {
    for (const std::string_view piece : pieces) bytes += piece;
  }
  void Close() override {}

  std::string bytes;
};

TypePtr AddType(const WriteSnapshot& table) {
  const DeltaSchema& schema = table.log().schema();
  arrow::FieldVector fields = AddFields(arrow::int32());
  if (!table.features().IsOn("delta.checkpoint.writeStatsAsJson", true)) fields.pop_back();
  if (!table.features().IsOn("delta.checkpoint.writeStatsAsStruct")) return arrow::struct_(fields);
  fields.push_back(field("stats_parsed", ParsedStatisticsType(schema)));
  arrow::FieldVector partition;
  for (const std::string& column : table.shape().partition)
    partition.push_back(schema.StoredField(schema.arrow->GetFieldIndex(column))->RemoveMetadata());
  if (!partition.empty()) fields.push_back(field("partitionValues_parsed", arrow::struct_(partition)));
  return arrow::struct_(fields);
}

/// Each of them is an object with one member, as a line of a commit is.
std::vector<Json> HeaderActions(const WriteSnapshot& table) {
  const TableVersion& log = table.log();
  std::vector<Json> actions = {{{"protocol", log.protocol()}}, {{"metaData", log.metadata()}}};
  if (table.features().Has("v2Checkpoint")) actions.push_back({{"checkpointMetadata", {{"version", log.number()}}}});
  const auto retention = DurationOf(table.features().properties(), "delta.setTransactionRetentionDuration");
  for (const auto& [app, txn] : log.Txns()) {
    if (!retention || Member(txn, "lastUpdated") > MillisAgo(table, *retention)) actions.push_back({{"txn", txn}});
  }
  for (const auto& [name, domain] : log.Domains()) actions.push_back({{"domainMetadata", domain}});
  return actions;
}

std::optional<int64_t> VersionOf(std::string_view name) {
  constexpr size_t kDigits = 20;
  return name.find('.') == kDigits ? ParseInteger(name.substr(0, kDigits)) : std::nullopt;
}

}  // namespace

int64_t RetainedSince(const WriteSnapshot& table, const Options& properties) {
  return MillisAgo(table, DurationOf(properties, property::kFileRetention).value_or(7 * kDayMillis));
}

/// Each kind of action has row groups of its own, so that a reader passes over the others.
void WriteCheckpoint(const WriteSnapshot& table, bool keeps_tombstones) {
  constexpr size_t kAddsPerGroup = 50'000;
  const TableVersion& log = table.log();
  arrow::FieldVector columns = HeaderColumns(arrow::int32());
  if (table.features().Has("v2Checkpoint")) {
    columns.push_back(field("checkpointMetadata", arrow::struct_({field("version", arrow::int64())})));
    columns.push_back(
        field("sidecar", arrow::struct_({field("path", arrow::utf8()), field("sizeInBytes", arrow::int64()),
                                         field("modificationTime", arrow::int64())})));
  }
  const TypePtr header_type = arrow::struct_(columns);
  const FieldPtr add = columns.emplace_back(field("add", AddType(table)));
  const FieldPtr remove = columns.emplace_back(field("remove", RemoveType()));
  const SchemaPtr schema = arrow::schema(columns);

  StringOutput out;
  pq::Writer writer(out, pq::Layout::For(*schema), {});
  const auto append = [&](const FieldPtr& column, const ColumnPtr& actions) {
    writer.Append(*PadRows(*arrow::Table::Make(arrow::schema({column}), {actions}), schema));
  };
  writer.Append(
      *PadRows(*Unwrap(arrow::Table::FromChunkedStructArray(ColumnOfJson(HeaderActions(table), header_type))), schema));
  const bool is_parsed = table.features().IsOn("delta.checkpoint.writeStatsAsStruct");
  const std::vector<const FileAction*> files = log.Files();
  for (size_t first = 0; first < files.size(); first += kAddsPerGroup) {
    std::vector<Json> adds;
    for (const FileAction* file : files | std::views::drop(first) | std::views::take(kAddsPerGroup)) {
      Json& action = adds.emplace_back(AddAsJson(*file));
      action["dataChange"] = false;
      if (is_parsed)
        action.update({{"stats_parsed", StatisticsAsJson(file->statistics)},
                       {"partitionValues_parsed", action["partitionValues"]}});
    }
    append(add, ColumnOfJson(adds, add->type()));
  }
  if (keeps_tombstones) append(remove, log.Tombstones(RetainedSince(table, table.features().properties())));
  const int64_t actions = writer.Finish({}).rows;
  table.folder()->PutIfAbsent(fmt::format("{}/{:020}.checkpoint.parquet", kLogFolder, log.number()), out.bytes);
  table.folder()->Put(kLastCheckpointPath, Json{{"version", log.number()}, {"size", actions}}.dump());
}

std::vector<std::string> DeleteExpiredLog(const WriteSnapshot& table, bool dry_run) {
  const Features& features = table.features();
  if (!features.IsOn("delta.enableExpiredLogCleanup", true) || features.Has("checkpointProtection")) return {};
  Storage& folder = *table.folder();
  const int64_t since =
      MillisAgo(table, DurationOf(features.properties(), property::kLogRetention).value_or(30 * kDayMillis));
  int64_t oldest_kept = 0;
  for (const int64_t checkpoint : Log(folder).Checkpoints()) {
    const std::optional<DirectoryEntry> commit = folder.Stat(CommitPath(checkpoint));
    if (commit && *MillisOf(commit->modified) > since) break;
    if (commit) oldest_kept = checkpoint;
  }
  std::vector<std::string> versions;
  for (const std::string& name : oldest_kept > 0 ? folder.ListNames(kLogFolder) : std::vector<std::string>()) {
    const std::optional<int64_t> version = VersionOf(name);
    if (!version || *version >= oldest_kept) continue;
    if (name == NameOf(CommitPath(*version))) versions.push_back(std::to_string(*version));
    if (!dry_run) folder.Delete(JoinPath(kLogFolder, name));
  }
  return versions;
}

/// A writer that read an older version would commit under the next name if that were free, and its commit would be
/// lost. So each recent commit gives way to one that no engine can follow or replay.
int64_t EraseEarlierLog(const WriteSnapshot& table, bool dry_run) {
  const Json unknown = Json::array({"lakedexPurged"});
  const std::string barrier = ToJsonLines({.protocol = {{"minReaderVersion", 3},
                                                        {"minWriterVersion", 7},
                                                        {"readerFeatures", unknown},
                                                        {"writerFeatures", unknown}},
                                           .commit_info = {{"operation", "PURGED"},
                                                           {"operationParameters", Json::object()},
                                                           {"timestamp", 0},
                                                           {"inCommitTimestamp", 0}}});
  Storage& folder = *table.folder();
  std::vector<std::string> gone;
  std::vector<std::string> barred;
  int64_t commits = 0;
  for (const DirectoryEntry& entry : folder.List(kLogFolder)) {
    const std::string path = JoinPath(kLogFolder, entry.name);
    const std::optional<int64_t> version = VersionOf(entry.name);
    if (entry.name.ends_with(".tmp")) gone.push_back(path);
    if (!version || *version >= table.log().number() + (dry_run ? 1 : 0)) continue;
    const bool is_commit = path == CommitPath(*version);
    const bool is_barrier = entry.size_bytes == std::ssize(barrier);
    commits += is_commit && !is_barrier ? 1 : 0;
    if (!is_commit || *version == 0 || *MillisOf(entry.modified) < MillisAgo(table, kDayMillis)) {
      gone.push_back(path);
    } else if (!is_barrier) {
      barred.push_back(path);
    }
  }
  if (dry_run) return commits;
  ForEachRequest(folder, gone.size(), [&](size_t i) { folder.Delete(gone[i]); });
  folder.DeleteTree(JoinPath(kLogFolder, "_sidecars"));
  folder.Sync(gone);
  ForEachRequest(folder, barred.size(), [&](size_t i) { folder.Put(barred[i], barrier); });
  return commits;
}

}  // namespace lakedex::delta
