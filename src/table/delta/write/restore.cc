#include "table/delta/write/restore.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/errors.h"
#include "base/json.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "storage/open/open.h"
#include "table/delta/log/file_split.h"
#include "table/delta/log/statistics.h"
#include "table/delta/write/commit.h"

namespace lakedex::delta {
namespace {

/// The starts of the names of properties that go with the protocol, which is never taken back.
constexpr std::array kLasting = {"delta.columnMapping.maxColumnId", "delta.enableInCommitTimestamps",
                                 "delta.inCommitTimestamp", "delta.rowTracking"};

std::vector<FileAction> FilesOnlyIn(const TableVersion& version, const TableVersion& other) {
  std::unordered_set<std::string> shared;
  for (const FileAction* file : other.Files()) shared.insert(other.IdOf(*file));
  std::vector<FileAction> files;
  for (const FileAction* file : version.Files()) {
    if (!shared.contains(version.IdOf(*file))) files.emplace_back(*file).changes_data = true;
  }
  return files;
}

void CheckIsStored(const TableVersion& version, const FileAction& file) {
  for (const std::string& location :
       {ResolveUri(version.table(), file.path), LocationOf(version.table(), file.vector)}) {
    if (!location.empty() && !OpenStorage(location, version.options())->Exists(""))
      Fail(ErrorKind::kNotFound, "cannot restore version {}: its file {} has been cleaned. Restore a later one.",
           version.number(), location);
  }
}

Actions DraftRestore(const WriteSnapshot& now, const WriteSnapshot& target) {
  Actions draft = {.added = FilesOnlyIn(target.log(), now.log()),
                   .removed = FilesOnlyIn(now.log(), target.log()),
                   .commit_info = CommitInfo(now, "RESTORE", {{"version", target.version()}})};
  ParallelFor(draft.added.size(), [&](size_t i) {
    FileAction& file = draft.added[i];
    CheckIsStored(target.log(), file);
    // Numbering its rows takes their count.
    if (now.features().numbers_rows() && !file.base_row_id) {
      const size_t number = target.NumberOf(FileIdOf(now.location(), ResolveUri(now.location(), file.path)));
      file.statistics = Loosened(file.statistics, target.StoredRowCount(target.files()[number]));
    }
  });
  // A batch that is undone can be sent again. No action takes a number away, so -1 stands for none.
  const std::map<std::string, Json> earlier = target.log().Txns();
  for (const auto& [app, txn] : now.log().Txns()) {
    const Json number = earlier.contains(app) ? earlier.at(app).at("version") : Json(-1);
    if (app != kLedgerApp && number != txn.at("version")) draft.txns.push_back({{"appId", app}, {"version", number}});
  }
  Json metadata = target.log().metadata();
  for (const auto& entry : now.features().properties()) {
    if (std::ranges::any_of(kLasting, [&](const char* start) { return entry.first.starts_with(start); }))
      metadata["configuration"][entry.first] = entry.second;
  }
  if (metadata != now.log().metadata()) draft.metadata = std::move(metadata);
  return draft;
}

}  // namespace

ServiceResult RestoreVersion(DeltaTable& table, const std::string& version, bool dry_run) {
  const std::shared_ptr<Storage> folder = table.snapshot().folder();
  const OverlapScope overlap(folder->is_remote());
  const TableVersion& newest = table.snapshot().log();
  const WriteSnapshot target(
      folder, ParseOptions({}, table.settings().resources),
      std::make_shared<TableVersion>(newest.table(), newest.options(), Log(*folder).Segment(version)));
  while (true) {
    const WriteSnapshot& now = table.snapshot();
    Actions draft = DraftRestore(now, target);
    ServiceResult result;
    for (int64_t undone = now.log().number(); undone > target.log().number(); --undone)
      result.instants.push_back(std::to_string(undone));
    for (const FileAction& file : draft.removed) result.files.push_back(ResolveUri("", file.path).substr(1));
    if (dry_run || result.instants.empty()) return result;

    table.Prepare({}, /*removes_rows=*/!draft.removed.empty());
    if (now.LedgerInstant() != target.LedgerInstant()) {
      now.ledger().Prune("", {}, /*is_thorough=*/false);
      target.ledger().Store(table.NextInstant(), {});
      draft.txns.push_back({{"appId", kLedgerApp}, {"version", now.log().number() + 1}});
    }
    if (const CommitOutcome lost = table.PublishAlone(draft)) {
      table.Yield(*lost);
      continue;
    }
    result.instant = table.snapshot().version();
    return result;
  }
}

}  // namespace lakedex::delta
