#include "write/batch_write.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "lakedex/error.h"
#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "shuffle/run.h"
#include "write/core/change.h"
#include "write/core/counts.h"
#include "write/core/file_change.h"
#include "write/core/group_changes.h"
#include "write/core/settings.h"
#include "write/core/stage_clock.h"
#include "write/core/txn.h"
#include "write/plan/overwrite.h"
#include "write/plan/packing.h"
#include "write/plan/prepared_rows.h"
#include "write/prepare/batch_rules.h"
#include "write/staged/staged_rows.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

class BatchWrite {
 public:
  BatchWrite(WritableTable& table, const RowsForTable& rows, bool may_unlock)
      : table_(table),
        rows_for_(rows),
        may_unlock_(may_unlock),
        commit_{.warnings = table.settings().warnings},
        clock_(commit_) {}

  Commit Run() && {
    if (table_.is_new()) {  // Taking the lock makes the folder, which bad rows must not do.
      Prepare();
      table_.Lock();
    }
    std::optional<Committed> done;
    try {
      done = RunChange(table_, [&] { return Plan(); });
    } catch (const Error& error) {
      // An index may refuse the table's keys only now, and the table must not be left bound to it.
      if (error.kind() == ErrorKind::kInvalidArgument) table_.Withdraw();
      throw;
    }
    if (!commit_.replayed) AddCounts(plan_.counts, commit_);
    if (!done) return std::move(commit_);
    commit_.instant = done->instant;
    for (const FileChange& file : done->files) {
      commit_.files_written += file.path.empty() ? 0 : 1;
      commit_.files_spliced += file.is_spliced ? 1 : 0;
      commit_.bytes_written += file.size_bytes;
      commit_.bytes_copied += file.copied_bytes;
    }
    std::ranges::move(done->warnings, std::back_inserter(commit_.warnings));
    clock_.EndStage("commit");
    return std::move(commit_);
  }

  Commit Count() && {
    commit_.replayed = IsReplay();
    if (commit_.replayed) return std::move(commit_);
    Prepare();
    plan_ = rows_->Route(table_.snapshot());
    PlanReplacement(table_.snapshot());
    AddCounts(plan_.counts, commit_);
    return std::move(commit_);
  }

 private:
  /// Bad rows are refused here, where nothing has changed yet.
  void Prepare() {
    const WritableSnapshot& table = table_.snapshot();
    rows_.reset();
    const WriteInput input = rows_for_(table);
    rules_ = std::make_shared<BatchRules>(table, input);
    source_ = input.source;
    const bool may_outgrow_memory =
        (rules_->needs_whole_rows || (input.is_partial() && (rules_->by_key_alone || rules_->traits.global))) &&
        WorkingBytes(*input.rows) * rules_->Widening() > rules_->settings.resources.limits->spill_bytes;
    const bool is_held = input.events || (input.is_held() && !may_outgrow_memory) ||
                         rules_->settings.operation == Operation::kDeletePartition;
    rows_ = is_held ? HoldRows(table, input, rules_) : StageRows(table, input, rules_);
    clock_.EndStage("prepare");
  }

  bool IsReplay() const {
    const std::optional<Txn>& txn = table_.settings().txn;
    const std::optional<Txn> stored = txn ? table_.snapshot().StoredTxn(txn->app) : std::nullopt;
    return stored && !txn->IsPast(*stored);
  }

  void Route() {
    if (!table_.is_new()) Prepare();
    table_.Recover();
    plan_ = rows_->Route(table_.snapshot());
    clock_.EndStage("locate");
  }

