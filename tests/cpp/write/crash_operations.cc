#include "write/crash_operations.h"

#include <arrow/type.h>
#include <gmock/gmock.h>

#include "lakedex/index_handler.h"
#include "storage/open/open.h"
#include "storage/storage.h"

namespace lakedex::crash {
namespace {

constexpr std::string_view kOldRows = R"([["1", "a", "old 1"], ["2", "a", "old 2"], ["4", "c", "old 4"]])";
constexpr std::string_view kUpdate = R"([["2", "a", "later 2"]])";
/// Under a global index, the last row moves.
constexpr std::string_view kChanges = R"([["1", "a", "new 1"], ["3", "b", "new 3"], ["4", "a", "new 4"]])";
constexpr std::string_view kNewKeys = R"([["5", "a", "new 5"], ["6", "b", "new 6"]])";

const Options kShortTimeline = {
    {"hoodie.keep.min.commits", "2"}, {"hoodie.keep.max.commits", "3"}, {"hoodie.clean.commits.retained", "1"}};
const Options kSplitBuckets = {{"hoodie.bucket.index.max.num.buckets", "4"},
                               {"hoodie.bucket.index.split.threshold", "1e-9"}};

/// Two versions of a file group, or a base file and a log.
void Fill(const Kind& kind) {
  Put(kind, kOldRows);
  Put(kind, kUpdate);
}

void FillAndCompact(const Kind& kind) {
  Fill(kind);
  Open().Compact();
}

/// As a writer leaves it that dies just before it publishes.
void FillAndDie(const Kind& kind) {
  Fill(kind);
  const std::string dead = *Put(kind, kNewKeys).instant;
  const auto timeline = OpenStorage(kTable, {})->Child(kind.version == 6 ? ".hoodie" : ".hoodie/timeline");
  for (const std::string& name : timeline->ListNames("")) {
    if (name.starts_with(dead) && name.ends_with("commit")) timeline->Delete(name);
  }
}

void FillAndAge(const Kind& kind) {
  Fill(kind);
  for (int commit = 0; commit < 4; ++commit) Put(kind, kUpdate, "upsert", kAllServices);
}

void FillAndSave(const Kind& kind) {
  Put(kind, kOldRows);
  if (kind.format == "hudi") Open().CreateSavepoint();
  Put(kind, kUpdate);
  Put(kind, kChanges);
}

std::string Saved(const Table& table) { return table.History().at(0).instant; }

void FillAndIndex(const Kind& kind) {
  Fill(kind);
  Open().CreateIndex({kIndex, {"value"}});
  Put(kind, kNewKeys);
}

void FillAndRefresh(const Kind& kind) {
  FillAndIndex(kind);
  Open().RefreshIndex(kIndex);
}

void FillAndDropIndex(const Kind& kind) {
  FillAndIndex(kind);
  Open().DropIndex(kIndex);
}

Operation::Step Writing(std::string_view rows, const char* operation, const Options& options = kNoServices) {
  return [=](const Kind& kind) { Put(kind, rows, operation, options); };
}

Operation::Step Calling(const std::function<void(const Table&)>& call, const Options& options = kNoServices) {
  return [=](const Kind&) { call(Open(options)); };
}

bool IsMergeOnRead(const Kind& kind) { return kind.table_type == "mor"; }
bool HasRecordIndex(const Kind& kind) { return kind.index.ends_with("record"); }
/// Secondary indexes know nothing of write indexes.
bool IsPlain(const Kind& kind) { return kind.index == "simple"; }

bool IsHudi(const Kind& kind) { return kind.format == "hudi"; }

Rows ValuesWithoutWarnings(const Scan& scan) {
  EXPECT_THAT(scan.warnings(), testing::IsEmpty());
  return ValuesOf(scan);
}

}  // namespace

std::vector<Operation> Operations() {
  std::vector<Operation> operations = {
      {"create", [](const Kind&) {}, Writing(kOldRows, "upsert")},
      {"upsert", Fill, Writing(kChanges, "upsert")},
      {"upsert_unlocked", Fill, Writing(kChanges, "upsert", {{"lakedex.write.unlock.bytes", "0"}}), IsHudi},
      {"upsert_spilled", Fill, Writing(kChanges, "upsert", {{"lakedex.spill.bytes", "1"}})},
      {"upsert_with_services", Fill, Writing(kChanges, "upsert", kAllServices)},
      {"upsert_after_a_crash", FillAndDie, Writing(kChanges, "upsert"), IsHudi},
      {"insert", Fill, Writing(kNewKeys, "insert")},
      {"bulk_insert", Fill, Writing(kNewKeys, "bulk_insert")},
      {"delete_keys", Fill, Writing(kUpdate, "delete")},
      {"delete_where", Fill, Calling([](const Table& table) { table.DeleteWhere("value LIKE 'old%'"); })},
      {"overwrite", Fill, Writing(kNewKeys, "insert_overwrite")},
      {"overwrite_table", Fill, Writing(kNewKeys, "insert_overwrite_table")},
      {"delete_partitions", Fill, Calling([](const Table& table) { table.DeletePartitions({"*a"}); })},
      {"erase", Fill, Calling([](const Table& table) { table.Erase("value LIKE 'old%'"); })},
      {"cluster", Fill, Calling([](const Table& table) { table.Cluster({.sort_by = {"value"}}); }),
       [](const Kind& kind) { return !kind.index.ends_with("bucket"); }},
      {"archive", FillAndAge, Calling([](const Table& table) { table.Archive(); }, kShortTimeline),
       [](const Kind& kind) { return kind.format != "iceberg" || IsMergeOnRead(kind); }},
      {"savepoint", Fill, Calling([](const Table& table) { table.CreateSavepoint(); }), IsHudi},
      {"delete_savepoint", FillAndSave, Calling([](const Table& table) { table.DeleteSavepoint(Saved(table)); }),
       IsHudi},
      {"restore", FillAndSave, Calling([](const Table& table) { table.Restore(Saved(table)); })},
      {"roll_back", Fill, Calling([](const Table& table) { table.Rollback(table.History().at(1).instant); })},
      {"build_record_index", [](const Kind& kind) { Fill({kind.table_type, "", kind.version}); },
       Writing(kChanges, "upsert"), HasRecordIndex},
      {"compact", Fill, Calling([](const Table& table) { table.Compact(); }), IsMergeOnRead},
      {"clean", FillAndCompact,
       [](const Kind& kind) { Open(IsHudi(kind) ? kAllServices : NoRetention(kind)).Clean(); }},
      {"alter", Fill, Calling([](const Table& table) { table.Alter({.add = {{"more", "bigint", "7"}}}); }),
       std::not_fn(IsHudi)},
      {"resize_buckets", Fill, Calling([](const Table& table) { table.Cluster(); }, kSplitBuckets),
       [](const Kind& kind) { return kind.index == "consistent_bucket"; }},
      {"refresh_index", FillAndIndex, Calling([](const Table& table) { table.RefreshIndex(kIndex); }), IsPlain},
      {"optimize_index", FillAndRefresh, Calling([](const Table& table) { table.OptimizeIndex(kIndex); }), IsPlain},
      {"vacuum_index", FillAndRefresh, Calling([](const Table& table) { table.VacuumIndex(kIndex); }), IsPlain},
      {"drop_index", FillAndIndex, Calling([](const Table& table) { table.DropIndex(kIndex); }), IsPlain},
      {"purge_index", FillAndRefresh, Calling([](const Table& table) { table.DropIndex(kIndex, /*purge=*/true); }),
       IsPlain},
      {"restore_index", FillAndDropIndex, Calling([](const Table& table) { table.RestoreIndex(kIndex); }), IsPlain},
  };
  for (const std::string& kind : IndexKinds()) {
    const auto create = [=](const Table& table) { table.CreateIndex({kIndex, {"value"}, {}, kind}); };
    operations.push_back({"create_" + kind + "_index", Fill, Calling(create), IsPlain});
  }
  return operations;
}

Rows ReadRows() {
  const auto folder = OpenStorage(kTable, {});
  const bool exists = folder->Exists(".hoodie/hoodie.properties") || folder->Exists("_delta_log/_last_checkpoint") ||
                      folder->Exists("_delta_log/00000000000000000000.json") ||
                      folder->Exists("metadata/v1.metadata.json");
  if (!exists || Open().schema()->num_fields() == 0) return {};
  const Table table = Open();
  Rows rows = ValuesWithoutWarnings(table.NewScan());
  for (const IndexInfo& index : table.Indexes()) {
    EXPECT_EQ(index.problem, "");
    if (index.state != "active") continue;
    EXPECT_EQ(
        ValuesWithoutWarnings(table.NewScan({.columns = {{"value"}}, .where = "value > ''", .indexes = {kIndex}})),
        rows);
  }
  return rows;
}

Commit WriteOneMore(const Kind& kind, Rows& rows) {
  rows.insert("one more");
  return Put(kind, R"([["9", "a", "one more"]])", "upsert", {{"hoodie.write.set.null.for.missing.columns", "true"}});
}

}  // namespace lakedex::crash
