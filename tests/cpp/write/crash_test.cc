// Fails each change to storage in turn, in every operation, and holds the table to its old or its new rows.

#include <gmock/gmock.h>

#include <iostream>

#include "base/errors.h"
#include "storage/open/open.h"
#include "support/effort.h"
#include "support/simulated_disk.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/snapshot/snapshot.h"
#include "write/crash_operations.h"
#include "write/files/stored_files.h"

namespace lakedex::crash {
namespace {

using Fate = SimulatedDisk::Fate;
using Files = SimulatedDisk::Files;
using testing::IsEmpty;

enum class Fault : uint8_t {
  kKill,            ///< The process dies halfway through the change.
  kPowerCut,        ///< It dies before the change, and all that is not synced is lost.
  kUnevenPowerCut,  ///< It dies halfway through, and some of what is not synced is lost or torn.
  kDiskFull,        ///< The change is torn, and from then on only those work that take no space.
  kRefusal,         ///< This change alone fails.
  kFalseAlarm,      ///< It lands, and reports failure.
};
constexpr int kFaults = 6;

bool Dies(Fault fault) { return fault <= Fault::kUnevenPowerCut; }

Fate FateOf(Fault fault, int steps_past_fault, const SimulatedDisk::Change& change) {
  if (steps_past_fault < 0) return Fate::kDone;
  if (steps_past_fault > 0)
    return Dies(fault) || (fault == Fault::kDiskFull && change.takes_space) ? Fate::kRefused : Fate::kDone;
  if (fault == Fault::kFalseAlarm) return Fate::kLands;
  return fault == Fault::kPowerCut || fault == Fault::kRefusal ? Fate::kRefused : Fate::kTorn;
}

/// No write is pending, and no file or marker belongs to one that failed.
void ExpectNoLeftovers() {
  const auto table = hudi::Snapshot::Open(OpenStorage(kTable, {}));
  std::set<std::string> planned;
  for (const hudi::Instant& instant : table->timeline().instants()) {
    if (instant.is_completed()) continue;
    planned.insert(instant.time);  // A service's plan waits for its next run.
    EXPECT_THAT(instant.action, testing::AnyOf("compaction", "clean", "savepoint")) << instant.paths.back();
  }
  EXPECT_THAT(table->storage().ListNames(".hoodie/.temp"), testing::IsSubsetOf(planned));
  for (const std::string& partition : table->Partitions()) {
    for (const std::string& name : table->storage().ListNames(partition)) {
      const auto file = hudi::ParseFileName(name);
      EXPECT_TRUE(!file || table->IsCommitted(file->instant) || planned.contains(file->instant)) << name;
    }
  }
}

/// Cleaning leaves no data file but the live ones.
void ExpectNoLeftoversOnceCleaned(const Kind& kind) {
  const Table table = Open(NoRetention(kind));
  table.Compact();
  table.Clean();
  const auto is_data = [](const std::string& name) {
    return (!name.starts_with('_') && name != "metadata") || name == "_change_data";
  };
  EXPECT_EQ(ListStoredFiles(*OpenStorage(kTable, {}), is_data).size(), table.Files().size());
}

void ExpectSound(const Rows& rows) {
  EXPECT_EQ(ReadRows(), rows);
  for (const Problem& problem : Table::Open(kTable).Check().problems) ADD_FAILURE() << problem.message;
}

class Trials {
 public:
  Trials(const Operation& operation, const Kind& kind) : operation_(operation), kind_(kind) {
    SimulatedDisk disk;
    operation_.prepare(kind_);
    before_ = ReadRows();
    start_ = disk.files();
    disk.SetFates([&](const SimulatedDisk::Change&) { return ++steps_, Fate::kDone; });
    operation_.run(kind_);
    disk.SetFates(nullptr);
    after_ = ReadRows();
    end_synced_ = disk.synced_files();
  }

  int steps() const { return steps_; }

  void ExpectDurableOnReturn() const {
    const SimulatedDisk disk(end_synced_);
    ExpectSound(after_);
  }