  std::optional<Change> Plan() {
    commit_.replayed = IsReplay();
    if (commit_.replayed) return std::nullopt;
    // A compaction moves rows, so all must be found again. It may take another to fold what a rival logged meanwhile.
    constexpr int kMostCompactions = 3;
    Route();
    for (int compactions = 0; !plan_.to_compact.empty(); ++compactions) {
      if (compactions == kMostCompactions) {
        Fail(ErrorKind::kConflict,
             "cannot write to {}: the file group '{}' must be compacted first, and a pending service has it. Finish "
             "that with Spark.",
             table_.snapshot().location(), plan_.to_compact[0].file_id);
      }
      table_.Compact(plan_.to_compact);
      clock_.EndStage("compact");
      commit_.replayed = IsReplay();
      if (commit_.replayed) return std::nullopt;
      Route();
    }

    const WritableSnapshot& table = table_.snapshot();
    Change change = {.replaced = PlanReplacement(table), .bytes = rows_->bytes(), .ledger = PlanLedger(table)};
    Pack(table, *rules_, plan_);
    if (rules_->by_key_alone) CheckNewPartitions();
    clock_.EndStage("plan");
    // An empty first batch is committed all the same, which gives the table its schema.
    const bool gives_schema =
        !rules_->shape.schema && rules_->format->schema.arrow && rules_->settings.operation != Operation::kDelete;
    if (plan_.groups.empty() && change.replaced.empty() && change.ledger.is_empty() && !gives_schema &&
        !(rules_->shape.schema && rules_->settings.txn))
      return std::nullopt;

    change.index = OpenWriteIndex(rules_->settings.index, table, rules_->settings.options);
    change.transaction =
        table_.NewTransaction({rules_->format->schema, rules_->traits, Scope(), plan_.groups, change.replaced,
                               may_unlock_ && !rules_->settings.txn && change.ledger.is_empty(), rules_->tracks_keys,
                               WillHaveDistinctKeys(), !change.ledger.is_empty(), plan_.counts, rows_->held_keys()});
    for (const GroupPlan& group : plan_.groups) {
      change.files.push_back(change.transaction->NameFile(group));
      change.bytes += group.BytesToCopy();
    }
    change.run_tasks = [&](const Change& planned) {
      FileChanges done =
          rows_->Write(table, {rules_->format->schema, planned.transaction->instant(), rules_->gives_keys},
                       plan_.groups, planned.files);
      clock_.EndStage("write");
      return done;
    };
    return change;
  }

  /// Overwriting the whole table is a new start, which owes nothing to its source or to its deletes.
  LedgerEdit PlanLedger(const WritableSnapshot& table) {
    LedgerEdit edit = std::move(plan_.ledger);
    if (rules_->settings.operation == Operation::kInsertOverwriteTable && table.ledger().exists())
      edit = {.source = SourceState(), .forgets_deletes = !source_};
    if (source_) edit.source = source_;
    return edit;
  }

  /// The file groups that an overwrite retires. Its rows then go to new ones.
  std::vector<FileSlice> PlanReplacement(const WritableSnapshot& table) {
    const Operation operation = rules_->settings.operation;
    if (!ReplacesGroups(operation)) return {};
    const std::set<std::string>& partitions = rows_->partitions();
    std::vector<FileSlice> replaced = operation == Operation::kInsertOverwriteTable
                                          ? table.AllSlices()
                                          : table.SlicesOf({partitions.begin(), partitions.end()});
    plan_.counts.deleted = CountRows(table, replaced);
    for (GroupPlan& group : plan_.groups) {
      group.slice.reset();
      group.to_log = false;
    }
    return replaced;
  }

  /// Rows that were found by key alone show their partitions only once they are completed.
  void CheckNewPartitions() const {
    std::map<std::string, PartitionRows> named;
    for (const GroupPlan& group : plan_.groups) {
      if (!group.slice) named[group.partition] = {group.partition};
    }
    const auto partitions = std::views::values(named);
    rules_->format->CheckPartitions({partitions.begin(), partitions.end()});
  }

  ConflictScope Scope() const {
    if (ReplacesGroups(rules_->settings.operation)) return {.is_whole_table = true, .adds_keys = true};
    const auto adds_keys = [](const GroupPlan& group) { return !group.slice || group.inserts + group.packed > 0; };
    return {.is_whole_table = rules_->traits.global || !rules_->traits.implicit_with_storage || rules_->by_key_alone,
            .partitions = rows_->partitions(),
            .adds_keys = std::ranges::any_of(plan_.groups, adds_keys)};
  }

  std::optional<bool> WillHaveDistinctKeys() const {
    if (rules_->has_distinct_keys) return !plan_.repeats_keys;
    const bool removes_rows = plan_.counts.deleted > 0 || std::ranges::any_of(plan_.groups, [](const GroupPlan& group) {
                                return group.deletes > 0;
                              });
    return removes_rows ? std::nullopt : std::optional(false);
  }

  WritableTable& table_;
  const RowsForTable& rows_for_;
  bool may_unlock_;
  Commit commit_;
  StageClock clock_;
  std::shared_ptr<const BatchRules> rules_;
  std::unique_ptr<PreparedRows> rows_;
  std::optional<SourceState> source_;
  WritePlan plan_;
};

}  // namespace

Commit CountBatch(WritableTable& table, const RowsForTable& rows) {
  return BatchWrite(table, rows, /*may_unlock=*/false).Count();
}

Commit WriteBatch(WritableTable& table, const RowsForTable& rows, bool may_unlock) {
  return BatchWrite(table, rows, may_unlock).Run();
}

}  // namespace lakedex
