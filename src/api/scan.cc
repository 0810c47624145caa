#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "api/guarded.h"
#include "api/overtaken.h"
#include "lakedex/scan.h"
#include "query/row_count.h"
#include "query/row_stream.h"
#include "shuffle/pieces.h"
#include "table/version_options.h"

namespace lakedex {
namespace {

/// The exception being handled, unless it only shows that cleaning overtook the scan.
Error ScanFailure(const Scan::Plan& plan, size_t splits_begun) {
  const Error error = CurrentError(ErrorKind::kIo);
  const LimitScope scope(plan.limits());
  const bool is_overtaken = WasOvertaken(plan.table(), std::span(plan.splits()).first(splits_begun), error);
  const bool is_of_newest = !plan.names_version() && !VersionToRead(plan.table().format, plan.table().options, {});
  return is_overtaken ? OvertakenError(plan.table(), is_of_newest, error) : error;
}

}  // namespace

Scan::Scan(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

SchemaPtr Scan::schema() const { return plan_->schema(); }

std::string Scan::version() const { return plan_->snapshot().version(); }

bool Scan::has_only_leading_rows() const { return plan_->has_only_leading_rows(); }

const std::vector<std::string>& Scan::warnings() const { return plan_->warnings(); }

std::shared_ptr<arrow::RecordBatchReader> Scan::ToReader() const {
  return ReaderOf(schema(), [plan = plan_, stream = std::make_shared<RowStream>(plan_)] {
    try {
      return stream->Next();
    } catch (...) {
      throw ScanFailure(*plan, stream->splits_begun());
    }
  });
}

TablePtr Scan::ToTable() const { return Unwrap(ToReader()->ToTable()); }

int64_t Scan::CountRows() const {
  try {
    if (const auto count = Guarded(plan_->limits(), [&] { return CountByMetadata(*plan_); })) return *count;
  } catch (const Error&) {
    throw ScanFailure(*plan_, plan_->splits().size());
  }
  int64_t count = 0;
  for (const auto reader = ToReader(); const auto batch = Unwrap(reader->Next());) count += batch->num_rows();
  return count;
}

int64_t Scan::EstimateRows() const {
  return Guarded(plan_->limits(), [&] { return lakedex::EstimateRows(*plan_); });
}

Scan Scan::Rescan(const ScanOptions& options) const {
  if (options.as_of || options.since || options.until || options.read_optimized)
    Reject("a scan of another version needs the table. Use Table::NewScan().");
  return Guarded(plan_->limits(), [&] {
    const OverlapScope overlap(IsUri(plan_->table().location));
    return Scan(std::make_shared<Plan>(plan_->table(), options));
  });
}

ScanParts Scan::Parts() const {
  ScanParts parts = {plan_->snapshot().version()};
  for (const SplitPtr& split : plan_->splits()) parts.bytes_by_name[split->Name()] += split->file().size_bytes;
  return parts;
}

Explanation Scan::Explain() const {
  try {
    return Guarded(plan_->limits(), [&] { return lakedex::Explain(plan_); });
  } catch (const Error&) {
    throw ScanFailure(*plan_, plan_->splits().size());
  }
}

Error ErrorFrom(const arrow::Status& status) {
  try {
    Check(status);
  } catch (const Error& error) {
    return error;
  }
  return {ErrorKind::kIo, "no error"};
}

}  // namespace lakedex