  void Run(int step, Fault fault, std::mt19937_64& random) const {
    SCOPED_TRACE(fmt::format("step {}, fault {}", step, static_cast<int>(fault)));
    std::vector<Rows> allowed = {before_, after_};
    std::string place;
    const SimulatedDisk disk(RunToFault(step, fault, random, allowed, place));
    SCOPED_TRACE(place);
    EXPECT_NO_THROW({
      const Rows seen = ReadRows();
      EXPECT_THAT(allowed, testing::Contains(seen));
      Recover(seen, /*repeats=*/random() % 2 == 0);
    });
  }

 private:
  /// Gives the files that the next process finds, and narrows `allowed` by what the caller was told.
  Files RunToFault(int step, Fault fault, std::mt19937_64& random, std::vector<Rows>& allowed,
                   std::string& place) const {
    SimulatedDisk disk(start_);
    disk.SetFates([&, next = 0](const SimulatedDisk::Change& change) mutable {
      if (next == step) place = change.path;
      return FateOf(fault, next++ - step, change);
    });
    try {
      operation_.run(kind_);
      allowed = {after_};
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("simulated fault"));
      if (error.kind() != ErrorKind::kCommitUnknown) allowed = {before_};
    }
    if (fault == Fault::kPowerCut) return disk.synced_files();
    return fault == Fault::kUnevenPowerCut ? disk.FilesAfterPowerCut(random) : disk.files();
  }

  /// The next writer has the same thing to do, or another.
  void Recover(Rows rows, bool repeats) const {
    if (repeats && rows == before_) {
      try {
        operation_.run(kind_);
      } catch (const Error& error) {
        // It may have been done, if it changes no rows: the index exists already, say.
        if (before_ != after_ || (error.kind() != ErrorKind::kInvalidArgument && error.kind() != ErrorKind::kNotFound))
          throw;
      }
      rows = after_;
    }
    EXPECT_THAT(WriteOneMore(kind_, rows).warnings, IsEmpty());
    ExpectSound(rows);
    kind_.format == "hudi" ? ExpectNoLeftovers() : ExpectNoLeftoversOnceCleaned(kind_);
  }

  const Operation& operation_;
  const Kind kind_;
  Files start_;
  Files end_synced_;
  Rows before_;
  Rows after_;
  int steps_ = 0;
};

/// A round is each step of the operation on one kind of table, with the faults in rotation. The effort is the number
/// of rounds; with enough, every step meets every fault on every kind.
void Sweep(const Operation& operation, std::vector<Kind> kinds) {
  std::seed_seq seed(operation.name.begin(), operation.name.end());
  std::mt19937_64 random(std::mt19937_64(seed)() + Seed());
  std::erase_if(kinds, std::not_fn(operation.applies_to));
  std::ranges::shuffle(kinds, random);
  int64_t points = 0;
  for (int64_t round = 0; round < std::min(Effort(), std::ssize(kinds) * kFaults) && !testing::Test::HasFailure();
       ++round) {
    const Kind& kind = kinds[round % kinds.size()];
    SCOPED_TRACE(kind.ToString());
    const Trials trials(operation, kind);
    ASSERT_GT(trials.steps(), 0);
    trials.ExpectDurableOnReturn();
    const int64_t shift =
        round % std::ssize(kinds) + round / std::ssize(kinds) + static_cast<int64_t>(Seed() % kFaults);
    const int stride = static_cast<int>(Stride());
    for (int step = Seed() % stride; step < trials.steps() && !testing::Test::HasFailure(); step += stride, ++points)
      trials.Run(step, static_cast<Fault>((step + shift) % kFaults), random);
  }
  std::cout << operation.name << ": " << points << " crash points\n";
}

class CrashTest : public testing::TestWithParam<Operation> {};

TEST_P(CrashTest, LeavesOldOrNewRowsAndTheNextWriterRecovers) {
  Sweep(GetParam(), Kinds());
  Sweep(GetParam(), DeltaKinds());
  Sweep(GetParam(), IcebergKinds());
}

INSTANTIATE_TEST_SUITE_P(EveryOperation, CrashTest, testing::ValuesIn(Operations()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace lakedex::crash
