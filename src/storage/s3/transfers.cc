#include "storage/s3/transfers.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "base/fork.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/overlap.h"

namespace lakedex::s3 {
namespace {

constexpr int kMaxTransfers = 48;
constexpr int64_t kMaxHeldBytes = 256 << 20;
/// Transfers may hold this fraction of the memory limit.
constexpr int64_t kMemoryDivisor = 8;

/// The right to run one transfer. The first is granted whatever its size.
class TransferPermit {
 public:
  explicit TransferPermit(int64_t bytes) : bytes_(bytes) {
    const int64_t allowed = std::min(CurrentLimits()->memory_bytes / kMemoryDivisor, kMaxHeldBytes);
    const auto fits = [&] {
      return usage_.count < kMaxTransfers && (bytes == 0 || usage_.bytes == 0 || usage_.bytes + bytes <= allowed);
    };
    while (true) {
      CheckInterrupt();
      const ForkWindow window;
      std::unique_lock lock(usage_.mutex);
      if (!usage_.fell.wait_for(lock, kInterruptPeriod, fits)) continue;
      ++usage_.count;
      usage_.bytes += bytes;
      return;
    }
  }
  TransferPermit(const TransferPermit&) = delete;
  TransferPermit& operator=(const TransferPermit&) = delete;
  ~TransferPermit() {
    const std::scoped_lock lock(usage_.mutex);
    --usage_.count;
    usage_.bytes -= bytes_;
    usage_.fell.notify_all();
  }

 private:
  struct Usage {
    std::mutex mutex;
    std::condition_variable fell;
    int count = 0;
    int64_t bytes = 0;
  };

  Usage& usage_ = ProcessLocal<Usage>();
  const int64_t bytes_;
};

}  // namespace

Transfer StartTransfer(int64_t held_bytes, std::function<void()> work) {
  return std::async(std::launch::async, [permit = std::make_unique<TransferPermit>(held_bytes), work = std::move(work),
                                         source = CurrentInterruptSource(), limits = CurrentLimits()]() mutable {
    const InterruptScope scope(source);
    const LimitScope limited(limits);
    // A future keeps its function, so what that holds is taken out, to be freed as the work ends.
    const auto held = std::move(permit);
    std::exchange(work, nullptr)();
  });
}

void AwaitEnd(const Transfer& transfer) {
  const Waiting waiting;
  const ForkWindow window;
  // A transfer learns of an interrupt only through a caller that asks.
  while (transfer.wait_for(kInterruptPeriod) != std::future_status::ready) IsInterrupted();
}

void AwaitSuccess(const Transfer& transfer) {
  AwaitEnd(transfer);
  transfer.get();
}

}  // namespace lakedex::s3
