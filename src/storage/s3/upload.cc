#include "storage/s3/upload.h"

#include <deque>
#include <future>

#include "base/errors.h"
#include "base/interrupt.h"
#include "lakedex/fork.h"

namespace lakedex::s3 {
namespace {

/// S3 takes 10,000 parts, so this allows for files of 78 GiB.
constexpr size_t kPartBytes = 8 << 20;
constexpr size_t kMaxPartsInFlight = 4;

class Upload final : public OutputFile {
 public:
  Upload(std::shared_ptr<Bucket> bucket, std::string key, bool may_exist, std::function<void()> before_close)
      : bucket_(std::move(bucket)),
        key_(std::move(key)),
        may_exist_(may_exist),
        before_close_(std::move(before_close)) {}

  /// The parts of an upload that is left open are billed, and no listing shows them.
  ~Upload() override {
    sending_.clear();
    try {
      const Uninterruptible uninterruptible;
      if (!upload_.empty()) bucket_->AbortUpload(key_, upload_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
    }
  }

  void Write(std::span<const std::string_view> pieces) override {
    CheckInterrupt();
    for (std::string_view piece : pieces) {
      while (!piece.empty()) {
        if (part_.size() == kPartBytes) SendPart();
        const std::string_view taken = piece.substr(0, kPartBytes - part_.size());
        part_ += taken;
        size_bytes_ += std::ssize(taken);
        piece.remove_prefix(taken.size());
      }
    }
  }

  void Close() override {
    before_close_();
    if (upload_.empty()) {
      if (!bucket_->PutIf(key_, part_) && !may_exist_)
        Fail(ErrorKind::kIo, "cannot create {}: it exists", bucket_->Locate(key_));
      return;
    }
    SendPart();
    while (!sending_.empty()) AwaitPart();
    bucket_->CompleteUpload(key_, upload_, etags_, size_bytes_);
    upload_.clear();
  }

 private:
  void SendPart() {
    if (upload_.empty()) upload_ = bucket_->BeginUpload(key_);
    if (sending_.size() == kMaxPartsInFlight) AwaitPart();
    const size_t index = etags_.size() + sending_.size();
    sending_.push_back(std::async(std::launch::async,
                                  [this, index, part = std::exchange(part_, {}), source = CurrentInterruptSource()] {
                                    const InterruptScope scope(source);
                                    return bucket_->PutPart(key_, upload_, index, part);
                                  }));
  }

  void AwaitPart() {
    const ForkWindow window;
    while (sending_.front().wait_for(kInterruptPeriod) != std::future_status::ready) CheckInterrupt();
    etags_.push_back(sending_.front().get());
    sending_.pop_front();
  }

  const std::shared_ptr<Bucket> bucket_;
  const std::string key_;
  const bool may_exist_;
  const std::function<void()> before_close_;
  std::string part_;
  std::string upload_;  ///< The id, while there is one open.
  int64_t size_bytes_ = 0;
  std::vector<UploadedPart> etags_;
  std::deque<std::future<UploadedPart>> sending_;
};

}  // namespace

std::unique_ptr<OutputFile> StartUpload(std::shared_ptr<Bucket> bucket, std::string key, bool may_exist,
                                        std::function<void()> before_close) {
  return std::make_unique<Upload>(std::move(bucket), std::move(key), may_exist, std::move(before_close));
}

}  // namespace lakedex::s3
