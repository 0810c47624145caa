// Records every state through which a writer takes the disk, and plays those back between a reader's requests.

#include <gmock/gmock.h>

#include <iostream>
#include <map>

#include "base/errors.h"
#include "support/effort.h"
#include "support/simulated_disk.h"
#include "support/small_table.h"

namespace lakedex::small_table {
namespace {

using Files = SimulatedDisk::Files;

/// Nothing is kept longer than it must be.
Options Hasty() {
  Options options = kAllServices;
  options.insert({{"hoodie.keep.min.commits", "2"}, {"hoodie.keep.max.commits", "3"}});
  return options;
}

void UpdateOneKey(const Kind& kind, int times, const Options& options) {
  for (int time = 0; time < times; ++time)
    Put(kind, fmt::format(R"([["5", "d", "{} of {}"]])", time, times), "upsert", options);
}

/// The timeline no longer tells of the files of `a`, `b` and `c`.
void FillLongAgo(const Kind& kind) {
  Put(kind, R"([["1", "a", "old 1"], ["2", "a", "old 2"], ["3", "b", "old 3"], ["4", "c", "old 4"]])");
  UpdateOneKey(kind, 6, Hasty());
  Open().CreateIndex({kIndex, {"value"}});
}

void ChangeManyKeys(const Kind& kind, const Options& options) {
  Put(kind, R"([["1", "a", "new 1"], ["4", "b", "new 4"], ["6", "e", "new 6"]])", "upsert", options);
}

struct Story {
  std::string name;
  std::function<void(const Kind&)> run;
};

void PrintTo(const Story& story, std::ostream* out) { *out << story.name; }

std::vector<Story> Stories() {
  return {
      {"upserts",
       [](const Kind& kind) {
         ChangeManyKeys(kind, Hasty());
         Put(kind, R"([["2", "a", ""]])", "delete", Hasty());
         UpdateOneKey(kind, 3, Hasty());
       }},
      {"long_archiving",
       [](const Kind& kind) {
         UpdateOneKey(kind, 8, kAllServices);
         Open(Hasty()).Archive();
       }},
      {"replacements",
       [](const Kind& kind) {
         Open(Hasty()).DeletePartitions({"a", "c"});
         Put(kind, R"([["7", "f", "new 7"], ["8", "g", "new 8"]])", "insert_overwrite_table", Hasty());
       }},
      {"erasure", [](const Kind& /*kind*/) { Open().Erase("id IN ('1', '3')"); }},
      {"undoing",
       [](const Kind& kind) {
         Open().CreateSavepoint();
         ChangeManyKeys(kind, kNoServices);
         UpdateOneKey(kind, 2, kNoServices);
         Open().Rollback(Open().History().back().instant);
         Open().Restore(Open().Savepoints().at(0).instant);
         Open().DeleteSavepoint(Open().Savepoints().at(0).instant);
       }},
      {"index_upkeep",
       [](const Kind& kind) {
         ChangeManyKeys(kind, kNoServices);
         Open().RefreshIndex(kIndex);
         Open().OptimizeIndex(kIndex);
         Open().VacuumIndex(kIndex);
       }},
  };
}

std::vector<ScanOptions> Queries() {
  return {{},
          {.where = "id IN ('1', '2', '4', '7')"},
          {.columns = {{"value"}}, .where = "value > ''", .indexes = {kIndex}},
          {.since = "earliest"}};
}

/// The writer is at the state `first` when the reader starts. After `delay` requests it goes on by `pace` states for
/// each request, until it stops at `last`.
struct Schedule {
  size_t first = 0;
  size_t last = 0;
  size_t delay = 0;
  size_t pace = 1;
};

class Recording {
 public:
  Recording(const Story& story, const Kind& kind) {
    SimulatedDisk disk;
    FillLongAgo(kind);
    disk.SetFates([&](const SimulatedDisk::Change& /*change*/) {
      if (states_.empty() || states_.back() != disk.files()) states_.push_back(disk.files());
      return SimulatedDisk::Fate::kDone;
    });
    story.run(kind);
    states_.push_back(disk.files());
  }

  Schedule RandomSchedule(std::mt19937_64& random) const {
    const size_t first = random() % (states_.size() - 1);
    return {first, first + 1 + random() % (states_.size() - 1 - first), random() % 40, size_t{1} << random() % 8};
  }

