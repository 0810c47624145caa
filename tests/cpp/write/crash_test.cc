// Fails each change to storage in turn, and holds the table to its old or its new rows.

#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <set>

#include "base/errors.h"
#include "lakedex/table.h"
#include "source/hudi/file_names.h"
#include "source/hudi/metadata/index_definitions.h"
#include "source/hudi/snapshot.h"
#include "support/faulty_storage.h"
#include "support/scratch_folder.h"
#include "write/check/check.h"
#include "write/write.h"

namespace lakedex {
namespace {

using Rows = std::multiset<std::string>;

TablePtr Batch(std::string_view json) {
  const TypePtr type = arrow::struct_({{"id", arrow::utf8()}, {"part", arrow::utf8()}, {"value", arrow::utf8()}});
  return Unwrap(arrow::Table::FromChunkedStructArray(AsColumn(Unwrap(arrow::json::ArrayFromJSONString(type, json)))));
}

Rows ReadValues(const Storage& table) {
  const TablePtr rows = Table::Open(table.Locate("")).NewScan().ToTable();
  std::vector<std::string_view> values;
  AppendViews(*rows->GetColumnByName("value"), values);
  return {values.begin(), values.end()};
}

std::vector<std::string> Problems(const std::shared_ptr<Storage>& folder) {
  std::vector<std::string> messages;
  for (const Problem& problem : CheckTable(folder, {}, /*repair=*/false).problems) messages.push_back(problem.message);
  return messages;
}

/// No instant is pending and no file belongs to an instant that failed.
void ExpectNoLeftovers(const std::shared_ptr<Storage>& folder) {
  const auto table = hudi::Snapshot::Open(folder);
  for (const hudi::Instant& instant : table->timeline().instants())
    EXPECT_TRUE(instant.is_completed()) << instant.paths.back();
  EXPECT_THAT(folder->ListNames(".hoodie/.temp"), testing::IsEmpty());
  for (const std::string& partition : table->Partitions()) {
    for (const std::string& name : folder->ListNames(partition)) {
      const auto file = hudi::ParseFileName(name);
      EXPECT_TRUE(!file || table->timeline().FindCommit(file->instant) != nullptr) << name;
    }
  }
}

/// Whether the table has a record index, or gets one in the write that fails.
enum class RecordIndex : uint8_t { kNone, kKept, kBuilt };

struct Scenario {
  const char* index;
  const char* table_type;
  bool dies;  ///< Else the one change fails and the others work.
  RecordIndex record_index = RecordIndex::kNone;
};

class CrashTest : public testing::TestWithParam<Scenario> {
 protected:
  /// Every write compacts, cleans and, where it can, splits its buckets.
  static WriteOptions Settings(bool with_services) {
    WriteOptions options = {
        .key = {"id"}, .partition_by = {"part"}, .table_type = GetParam().table_type, .index = GetParam().index};
    options.options = {{"hoodie.table.services.enabled", with_services ? "true" : "false"},
                       {"hoodie.compact.inline.max.delta.commits", "1"},
                       {"hoodie.clean.fileversions.retained", "1"}};
    if (GetParam().record_index == RecordIndex::kBuilt && !with_services) options.index.clear();
    if (GetParam().record_index != RecordIndex::kNone)
      options.options["hoodie.metadata.compact.max.delta.commits"] = "2";
    if (options.index == "consistent_bucket") {
      options.options.insert({{"hoodie.bucket.index.num.buckets", "1"},
                              {"hoodie.bucket.index.max.num.buckets", "2"},
                              {"hoodie.bucket.index.split.threshold", "1e-9"},
                              {"hoodie.clustering.inline", "true"},
                              {"hoodie.clustering.inline.max.commits", "1"}});
    }
    return options;
  }
};

TEST_P(CrashTest, LeavesOldOrNewRowsAndTheNextWriteRecovers) {
  const ScratchFolder original;
  WriteRows(original.shared(), Batch(R"([["1", "a", "old 1"], ["2", "a", "old 2"]])"), Settings(false));
  const TablePtr changes = Batch(R"([["1", "a", "new 1"], ["3", "b", "new 3"]])");
  const Rows before = {"old 1", "old 2"};
  const Rows after = {"new 1", "old 2", "new 3"};

  int budget = 0;
  for (bool failed = true; failed; ++budget) {
    SCOPED_TRACE(budget);
    const ScratchFolder table;
    std::filesystem::copy(original->Locate(""), table->Locate(""), std::filesystem::copy_options::recursive);
    std::atomic<int> made = 0;
    const auto faulty = FaultyStorage(table.shared(), [&] {
      const int number = made++;
      if (number == budget || (number > budget && GetParam().dies)) Fail(ErrorKind::kIo, "simulated fault");
    });
    bool returned = false;
    try {
      returned = WriteRows(faulty, changes, Settings(true)).instant.has_value();
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("simulated fault"));
    }
    failed = made > budget;
    EXPECT_EQ(ReadValues(*table), returned ? after : before);
    EXPECT_THAT(Problems(table.shared()), testing::IsEmpty());

    EXPECT_THAT(WriteRows(FaultyStorage(table.shared(), [] {}), changes, Settings(true)).warnings, testing::IsEmpty());
    EXPECT_EQ(ReadValues(*table), after);
    ExpectNoLeftovers(table.shared());
    EXPECT_THAT(Problems(table.shared()), testing::IsEmpty());
    EXPECT_EQ(hudi::RecordIndexName(*hudi::Snapshot::Open(table.shared())).empty(),
              GetParam().record_index == RecordIndex::kNone);
  }
  EXPECT_GT(budget, 20);
}

INSTANTIATE_TEST_SUITE_P(Writes, CrashTest,
                         testing::Values(Scenario{"simple", "cow", true}, Scenario{"simple", "cow", false},
                                         Scenario{"consistent_bucket", "mor", true},
                                         Scenario{"consistent_bucket", "mor", false},
                                         Scenario{"record", "cow", true, RecordIndex::kBuilt},
                                         Scenario{"partitioned_record", "mor", true, RecordIndex::kKept}),
                         [](const auto& info) {
                           return fmt::format("{}_{}", info.param.index, info.param.dies ? "dies" : "fails");
                         });

TEST(RivalWriter, MakesTheCommitFailAndLeaveNothing) {
  const ScratchFolder table;
  const WriteOptions options = {.key = {"id"}};
  WriteRows(table.shared(), Batch(R"([["1", "a", "old"]])"), options);
  const std::vector<std::string> files = table->ListNames("");
  const auto rival =
      FaultyStorage(table.shared(), [&] { table->Put(".hoodie/timeline/29990101000000000.commit.requested", ""); });
  try {
    WriteRows(rival, Batch(R"([["1", "a", "new"]])"), options);
    FAIL() << "the write did not notice";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kConflict);
  }
  EXPECT_EQ(ReadValues(*table), Rows{"old"});
  EXPECT_EQ(table->ListNames(""), files);
}

}  // namespace
}  // namespace lakedex
