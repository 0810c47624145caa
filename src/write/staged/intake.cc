#include "write/staged/intake.h"

#include <arrow/table.h>

#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "source/hudi/meta_columns.h"

namespace lakedex {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PartitionSeen, first_row, working_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Intake, routed, binned, partitions)

namespace {

constexpr const char* kIntakeJob = "take in rows";

void AddSeen(const std::string& partition, const PartitionSeen& seen, Intake& intake) {
  intake.partitions.try_emplace(partition, PartitionSeen{seen.first_row}).first->second.working_bytes +=
      seen.working_bytes;
}

/// The batch's rows, and the columns of the input that say what to do with them.
TablePtr ToPrepareAgain(const BatchRules& rules, const InputRows& input, const Batch& batch, const ColumnPtr& numbers) {
  TablePtr rows = batch.rows;
  const auto put_first = [&](const std::string& name, const ColumnPtr& column) {
    rows = Unwrap(rows->AddColumn(0, arrow::field(name, column->type()), column));
  };
  const ColumnPtr marks = input.rows->GetColumnByName(hudi::kIsDeleted);
  if (marks && !rows->GetColumnByName(hudi::kIsDeleted) && rules.settings.operation != Operation::kDelete)
    put_first(hudi::kIsDeleted, Conform(marks, arrow::Field(hudi::kIsDeleted, arrow::boolean()), input.origin));
  if (rules.generator.key_fields.empty() && !rules.has_new_keys)
    put_first(hudi::kMetaColumns[hudi::kKeyColumn], batch.key_column);
  put_first("", numbers);
  return rows;
}

std::vector<BinnedRow> BinsOf(const KeyBatch& batch, const Binning& binning) {
  std::vector<BinnedRow> rows(batch.keys.size());
  ParallelFor(batch.partitions.size(), [&](size_t i) {
    const PartitionRows& partition = batch.partitions[i];
    for (const int64_t row : partition.rows)
      rows[row] = {binning.BinOf(partition.partition, batch.keys[row]), static_cast<uint32_t>(row)};
  });
  return rows;
}

Intake TakeIn(const BatchSite& site, RowSource source, const Binning& binning, int64_t first_number) {
  const BatchRules& rules = site.rules();
  Intake intake;
  RowCutter cutter(std::move(source));
  Step step(kIntakeJob, Step::kSomeRows);
  for (int64_t done = 0; true; ReleaseFreedMemory()) {
    const InputRows piece = {cutter.Take(CurrentLimits()->spill_bytes), rules.origin};
    if (!piece.rows) return intake;
    Batch batch = AfterRows(done, [&] { return rules.Prepare(site.table(), piece); });
    const int64_t row_bytes = WorkingBytes(*batch.rows) / batch.rows->num_rows();
    for (const auto& [partition, rows] : batch.keys.partitions)
      AddSeen(partition, {done + rows[0], row_bytes * std::ssize(rows)}, intake);
    std::vector<int64_t> numbers(batch.keys.keys.size());
    std::iota(numbers.begin(), numbers.end(), first_number + done);
    done += piece.rows->num_rows();
    step.Advance(piece.rows->num_rows());
    if (rules.combines || rules.asks_index) {
      const TablePtr rows = ToPrepareAgain(rules, piece, batch, NumberColumn(std::move(numbers)));
      intake.binned.push_back(BinnedRun::Write(site.scratch(), *rows, BinsOf(batch.keys, binning)));
    } else {
      Resolution resolution = rules.Resolve(site.table(), batch, {}, {});
      intake.routed.push_back(Routed::Write(site, batch, std::move(resolution), numbers));
    }
  }
}

nlohmann::json TakeInPart(const Order& order) {
  constexpr int kRowBits = 40;
  if (!order.rows) Reject("RunOnParts() must give RunWorkerTask() the rows of a part");
  try {
    return TakeIn(BatchSite(order), RowsOf(order.rows), order.task, order.part << kRowBits);
  } catch (const Error& error) {
    Fail(error.kind(), "part {} of the rows: {}", order.part, error.what());
  }
}

}  // namespace

Intake Intake::Of(const BatchSite& site, const InputRows& input, const Binning& binning) {
  if (!input.parts) return TakeIn(site, input.replay(), binning, 0);
  Order order = site.ToOrder();
  order.job = kIntakeJob;
  order.task = binning;
  Intake all;
  for (const std::string& result : input.parts->RunOnParts(order.Pack())) {
    auto part = UnpackResult(result).get<Intake>();
    std::ranges::move(part.routed, std::back_inserter(all.routed));
    std::ranges::move(part.binned, std::back_inserter(all.binned));
    for (const auto& [partition, seen] : part.partitions) AddSeen(partition, seen, all);
  }
  return all;
}

void AddIntakeJobs(Jobs& jobs) { jobs[kIntakeJob] = TakeInPart; }

}  // namespace lakedex
