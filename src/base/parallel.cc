#include "base/parallel.h"

#include <arrow/util/thread_pool.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/errors.h"
#include "base/interrupt.h"

namespace lakedex {
namespace {

constexpr int kWaitingThreads = 16;

/// Shared with helpers that may start only after the loop has ended; they then find no index left and never touch
/// `body`.
struct Loop {
  Loop(size_t count, const std::function<void(size_t)>& body) : count(count), body(&body) {}

  void Work() {
    const InterruptScope scope(interrupt_source);
    for (size_t index = next++; index < count; index = next++) {
      std::exception_ptr thrown;
      try {
        CheckInterrupt();
        if (!failed) (*body)(index);
      } catch (...) {
        thrown = std::current_exception();
      }
      const std::scoped_lock lock(mutex);
      if (thrown && !failed.exchange(true)) failure = std::move(thrown);
      if (++finished == count) all_finished.notify_all();
    }
  }

  bool WaitAWhile() {
    std::unique_lock lock(mutex);
    return all_finished.wait_for(lock, kInterruptPeriod, [&] { return finished == count; });
  }

  const size_t count;
  const std::function<void(size_t)>* body;
  const InterruptSource interrupt_source = CurrentInterruptSource();
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::mutex mutex;
  std::condition_variable all_finished;
  size_t finished = 0;
  std::exception_ptr failure;
};

void RunLoop(arrow::internal::ThreadPool& pool, size_t count, const std::function<void(size_t)>& body) {
  if (count == 0) return;
  const auto loop = std::make_shared<Loop>(count, body);
  const size_t helpers = std::min<size_t>(count, pool.GetCapacity()) - 1;
  for (size_t i = 0; i < helpers; ++i) {
    if (!pool.Spawn([loop] { loop->Work(); }).ok()) break;  // The caller does the work alone.
  }
  loop->Work();
  while (!loop->WaitAWhile()) IsInterrupted();  // The helpers learn of an interrupt only through the caller.
  if (loop->failure) std::rethrow_exception(std::exchange(loop->failure, nullptr));
}

/// Arrow wraps every task in a tracing scope, whose statics its first task makes. A pool that is made after them joins
/// its late helpers at exit before those statics go.
std::shared_ptr<arrow::internal::ThreadPool> MakePool(int threads) {
  Check(arrow::internal::GetCpuThreadPool()->Spawn([] {}));
  return Unwrap(arrow::internal::ThreadPool::MakeEternal(threads));
}

void AwaitResult(const std::future<void>& result) {
  while (result.wait_for(kInterruptPeriod) != std::future_status::ready) IsInterrupted();
}

}  // namespace

size_t ThreadCount() { return arrow::GetCpuThreadPoolCapacity(); }

void ParallelFor(size_t count, const std::function<void(size_t)>& body) {
  RunLoop(*arrow::internal::GetCpuThreadPool(), count, body);
}

void ParallelWait(size_t count, const std::function<void(size_t)>& body) {
  static const auto pool = MakePool(kWaitingThreads);
  RunLoop(*pool, count, body);
}

struct BackgroundTask::State {
  bool Claim() { return !claimed.exchange(true); }
  std::packaged_task<void()> work;
  std::atomic<bool> claimed = false;
};

BackgroundTask::BackgroundTask(std::function<void()> work) : state_(std::make_shared<State>()) {
  state_->work = std::packaged_task<void()>(std::move(work));
  result_ = state_->work.get_future();
  Check(arrow::internal::GetCpuThreadPool()->Spawn([state = state_, source = CurrentInterruptSource()] {
    const InterruptScope scope(source);
    if (state->Claim()) state->work();
  }));
}

BackgroundTask::~BackgroundTask() {
  if (!state_->Claim() && result_.valid()) AwaitResult(result_);
}

void BackgroundTask::Wait() {
  if (state_->Claim()) state_->work();
  AwaitResult(result_);
  result_.get();
}

}  // namespace lakedex
