// Writers, services and readers at work on one table, on real files.

#include <arrow/array.h>
#include <arrow/table.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <atomic>
#include <iostream>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "base/columns.h"
#include "base/errors.h"
#include "lakedex/table.h"
#include "support/effort.h"
#include "support/json_rows.h"
#include "support/scratch_folder.h"

namespace lakedex {
namespace {

constexpr int kWriters = 8;
constexpr int kKeys = 40;
constexpr int kPartitions = 8;

/// The value of each key, or in a change -1 to delete it.
using State = std::map<int64_t, int64_t>;

TablePtr ToRows(const State& change) {
  std::string json;
  for (const auto& [key, value] : change)
    json += fmt::format("{}[{},{},{}]", json.empty() ? "" : ",", key, key % kPartitions, value);
  const TypePtr type = arrow::struct_({{"id", arrow::int64()}, {"part", arrow::int64()}, {"value", arrow::int64()}});
  return RowsFromJson(type, "[" + json + "]");
}

State Read(const Table& table, const std::vector<std::string>& indexes = {}) {
  const TablePtr rows =
      table.NewScan({.columns = {{"id", "value"}}, .where = "value >= 0", .indexes = indexes}).ToTable();
  const auto keys = std::static_pointer_cast<arrow::Int64Array>(Contiguous(*rows->column(0)));
  const auto values = std::static_pointer_cast<arrow::Int64Array>(Contiguous(*rows->column(1)));
  State state;
  for (int64_t row = 0; row < rows->num_rows(); ++row)
    EXPECT_TRUE(state.emplace(keys->Value(row), values->Value(row)).second)
        << "key " << keys->Value(row) << " is doubled";
  return state;
}

struct Written {
  State change;
  Commit commit;
};

/// What the threads did and saw.
class Journal {
 public:
  void Add(State change, Commit commit) {
    const std::scoped_lock lock(mutex_);
    EXPECT_THAT(commit.warnings, testing::IsEmpty());
    if (const auto instant = commit.instant) written_[*instant] = {std::move(change), std::move(commit)};
  }
  void Saw(State state) {
    const std::scoped_lock lock(mutex_);
    seen_.insert(std::move(state));
  }

  /// Applies the commits one by one, in the order in which they completed. Each must have found the keys that the model
  /// then has, and each reader must have seen one of its states.
  State Replay(std::vector<HistoryEntry> history) {
    std::ranges::stable_sort(history, {}, &HistoryEntry::completed_at);
    State model;
    for (const HistoryEntry& entry : history) {
      const auto found = written_.extract(entry.instant);
      if (!found) continue;
      int64_t inserted = 0;
      int64_t deleted = 0;
      for (const auto& [key, value] : found.mapped().change) {
        if (value < 0) deleted += static_cast<int64_t>(model.erase(key));
        if (value >= 0 && model.insert_or_assign(key, value).second) ++inserted;
      }
      const Commit& commit = found.mapped().commit;
      if (commit.unchecked == 0) {
        EXPECT_EQ(commit.inserted, inserted) << entry.instant;
        EXPECT_GE(commit.deleted, deleted) << entry.instant;
      }
      seen_.erase(model);
    }
    EXPECT_EQ(written_.size(), 0) << "commits that were reported are missing";
    EXPECT_THAT(seen_, testing::IsEmpty()) << "readers saw states that never were";
    return model;
  }

  size_t commits() const { return written_.size(); }
  size_t states_seen() const { return seen_.size(); }

 private:
  std::mutex mutex_;
  std::map<std::string, Written> written_;
  std::set<State> seen_;
};

class RivalsTest : public testing::TestWithParam<std::tuple<std::string, std::string, std::string>> {
 protected:
  /// Half of the writers let go of the lock whenever they may.
  WriteOptions OptionsOf(int writer, bool deletes) const {
    WriteOptions options = {
        deletes ? "delete" : "upsert", {"id"}, {}, {"part"}, std::get<0>(GetParam()), std::get<1>(GetParam()), shared_,
        std::get<2>(GetParam())};
    if (writer % 2 == 0 && options.format == "hudi") options.options["lakedex.write.unlock.bytes"] = "0";
    if (options.index == "bucket") options.options["hoodie.bucket.index.num.buckets"] = "2";
    return options;
  }

  void WriteMany(int writer) {
    std::mt19937_64 random(Seed() * kWriters + writer);
    for (int64_t round = 0; round < 4 * Effort(); ++round) {
      const bool deletes = round > 0 && random() % 4 == 0;
      State change;
      for (int i = 0; i < 2; ++i)
        change[static_cast<int64_t>(random() % kKeys)] = deletes ? -1 : round * kWriters + writer;
      journal_.Add(change, Write(path_, ToRows(change), OptionsOf(writer, deletes)));
    }
  }

  /// A read that outlasts the versions that the cleaner retains may fail, but must not be wrong.
  template <typename Function>
  std::jthread Repeatedly(Function step, bool may_lose_files = false) {
    return std::jthread([=, table = Table::Open(path_, shared_)](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
        try {
          step(table);
        } catch (const Error& error) {
          EXPECT_TRUE(may_lose_files) << error.what();
          EXPECT_THAT(error.what(), testing::ContainsRegex(R"(/[0-9]/[^ /]*(\.parquet|\.log\.))"));
        }
      }
    });
  }

  const ScratchFolder folder_;
  const std::string path_ = folder_->Locate("");
  const Options shared_ =
      std::get<2>(GetParam()) == "hudi" ? Options{{"hoodie.clean.commits.retained", "8"}} : Options();
  Journal journal_;
};

TEST_P(RivalsTest, AgreeWithASerialModel) {
  const State first = {{0, 0}};
  journal_.Add(first, Write(path_, ToRows(first), OptionsOf(0, false)));
  const Table table = Table::Open(path_);
  table.CreateIndex({"by_value", {"value"}, {"id"}});
  {
    const std::array helpers = {
        Repeatedly([](const Table& own) { own.Clean(); }),
        Repeatedly([](const Table& own) { own.Compact(); }),
        Repeatedly([](const Table& own) { own.RefreshIndex("by_value"); }, true),
        Repeatedly([&](const Table& own) { journal_.Saw(Read(own)); }, true),
        Repeatedly([&](const Table& own) { journal_.Saw(Read(own, {"by_value"})); }, true),
    };
    std::vector<std::jthread> writers;
    for (int writer = 0; writer < kWriters; ++writer)
      writers.emplace_back([this, writer] { EXPECT_NO_THROW(WriteMany(writer)); });
  }
  std::cout << journal_.commits() << " concurrent commits, " << journal_.states_seen() << " states seen\n";
  EXPECT_GT(journal_.states_seen(), 1);
  EXPECT_EQ(Read(table), journal_.Replay(table.History(/*archived=*/true)));
  for (const Problem& problem : table.Check().problems) ADD_FAILURE() << problem.message;
}

INSTANTIATE_TEST_SUITE_P(EightWriters, RivalsTest,
                         testing::Values(std::tuple("cow", "simple", "hudi"), std::tuple("mor", "bloom", "hudi"),
                                         std::tuple("mor", "bucket", "hudi"), std::tuple("mor", "record", "hudi"),
                                         std::tuple("cow", "simple", "delta"), std::tuple("mor", "key", "delta"),
                                         std::tuple("cow", "simple", "iceberg"), std::tuple("mor", "key", "iceberg")),
                         [](const auto& info) { return fmt::format("{}", fmt::join(info.param, "_")); });

}  // namespace
}  // namespace lakedex
