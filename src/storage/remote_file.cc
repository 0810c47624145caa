#include "storage/remote_file.h"

#include <arrow/buffer.h>

#include <algorithm>

#include "base/errors.h"

namespace lakedex {
namespace {

class RemoteFile final : public InputFile {
 public:
  explicit RemoteFile(std::shared_ptr<RemoteObject> object) : object_(std::move(object)) {}

  RemoteObject* object() const { return object_.get(); }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> GetSize() override { return object_->size_bytes(); }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }

  arrow::Result<int64_t> Read(int64_t count, void* out) override { return ReadAt(Advance(count), count, true, out); }
  arrow::Result<BufferPtr> Read(int64_t count) override { return ReadAt(Advance(count), count, true); }
  arrow::Result<int64_t> ReadAt(int64_t position, int64_t count, void* out) override {
    return ReadAt(position, count, true, out);
  }
  arrow::Result<BufferPtr> ReadAt(int64_t position, int64_t count) override { return ReadAt(position, count, true); }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t count, bool allow_short_read, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const BufferPtr bytes, ReadAt(position, count, allow_short_read));
    std::copy_n(bytes->data(), bytes->size(), static_cast<uint8_t*>(out));
    return bytes->size();
  }

  arrow::Result<BufferPtr> ReadAt(int64_t position, int64_t count, bool allow_short_read) override {
    const int64_t available = Available(position, count);
    if (position < 0 || count < 0 || (available < count && !allow_short_read))
      return arrow::Status::IOError("it has no ", count, " bytes at offset ", position);
    try {
      return object_->Read(position, available);
    } catch (...) {
      return ToStatus(CurrentError(ErrorKind::kIo));
    }
  }

 private:
  int64_t Available(int64_t position, int64_t count) const {
    return position < 0 ? 0 : std::max<int64_t>(std::min(count, object_->size_bytes() - position), 0);
  }
  int64_t Advance(int64_t count) { return std::exchange(position_, position_ + Available(position_, count)); }

  const std::shared_ptr<RemoteObject> object_;
  int64_t position_ = 0;
};

}  // namespace

std::shared_ptr<InputFile> AsInputFile(std::shared_ptr<RemoteObject> object) {
  return std::make_shared<RemoteFile>(std::move(object));
}

RemoteObject* RemoteObjectOf(InputFile& file) {
  const auto* remote = dynamic_cast<RemoteFile*>(&file);
  return remote != nullptr ? remote->object() : nullptr;
}

}  // namespace lakedex
