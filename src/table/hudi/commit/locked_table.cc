#include "table/hudi/commit/locked_table.h"

#include "base/interrupt.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "lakedex/error.h"
#include "storage/lock_wait.h"
#include "table/hudi/commit/rollback.h"
#include "table/hudi/indexes/bucket_hash.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/options/table_setup.h"
#include "table/hudi/write/index_fit.h"

namespace lakedex::hudi {
namespace {

void Try(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): later upkeep repeats it.
  }
}

}  // namespace

LockedTable::LockedTable(std::shared_ptr<Storage> folder, const Settings& settings,
                         std::optional<TableConfig> new_config)
    : folder_(std::move(folder)),
      given_(settings.options),
      settings_(std::make_shared<Settings>(settings)),
      new_config_(std::move(new_config)),
      patience_(folder_->options()) {}

void LockedTable::Look() {
  Refresh();
  snapshot_->config().CheckWritable(*folder_);
  if (const std::vector<std::string> vectors = snapshot_->VectorColumns(); !vectors.empty()) {
    Fail(ErrorKind::kUnsupported,
         "cannot write to {}: its column '{}' is a VECTOR, which lakedex only reads. Write it with Spark.",
         snapshot_->location(), vectors[0]);
  }
  if (!is_new()) CheckOptionsFitTable(*folder_, snapshot_->config(), given_);
  snapshot_->timeline().zone().CheckWritable(*folder_);
  stored_.emplace(*snapshot_, given_);
  settings_->Adopt(*stored_);
  snapshot_->metadata_settings();
}

void LockedTable::LockAsFound() {
  Relock();
  if (is_new() && TableConfig::Load(*folder_)) new_config_.reset();
  Look();
  AwaitMetadataTable();
}

void LockedTable::FitIndex() {
  if (stored_->is_settled()) return;
  if (Options shown = BucketOptionsShown(*snapshot_, settings_->options, stored_->is_named()); !shown.empty()) {
    given_.merge(shown);
    Look();
  }
  if (!given_.contains(kKnownPartitionsOption)) CheckIndexFitsFiles(*snapshot_, settings_->index, *OpenIndex());
}

void LockedTable::Tidy(std::vector<std::function<void()>> steps) {
  const Uninterruptible uninterruptible;
  folder_->is_remote() ? void(std::ranges::move(steps, std::back_inserter(tidying_)))
                       : void(std::ranges::for_each(steps, Try));
}

void LockedTable::Unlock() {
  if (tidying_.empty()) return lock_.reset();
  const Uninterruptible uninterruptible;
  std::vector<std::function<void()>> steps = std::exchange(tidying_, {});
  steps.emplace_back([&] { lock_.reset(); });
  ParallelWait(steps.size(), [&](size_t i) { Try(steps[i]); });
}

void LockedTable::Store() {
  if (is_new()) snapshot_->config().Store(*folder_);
  new_config_.reset();
  stored_->Store(*folder_);
  const std::optional<std::string> zone = TextOption(given_, kTimelineZoneOption);
  if (!zone || snapshot_->config().uses_utc()) return;
  TimelineNotes notes = TimelineNotes::Load(*folder_);
  if (std::exchange(notes.zone, *zone) != *zone) notes.Store(*folder_);
}

void LockedTable::Recover() {
  while (RollBackOneDeadWrite(*snapshot_)) Refresh();
  DeleteDeadHeartbeats(*folder_);
}

void LockedTable::Pause(const LostRace& race) {
  patience_.Lose(snapshot_->location(), race);
  const bool was_locked = lock_ != nullptr;
  Unlock();
  patience_.Wait();
  if (was_locked) Relock();
  Look();
}

void LockedTable::Yield(const LostRace& race) {
  Pause(race);
  AwaitMetadataTable();
  Recover();
}

void LockedTable::AwaitRivals() {
  for (size_t i = 0; i < snapshot_->timeline().instants().size();) {
    const CommitOutcome lost = CheckNoHeartbeat(*snapshot_, snapshot_->timeline().instants()[i++]);
    if (!lost) continue;
    Pause(*lost);
    i = 0;
  }
}

/// A service that Spark is running has unfinished work in the metadata table, and would list again what we drop.
void LockedTable::AwaitMetadataTable() {
  if (snapshot_->metadata_settings().builds || !MetadataPartitions(*snapshot_).empty()) AwaitRivals();
}

const Instant* LockedTable::ReadyPlan(const std::string& time) {
  while (true) {
    const Instant* plan = snapshot_->timeline().Find(time);
    if (plan == nullptr || plan->state != State::kInflight)
      return plan != nullptr && !plan->is_completed() ? plan : nullptr;
    if (const CommitOutcome lost = CheckNoHeartbeat(*snapshot_, *plan)) {
      Yield(*lost);
    } else {
      RollBackAttempt(*snapshot_, *plan);
      Refresh();
    }
  }
}

}  // namespace lakedex::hudi
