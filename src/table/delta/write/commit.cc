#include "table/delta/write/commit.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time_text.h"
#include "source/deletion_vector.h"
#include "table/delta/log/file_split.h"
#include "table/delta/log/statistics.h"
#include "table/delta/write/data_format.h"
#include "table/delta/write/schema_text.h"

namespace lakedex::delta {
namespace {

constexpr const char* kRowIdDomain = "delta.rowTracking";

int64_t NowMillis(const WriteSnapshot& table) { return *MillisOf(table.settings().resources.now()); }

/// By the names that Spark gives such commits.
Json InfoOf(const WriteSnapshot& table, const FileCommit& commit) {
  if (commit.keeps_rows()) return CommitInfo(table, "OPTIMIZE");
  if (commit.kind == FileCommit::Kind::kAlter) return CommitInfo(table, "REPLACE COLUMNS");
  const Operation operation = table.settings().operation;
  const bool deletes = operation == Operation::kDelete || operation == Operation::kDeletePartition;
  Json info = operation == Operation::kUpsert ? CommitInfo(table, "MERGE")
              : deletes ? CommitInfo(table, "DELETE")
                        : CommitInfo(table, "WRITE", {{"mode", ReplacesGroups(operation) ? "Overwrite" : "Append"}});
  info["operationMetrics"] = {{"numTargetRowsInserted", std::to_string(commit.counts.inserted)},
                              {"numTargetRowsUpdated", std::to_string(commit.counts.updated)},
                              {"numTargetRowsDeleted", std::to_string(commit.counts.deleted)}};
  if (const auto& metadata = table.settings().commit_metadata; !metadata.empty()) {
    const bool is_text = metadata.size() == 1 && metadata.contains(kUserMetadata);
    info[kUserMetadata] = is_text ? metadata.at(kUserMetadata) : Json(metadata).dump();
  }
  // Spark's own changes pass over a blind append, and so would double a key that an upsert has added.
  info["isBlindAppend"] = IsBlindAppend(table.settings());
  return info;
}

/// Adds the protocol and the metadata, if they change.
void DraftDefinition(const WriteSnapshot& table, Json metadata, const DeltaSchema& schema, Actions& draft) {
  const TableVersion& log = table.log();
  const Features& features = table.features();
  if (const Json properties = table.setup().PropertiesAfter(log, schema); !properties.is_null())
    metadata["configuration"] = properties;
  if (features.is_mapped() && metadata.at("schemaString") != log.metadata().at("schemaString")) {
    metadata["configuration"][property::kMaxColumnId] =
        std::to_string(MaxColumnId(features, ParseJson(metadata.at("schemaString").get<std::string>())));
  }
  if (log.number() < 0) draft.protocol = log.protocol();
  if (log.number() >= 0 && metadata == log.metadata()) return;
  draft.metadata = std::move(metadata);
  if (!features.Has("timestampNtz") && HasTimeWithoutZone(schema.arrow->fields()))
    draft.protocol = features.ProtocolWith("timestampNtz");
}

/// Gives each new file the next ids for its rows.
void NumberRows(const TableVersion& before, Actions& commit) {
  const std::map<std::string, Json> domains = before.Domains();
  const int64_t highest = domains.contains(kRowIdDomain)
                              ? ParseJson(domains.at(kRowIdDomain).at("configuration").get<std::string>())
                                    .at("rowIdHighWaterMark")
                                    .get<int64_t>()
                              : -1;
  int64_t next = highest + 1;
  for (FileAction& add : commit.added) {
    if (!add.row_version) add.row_version = before.number() + 1;
    if (!add.base_row_id)
      add.base_row_id = std::exchange(next, next + ParseJson(add.statistics).at("numRecords").get<int64_t>());
  }
  if (next - 1 == highest) return;
  commit.domains.push_back(
      {{"domain", kRowIdDomain}, {"configuration", Json{{"rowIdHighWaterMark", next - 1}}.dump()}, {"removed", false}});
}

/// Fills in what depends on the commit before.
Actions Following(const WriteSnapshot& table, const TableVersion& before, Actions commit) {
  const int64_t now = NowMillis(table);
  commit.commit_info["timestamp"] = now;
  if (table.features().stamps_commits()) {
    const Json last = Member(before.CommitInfo(), "inCommitTimestamp");
    commit.commit_info["inCommitTimestamp"] = last.is_number() ? std::max(now, last.get<int64_t>() + 1) : now;
  }
  if (table.features().numbers_rows()) NumberRows(before, commit);
  for (Json& txn : commit.txns) txn["lastUpdated"] = now;
  for (FileAction& remove : commit.removed) remove.modified_millis = now;
  return commit;
}

/// On a local disk, Spark writes a draft, checks that the commit's name is free, and then renames the draft over
/// whatever has come since. So a commit stands only once no such draft is left.
bool HasOutlastedSpark(const Storage& folder, const std::string& path, const std::string& content) {
  using namespace std::chrono_literals;
  const std::string draft = fmt::format(".{}.", NameOf(path));
  const auto is_draft = [&](const std::string& name) { return name.starts_with(draft) && name.ends_with(".tmp"); };
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  Backoff backoff(1ms, 100ms);
  while (std::ranges::any_of(folder.ListNames(kLogFolder), is_draft) && std::chrono::steady_clock::now() < deadline)
    backoff.Wait();
  return folder.Read(path) == content;
}

bool TryPut(Storage& folder, int64_t version, const std::string& content) {
  const std::string path = CommitPath(version);
  CheckInterrupt();
  const Uninterruptible uninterruptible;
  try {
    return folder.PutIfAbsent(path, content) && (folder.is_remote() || HasOutlastedSpark(folder, path, content));
  } catch (const Error& error) {
    Fail(ErrorKind::kCommitUnknown,
         "version {} of {} may or may not have landed: {}. Look at the table's history before writing again.", version,
         folder.Locate(""), error.what());
  }
}

bool Clashes(const TableVersion& table, const Actions& draft, const Actions& rival) {
  std::set<std::string> ours;
  for (const FileAction& file : draft.removed) ours.insert(ResolveUri(table.table(), file.path));
  const auto is_ours = [&](const FileAction& file) { return ours.contains(ResolveUri(table.table(), file.path)); };
  const auto is_our_app = [&](const Json& txn) {
    return std::ranges::any_of(draft.txns, [&](const Json& own) { return own.at("appId") == Member(txn, "appId"); });
  };
  return !rival.protocol.is_null() || !rival.metadata.is_null() || std::ranges::any_of(rival.removed, is_ours) ||
         std::ranges::any_of(rival.txns, is_our_app);
}

}  // namespace

Json CommitInfo(const WriteSnapshot& table, std::string_view operation, Json parameters) {
  Json info = {{"operation", operation},
               {"operationParameters", std::move(parameters)},
               {"isBlindAppend", false},
               {"engineInfo", "lakedex/" LAKEDEX_VERSION},
               {"txnId", RandomUuid()}};
  if (table.log().number() >= 0) info["readVersion"] = table.log().number();
  if (table.features().tracks_rows()) info["tags"] = {{"delta.rowTracking.preserved", "true"}};
  return info;
}

Actions DraftCommit(const WriteSnapshot& table, const FileCommit& commit, const FileChanges& changes,
                    std::vector<std::string>& written) {
  const Json metadata = WithSchema(table.log().metadata(), commit.schema.text);
  const DeltaSchema schema(table.log().protocol(), metadata);
  Actions draft = {.commit_info = InfoOf(table, commit)};
  DraftDefinition(table, metadata, schema, draft);
  if (const auto& txn = table.settings().txn; txn && commit.kind == FileCommit::Kind::kWrite)
    draft.txns = table.ActionsFor(*txn);
  if (commit.changes_ledger) draft.txns.push_back({{"appId", kLedgerApp}, {"version", table.log().number() + 1}});

  const std::string vectors_id = RandomBytes(16);
  std::string vectors(1, 1);  // The file starts with the version of its format.
  for (const FileSlice& slice : changes.replaced) draft.removed.push_back(table.ActionOf(slice.file_id));
  for (const FileChange& file : changes.written) {
    const FileDetails details = FileDetails::Of(file);
    const FileAction* old = file.previous_instant.empty() ? nullptr : &table.ActionOf(file.file_id);
    const auto partition = old != nullptr ? old->partition : table.PartitionValuesOf(file.partition, schema);
    if (old != nullptr) draft.removed.push_back(*old);
    if (!details.feed_path.empty())
      draft.change_files.push_back(
          {.path = ToUri(details.feed_path), .size_bytes = details.feed_bytes, .partition = partition});
    if (!file.path.empty()) {
      draft.added.push_back({.path = ToUri(file.path),
                             .size_bytes = file.size_bytes,
                             .modified_millis = NowMillis(table),
                             .partition = partition,
                             .statistics = details.statistics});
    } else if (!details.vector.empty()) {
      FileAction& add = draft.added.emplace_back(*old);
      add.statistics = Loosened(add.statistics, table.StoredRowCount(table.files()[table.NumberOf(file.file_id)]));
      add.vector = {"u", ToZ85(vectors_id), std::ssize(vectors), std::ssize(details.vector), details.deleted_rows};
      AppendFramedVector(details.vector, vectors);
    }
  }
  for (auto* files : {&draft.added, &draft.removed}) {
    for (FileAction& file : *files) file.changes_data = !commit.keeps_rows();
  }
  if (vectors.size() > 1) table.folder()->WriteFile(written.emplace_back(VectorFileName(vectors_id)), vectors);
  return draft;
}

std::variant<VersionPtr, LostRace> Append(const WriteSnapshot& table, const Actions& draft,
                                          const RivalJudge& may_follow) {
  Storage& folder = *table.folder();
  for (VersionPtr before = table.shared_log();;) {
    const int64_t version = before->number() + 1;
    Actions commit = Following(table, *before, draft);
    if (TryPut(folder, version, ToJsonLines(commit))) return before->Next(std::move(commit));
    LostRace lost = {fmt::format("another writer has committed version {}", version)};
    const Actions rival = ReadJsonActions(folder.Locate(CommitPath(version)), before->options());
    if (Clashes(*before, draft, rival)) return lost;
    before = before->Next(rival);
    if (!may_follow(rival, before)) return lost;
  }
}

}  // namespace lakedex::delta
