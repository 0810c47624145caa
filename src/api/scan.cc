#include "lakedex/scan.h"

#include <arrow/record_batch.h>
#include <arrow/table.h>

#include "base/errors.h"
#include "query/plan.h"

namespace lakedex {
namespace {

class PlanReader final : public arrow::RecordBatchReader {
 public:
  explicit PlanReader(std::shared_ptr<const Scan::Plan> plan) : plan_(std::move(plan)) {}

  SchemaPtr schema() const override { return plan_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      *batch = current_ ? Unwrap(current_->Next()) : nullptr;
      while (!*batch && next_ < plan_->slices().size()) {
        current_.emplace(plan_->Read(plan_->slices()[next_++]));
        *batch = Unwrap(current_->Next());
      }
      return arrow::Status::OK();
    } catch (...) {
      return ToStatus(CurrentError(ErrorKind::kIo));
    }
  }

 private:
  std::shared_ptr<const Scan::Plan> plan_;
  size_t next_ = 0;
  std::optional<arrow::TableBatchReader> current_;
};

}  // namespace

Scan::Scan(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

SchemaPtr Scan::schema() const { return plan_->schema(); }

std::shared_ptr<arrow::RecordBatchReader> Scan::ToReader() const { return std::make_shared<PlanReader>(plan_); }

TablePtr Scan::ToTable() const { return Unwrap(ToReader()->ToTable()); }

Error ErrorFrom(const arrow::Status& status) {
  try {
    Check(status);
  } catch (const Error& error) {
    return error;
  }
  return {ErrorKind::kIo, "no error"};
}

}  // namespace lakedex
