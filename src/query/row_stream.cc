#include "query/row_stream.h"

#include <arrow/table.h>

#include "base/overlap.h"
#include "index/coverage.h"
#include "storage/locations.h"

namespace lakedex {
namespace {

bool IsRemote(const Scan::Plan& plan) { return !plan.splits().empty() && IsUri(plan.splits()[0]->file().location); }

/// About what a block takes, fetched and decoded.
int64_t BlockBytes(const Scan::Plan& plan) {
  constexpr int64_t kLargeRowGroupBytes = 64 << 20;
  return plan.splits().empty() ? 0
                               : 2 * std::clamp<int64_t>(plan.splits()[0]->file().size_bytes, 1, kLargeRowGroupBytes);
}

/// From remote storage it reads further ahead, so that many requests are under way.
size_t FullWindow(const Scan::Plan& plan) {
  const int64_t fitting = IsRemote(plan) ? plan.limits()->spill_bytes / 2 / BlockBytes(plan) : 0;
  return std::max<size_t>(2 * plan.limits()->threads, std::min<int64_t>(fitting, 48));
}

/// An open split holds its added rows, which may replace all of its file's.
size_t SplitsThatFit(const Scan::Plan& plan, const SourceSplit& like) {
  constexpr int64_t kDecodedBytesPerByte = 3;
  if (!like.MayAddRows()) return SIZE_MAX;
  return std::max<int64_t>(plan.limits()->spill_bytes / (kDecodedBytesPerByte * like.file().size_bytes + 1), 1);
}

}  // namespace

RowStream::RowStream(std::shared_ptr<const Scan::Plan> plan)
    : plan_(std::move(plan)),
      request_(std::make_shared<ReadRequest>(plan_->request())),
      rows_left_(request_->limit.value_or(INT64_MAX)),
      window_(request_->limit ? 1 : FullWindow(*plan_)) {  // The first block may be enough for a limit.
  request_->counters = std::make_shared<ReadCounters>();
}

SplitReader::Task RowStream::NextTask() {
  while (true) {
    if (SplitReader::Task task = current_ ? current_->Next() : nullptr) return task;
    current_ = nullptr;
    while (next_split_ < plan_->splits().size() &&
           opening_.size() < std::min(window_, SplitsThatFit(*plan_, *plan_->splits()[next_split_]))) {
      opening_.emplace_back([request = request_, plan = plan_, split = next_split_++] {
        return std::make_unique<SplitReader>(request, *plan->splits()[split], plan->PartOf(split));
      });
    }
    if (opening_.empty()) return nullptr;
    current_ = opening_.front().Take();
    opening_.pop_front();
  }
}

TablePtr RowStream::Next() {
  const LimitScope scope(plan_->limits());
  const OverlapScope overlap(IsRemote(*plan_), BlockBytes(*plan_));
  while (rows_left_ > 0) {
    while (reading_.size() < window_) {
      SplitReader::Task task = NextTask();
      if (!task) break;
      reading_.emplace_back(std::move(task));
    }
    if (reading_.empty()) break;
    TablePtr rows = reading_.front().Take();
    reading_.pop_front();
    window_ = std::min(2 * window_, FullWindow(*plan_));
    if (rows->num_rows() > rows_left_) rows = rows->Slice(0, rows_left_);
    rows_left_ -= rows->num_rows();
    if (rows->num_rows() > 0) return rows;
  }
  reading_.clear();
  opening_.clear();
  return nullptr;
}

Explanation Explain(const std::shared_ptr<const Scan::Plan>& plan) {
  Explanation result = plan->Describe();
  RowStream stream(plan);
  while (const TablePtr rows = stream.Next()) result.rows += rows->num_rows();
  const std::vector<SplitPtr> all = AllSplits(plan->snapshot());
  int64_t all_bytes = 0;
  for (const SplitPtr& split : all) all_bytes += split->file().size_bytes;
  for (size_t split = 0; split < stream.splits_begun(); ++split) result.files_read += plan->OpensFile(split) ? 1 : 0;
  result.files_skipped = std::ssize(all) - result.files_read;
  result.row_groups_read = stream.counters().row_groups_read;
  result.row_groups_skipped = stream.counters().row_groups_skipped;
  result.bytes_read = stream.counters().bytes;
  result.bytes_skipped = std::max<int64_t>(all_bytes - result.bytes_read, 0);
  return result;
}

}  // namespace lakedex
