#include "base/overlap.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <mutex>
#include <thread>

#include "base/limits.h"
#include "base/parallel.h"

namespace lakedex {
namespace {

using namespace std::chrono_literals;

/// The most threads that were ever in one place together.
class Crowd {
 public:
  void Visit() {
    const int now = ++present_;
    for (int seen = most_; seen < now && !most_.compare_exchange_weak(seen, now);) continue;
    std::this_thread::sleep_for(1ms);
    --present_;
  }
  int most() const { return most_; }

 private:
  std::atomic<int> present_ = 0;
  std::atomic<int> most_ = 0;
};

TEST(Overlap, DozensWaitAtOnceAndOneComputes) {
  constexpr int kTasks = 40;
  const LimitScope limits(Options{{kThreadsOption, "1"}});
  const OverlapScope overlap(/*is_remote=*/true, /*task_bytes=*/1);
  std::latch all_waiting(kTasks);
  Crowd computing;
  ParallelFor(kTasks, [&](size_t) {
    {
      const Waiting waiting;
      all_waiting.arrive_and_wait();
    }
    ParallelFor(3, [&](size_t) { computing.Visit(); });
  });
  EXPECT_EQ(computing.most(), 1);
}

TEST(Overlap, KeepsToTheMemoryLimit) {
  const LimitScope limits(Options{{kThreadsOption, "1"}, {kSpillBytesOption, "8000000"}});
  const OverlapScope overlap(/*is_remote=*/true, /*task_bytes=*/2'000'000);
  Crowd begun;
  ParallelFor(40, [&](size_t) {
    const Waiting waiting;
    begun.Visit();
  });
  EXPECT_LE(begun.most(), 3);
}

TEST(Overlap, ATaskMayWaitWhileItHoldsAMutex) {
  const LimitScope limits(Options{{kThreadsOption, "1"}});
  const OverlapScope overlap(/*is_remote=*/true);
  std::mutex mutex;
  int done = 0;
  ParallelFor(2, [&](size_t) {
    const std::scoped_lock lock(mutex);
    const Waiting waiting;
    std::this_thread::sleep_for(20ms);
    ++done;
  });
  EXPECT_EQ(done, 2);
}

}  // namespace
}  // namespace lakedex
