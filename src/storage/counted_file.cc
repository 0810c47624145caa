#include "storage/counted_file.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/result.h>

namespace lakedex {
namespace {

class CountedFile final : public InputFile {
 public:
  CountedFile(std::shared_ptr<InputFile> file, std::shared_ptr<std::atomic<int64_t>> total)
      : file_(std::move(file)), total_(std::move(total)) {}

  InputFile& base() const { return *file_; }

  arrow::Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }
  arrow::Result<int64_t> Tell() const override { return file_->Tell(); }
  arrow::Status Seek(int64_t position) override { return file_->Seek(position); }
  arrow::Result<int64_t> GetSize() override { return file_->GetSize(); }

  arrow::Result<int64_t> Read(int64_t count, void* out) override { return Counted(file_->Read(count, out)); }
  arrow::Result<BufferPtr> Read(int64_t count) override { return Counted(file_->Read(count)); }
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t count, bool allow_short_read, void* out) override {
    return Counted(file_->ReadAt(position, count, allow_short_read, out));
  }
  arrow::Result<BufferPtr> ReadAt(int64_t position, int64_t count, bool allow_short_read) override {
    return Counted(file_->ReadAt(position, count, allow_short_read));
  }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t count, void* out) override {
    return ReadAt(position, count, true, out);
  }
  arrow::Result<BufferPtr> ReadAt(int64_t position, int64_t count) override { return ReadAt(position, count, true); }

 private:
  arrow::Result<int64_t> Counted(arrow::Result<int64_t> count) {
    if (count.ok()) *total_ += *count;
    return count;
  }
  arrow::Result<BufferPtr> Counted(arrow::Result<BufferPtr> bytes) {
    if (bytes.ok()) *total_ += (*bytes)->size();
    return bytes;
  }

  std::shared_ptr<InputFile> file_;
  std::shared_ptr<std::atomic<int64_t>> total_;
};

}  // namespace

std::shared_ptr<InputFile> CountReads(std::shared_ptr<InputFile> file, std::shared_ptr<std::atomic<int64_t>> total) {
  return std::make_shared<CountedFile>(std::move(file), std::move(total));
}

InputFile& Uncounted(InputFile& file) {
  const auto* counted = dynamic_cast<CountedFile*>(&file);
  return counted != nullptr ? counted->base() : file;
}

}  // namespace lakedex
