#include "base/parallel.h"

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <utility>

#include "base/errors.h"
#include "base/fork.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/overlap.h"
#include "base/thread_pools.h"

namespace lakedex {
namespace {

/// Shared with helpers that may start only after the loop has ended; they then find no index left and never touch
/// `body`.
struct Loop {
  Loop(size_t count, const std::function<void(size_t)>& body) : count(count), body(&body) {}

  /// Runs tasks until none is left, or `most` have run.
  void Work(size_t most = SIZE_MAX) {
    const InterruptScope scope(interrupt_source);
    const LimitScope limited(limits);
    for (size_t index = 0; most-- > 0 && (index = next++) < count;) {
      std::exception_ptr thrown;
      try {
        YieldToFork();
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

  /// Rethrows the first failure.
  void Finish() {
    if (!IsFinished()) {
      const Waiting waiting;
      while (!WaitAWhile()) IsInterrupted();  // The helpers learn of an interrupt only through the caller.
    }
    if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
  }

  bool IsFinished() {
    const std::scoped_lock lock(mutex);
    return finished == count;
  }

  bool WaitAWhile() {
    const ForkWindow window;
    std::unique_lock lock(mutex);
    return all_finished.wait_for(lock, kInterruptPeriod, [&] { return finished == count; });
  }

  const size_t count;
  const std::function<void(size_t)>* body;
  const InterruptSource interrupt_source = CurrentInterruptSource();
  const LimitsPtr limits = CurrentLimits();
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::mutex mutex;
  std::condition_variable all_finished;
  size_t finished = 0;
  std::exception_ptr failure;
};

/// The threads that help a caller, who works too; null if there are to be none. By default they are Arrow's.
ThreadPool* Helpers() {
  if (UsesAllCores()) return arrow::internal::GetCpuThreadPool();
  if (ThreadCount() == 1) return nullptr;
  static std::mutex mutex;
  static std::map<size_t, std::shared_ptr<ThreadPool>> pools;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<ThreadPool>& pool = pools[ThreadCount()];
  if (!pool) pool = MakePool(static_cast<int>(ThreadCount() - 1));
  return pool.get();
}

void RunLoop(ThreadPool* pool, size_t threads, size_t count, const std::function<void(size_t)>& body) {
  if (count == 0) return;
  const auto loop = std::make_shared<Loop>(count, body);
  for (size_t i = 1; pool != nullptr && i < std::min(count, threads); ++i) {
    if (!pool->Spawn([loop] { loop->Work(); }).ok()) break;  // The caller does the work alone.
  }
  loop->Work();
  loop->Finish();
}

void AwaitResult(const std::future<void>& result) {
  if (result.wait_for(std::chrono::seconds(0)) == std::future_status::ready) return;
  const Waiting waiting;
  const ForkWindow window;
  while (result.wait_for(kInterruptPeriod) != std::future_status::ready) IsInterrupted();
}

}  // namespace

size_t ThreadCount() { return CurrentLimits()->threads; }

bool UsesAllCores() { return std::cmp_equal(ThreadCount(), arrow::GetCpuThreadPoolCapacity()); }

void ParallelFor(size_t count, const std::function<void(size_t)>& body) {
  if (!IsOverlapping() || count < 2) return RunLoop(Helpers(), ThreadCount(), count, body);
  const auto loop = std::make_shared<Loop>(count, body);
  OfferWork({[loop] { return loop->next < loop->count; }, [loop] { loop->Work(1); }});
  loop->Work();
  loop->Finish();
}

void ParallelWait(size_t count, const std::function<void(size_t)>& body) {
  if (count == 0) return;
  const Waiting waiting;
  RunLoop(&SpareThreads(), kSpareThreads, count, body);
}

struct BackgroundTask::State {
  bool Claim() { return !claimed.exchange(true); }
  std::packaged_task<void()> work;
  std::atomic<bool> claimed = false;
  ProcessMark mark;
};

BackgroundTask::BackgroundTask(std::function<void()> work) : state_(std::make_shared<State>()) {
  state_->work = std::packaged_task<void()>(std::move(work));
  result_ = state_->work.get_future();
  auto run = [state = state_, source = CurrentInterruptSource(), limits = CurrentLimits()] {
    const InterruptScope scope(source);
    const LimitScope limited(limits);
    if (state->Claim()) state->work();
  };
  if (IsOverlapping()) {
    OfferWork({[state = state_] { return !state->claimed; }, std::move(run)});
  } else if (ThreadPool* pool = Helpers()) {
    Check(pool->Spawn(std::move(run)));
  }
}

BackgroundTask::~BackgroundTask() {
  if (!state_->Claim() && result_.valid() && !state_->mark.is_inherited()) AwaitResult(result_);
}

void BackgroundTask::Wait() {
  if (state_->mark.is_inherited())
    Reject("this stream of rows was begun before the process forked, and is the parent's. Scan anew in the child.");
  if (state_->Claim()) state_->work();
  AwaitResult(result_);
  result_.get();
}

}  // namespace lakedex
