#include "storage/s3/upload.h"

#include <deque>
#include <mutex>

#include "base/errors.h"
#include "base/fork.h"
#include "base/interrupt.h"
#include "storage/counted_file.h"
#include "storage/remote_file.h"
#include "storage/s3/part_buffer.h"
#include "storage/s3/transfers.h"
#include "storage/server_copy.h"

namespace lakedex::s3 {
namespace {

/// S3 demands this of every part but the last.
constexpr int64_t kLeastPartBytes = 5 << 20;
/// S3 takes 10,000 parts, so this allows for files of 78 GiB.
constexpr int64_t kPartBytes = 8 << 20;
/// A part before a copy may be longer, since a short remainder would have to be topped up with fetched bytes.
constexpr int64_t kPartBytesAmongCopies = 16 << 20;
/// A longer range is copied in several parts, side by side.
constexpr int64_t kMaxCopyBytes = 32 << 20;

class Upload final : public ServerCopyingFile {
 public:
  Upload(std::shared_ptr<Bucket> bucket, std::string key, bool may_exist, Publish publish)
      : bucket_(std::move(bucket)), key_(std::move(key)), may_exist_(may_exist), publish_(std::move(publish)) {}

  /// The parts of an upload that is left open are billed, and no listing shows them.
  ~Upload() override {
    if (beginning_.valid()) AwaitEnd(beginning_);
    for (const Transfer& transfer : sending_) AwaitEnd(transfer);
    try {
      const Uninterruptible uninterruptible;
      if (!upload_.empty()) bucket_->AbortUpload(key_, upload_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
    }
  }

  int64_t least_copy_bytes() const override { return bucket_->may_copy() ? kLeastPartBytes : 0; }

  void Write(std::span<const std::string_view> pieces) override {
    CheckInterrupt();
    EndRun();
    for (std::string_view piece : pieces) {
      while (!piece.empty()) {
        const std::string_view taken = piece.substr(0, MakeRoom());
        pending_.Append(taken);
        size_bytes_ += std::ssize(taken);
        piece.remove_prefix(taken.size());
      }
    }
  }

  void Copy(InputFile& source, int64_t offset, int64_t length) override {
    CheckInterrupt();
    RemoteObject* object = RemoteObjectOf(Uncounted(source));
    if (object == nullptr || offset < 0 || length <= 0 || length > object->size_bytes() - offset)
      return OutputFile::Copy(source, offset, length);
    if (object != run_.object.get() || offset != run_.offset + run_.length) {
      EndRun();
      run_ = {object->shared_from_this(), offset, 0};
    }
    run_.length += length;
    size_bytes_ += length;
    if (CanCopy(run_)) part_bytes_ = kPartBytesAmongCopies;
  }

  void Close() override {
    EndRun();
    if (parts_.empty()) {
      const std::string_view content = pending_.Fill();
      return publish_(size_bytes_, [&] {
        if (!bucket_->PutIf(key_, content) && !may_exist_)
          Fail(ErrorKind::kIo, "cannot create {}: it exists", bucket_->Locate(key_));
      });
    }
    SendPending();
    for (const Transfer& transfer : sending_) AwaitSuccess(transfer);
    publish_(size_bytes_,
             [&] { bucket_->CompleteUpload(key_, upload_, std::vector(parts_.begin(), parts_.end()), size_bytes_); });
    upload_.clear();
  }

 private:
  bool CanCopy(const ObjectRange& range) const {
    const auto* origin = std::any_cast<ObjectVersion>(&range.object->origin());
    return origin != nullptr && origin->bucket == bucket_ && !origin->etag.empty() && bucket_->may_copy();
  }

  /// Sends the pending part if it is full, and gives the bytes that it can take.
  int64_t MakeRoom() {
    if (pending_.size_bytes() >= part_bytes_) SendPending();
    if (size_bytes_ > kPartBytes / 8) pending_.Reserve(part_bytes_);
    return part_bytes_ - pending_.size_bytes();
  }

  /// Has the server copy the run, less what the pending part needs to be long enough; or else streams it.
  void EndRun() {
    ObjectRange run = std::exchange(run_, {});
    const int64_t lacking =
        pending_.size_bytes() == 0 ? 0 : std::max<int64_t>(kLeastPartBytes - pending_.size_bytes(), 0);
    if (run.length - lacking < kLeastPartBytes || !CanCopy(run)) {
      while (run.length > 0) pending_.Append(run.TakeFront(MakeRoom()));
      return;
    }
    pending_.Append(run.TakeFront(lacking));
    SendPending();
    for (int64_t count = (run.length + kMaxCopyBytes - 1) / kMaxCopyBytes; count > 0; --count)
      Send(0, [this, range = run.TakeFront(run.length / count)](size_t index) { return CopyPart(index, range); });
  }

  UploadedPart CopyPart(size_t index, const ObjectRange& range) const {
    const auto& origin = std::any_cast<const ObjectVersion&>(range.object->origin());
    if (auto copied = bucket_->CopyPart(key_, upload_, index, origin, range.offset, range.length)) return *copied;
    // These bytes were not counted against the memory limit, so such parts take turns.
    struct Turn {
      std::mutex mutex;
    };
    std::unique_lock turn(ProcessLocal<Turn>().mutex, std::defer_lock);
    {
      const ForkWindow window;
      turn.lock();
    }
    PartBuffer part;
    part.Append(range);
    return bucket_->PutPart(key_, upload_, index, part.Fill());
  }

  void SendPending() {
    const int64_t bytes = pending_.size_bytes();
    if (bytes == 0) return;
    Send(bytes, [this, part = std::exchange(pending_, {})](size_t index) mutable {
      return bucket_->PutPart(key_, upload_, index, part.Fill());
    });
  }

  /// Starts the next part, or throws the failure of an earlier one.
  void Send(int64_t held_bytes, std::function<UploadedPart(size_t index)> send) {
    while (!sending_.empty() && sending_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      sending_.front().get();
      sending_.pop_front();
    }
    if (!beginning_.valid()) beginning_ = StartTransfer(0, [this] { upload_ = bucket_->BeginUpload(key_); });
    const size_t index = parts_.size();
    sending_.push_back(StartTransfer(
        held_bytes, [index, &part = parts_.emplace_back(), beginning = beginning_, send = std::move(send)] {
          AwaitSuccess(beginning);
          part = send(index);
        }));
  }

  const std::shared_ptr<Bucket> bucket_;
  const std::string key_;
  const bool may_exist_;
  const Publish publish_;
  int64_t size_bytes_ = 0;
  int64_t part_bytes_ = kPartBytes;
  PartBuffer pending_;
  ObjectRange run_;     ///< What is to be copied after `pending_`. The next Copy() may extend it.
  std::string upload_;  ///< The id, from the end of `beginning_` for as long as the upload is open.
  Transfer beginning_;
  std::deque<UploadedPart> parts_;  ///< Each is filled in by its transfer.
  std::deque<Transfer> sending_;
};

}  // namespace

std::unique_ptr<OutputFile> StartUpload(std::shared_ptr<Bucket> bucket, std::string key, bool may_exist,
                                        Publish publish) {
  return std::make_unique<Upload>(std::move(bucket), std::move(key), may_exist, std::move(publish));
}

}  // namespace lakedex::s3