  /// Planning never fails, and the rows are those of one moment. A data file may be gone by the time it is read.
  void ExpectOneVersion(size_t query, const Schedule& schedule) {
    std::optional<Rows> rows;
    Play(schedule, [&] {
      const Scan scan = Open().NewScan(Queries()[query]);
      EXPECT_THAT(scan.warnings(), testing::IsEmpty());
      try {
        rows = ValuesOf(scan);
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::ContainsRegex(R"(table/[a-g]/[^ ]*(\.parquet|\.log\.))"));
      }
    });
    if (!rows) return;
    for (size_t state = schedule.first; state <= schedule.last; ++state) {
      if (RowsAt(state, query) == rows) return;
    }
    ADD_FAILURE() << "the table never had " << testing::PrintToString(*rows);
  }

  void ExpectDescriptions(const Schedule& schedule) const {
    Play(schedule, [] { EXPECT_THAT(Open().History(), testing::Not(testing::IsEmpty())); });
    Play(schedule, [] { EXPECT_THAT(Open().History(/*archived=*/true), testing::Not(testing::IsEmpty())); });
    Play(schedule, [] { EXPECT_THAT(Open().Files(), testing::Not(testing::IsEmpty())); });
    Play(schedule, [] { EXPECT_LE(Open().Savepoints().size(), 1); });
    Play(schedule, [] { EXPECT_EQ(Open().Indexes().at(0).problem, ""); });
  }

 private:
  void Play(const Schedule& schedule, const std::function<void()>& read) const {
    SimulatedDisk disk(states_[schedule.first]);
    disk.SetRival([&, requests = size_t{0}, state = schedule.first](Files& files) mutable {
      if (requests++ < schedule.delay || state == schedule.last) return;
      state = std::min(state + schedule.pace, schedule.last);
      files = states_[state];
    });
    EXPECT_NO_THROW(read());
  }

  const Rows& RowsAt(size_t state, size_t query) {
    const auto [known, is_new] = rows_.try_emplace({state, query});
    if (is_new) {
      const SimulatedDisk disk(states_[state]);
      known->second = ValuesOf(Open().NewScan({.where = Queries()[query].where, .use_indexes = false}));
    }
    return known->second;
  }

  std::vector<Files> states_;
  std::map<std::pair<size_t, size_t>, Rows> rows_;
};

class OvertakenReaderTest : public testing::TestWithParam<Story> {};

/// A round is one kind of table. The effort is the number of rounds, and the first is on the kind with most parts.
TEST_P(OvertakenReaderTest, SeesOneVersion) {
  constexpr int64_t kSchedules = 33;
  std::seed_seq seed(GetParam().name.begin(), GetParam().name.end());
  std::mt19937_64 random(std::mt19937_64(seed)() + Seed());
  std::vector<Kind> kinds = Kinds();
  std::ranges::shuffle(kinds, random);
  kinds.insert(kinds.begin(), {"cow", "record"});
  int64_t reads = 0;
  for (int64_t round = 0; round <= Effort() && !HasFailure(); ++round) {
    const Kind& kind = kinds[round % kinds.size()];
    Recording recording(GetParam(), kind);
    for (int64_t trial = 0; trial < kSchedules / Stride() && !HasFailure(); ++trial) {
      const Schedule schedule = recording.RandomSchedule(random);
      SCOPED_TRACE(fmt::format("{}, states {} to {}, delay {}, pace {}", kind.ToString(), schedule.first, schedule.last,
                               schedule.delay, schedule.pace));
      for (size_t query = 0; query < Queries().size(); ++query, ++reads) {
        SCOPED_TRACE(query);
        recording.ExpectOneVersion(query, schedule);
      }
      recording.ExpectDescriptions(schedule);
    }
  }
  std::cout << GetParam().name << ": " << reads << " overtaken scans\n";
}

INSTANTIATE_TEST_SUITE_P(EveryStory, OvertakenReaderTest, testing::ValuesIn(Stories()),
                         [](const auto& info) { return info.param.name; });

TEST(OvertakenReader, FindsThePropertiesWhileHudiReplacesThem) {
  SimulatedDisk disk;
  Put({"cow", "simple"}, R"([["1", "a", "one"]])");
  const Table table = Open();
  const std::string path = "table/.hoodie/hoodie.properties";
  const Files whole = disk.files();
  Files backed_up = whole;
  backed_up[path + ".backup"] = backed_up.extract(path).mapped();
  for (int start = 0; start < 4; ++start) {
    for (int end = start + 1; end < 8; ++end) {
      disk.SetRival([&, request = 0](Files& files) mutable {
        files = request >= start && request < end ? backed_up : whole;
        ++request;
      });
      EXPECT_EQ(ValuesOf(table.NewScan()), Rows{"one"}) << start << " to " << end;
    }
  }
}

}  // namespace
}  // namespace lakedex::small_table
