#include "lakedex/scan.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "api/guarded.h"
#include "query/row_stream.h"

namespace lakedex {
namespace {

class StreamReader final : public arrow::RecordBatchReader {
 public:
  explicit StreamReader(const std::shared_ptr<const Scan::Plan>& plan) : schema_(plan->schema()), stream_(plan) {}

  SchemaPtr schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    *batch = nullptr;
    try {
      if (batches_) *batch = Unwrap(batches_->Next());
      while (!*batch && stream_) {
        const TablePtr rows = stream_->Next();
        if (!rows) return Close();
        *batch = Unwrap(batches_.emplace(rows).Next());
      }
    } catch (...) {
      status_ = ToStatus(CurrentError(ErrorKind::kIo));
      return Close();
    }
    return status_;
  }

  arrow::Status Close() override {
    batches_.reset();
    stream_.reset();
    return status_;
  }

 private:
  SchemaPtr schema_;
  std::optional<RowStream> stream_;
  std::optional<arrow::TableBatchReader> batches_;
  arrow::Status status_;  ///< A failure stays, so that reading on cannot look like the end of the rows.
};

}  // namespace

Scan::Scan(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

SchemaPtr Scan::schema() const { return plan_->schema(); }

const std::vector<std::string>& Scan::warnings() const { return plan_->warnings(); }

std::shared_ptr<arrow::RecordBatchReader> Scan::ToReader() const { return std::make_shared<StreamReader>(plan_); }

TablePtr Scan::ToTable() const { return Unwrap(ToReader()->ToTable()); }

ScanParts Scan::Parts() const {
  ScanParts parts = {plan_->snapshot().version()};
  for (const SplitPtr& split : plan_->splits()) parts.bytes_by_name[split->Name()] += split->file().size_bytes;
  return parts;
}

Explanation Scan::Explain() const {
  return Guarded(plan_->limits(), [&] { return lakedex::Explain(plan_); });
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
