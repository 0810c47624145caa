#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace lakedex {

/// Calls `tick` after each `period`, on a thread of its own so that no work can hold it up. A tick may throw, and is
/// then merely tried again the next time.
class Ticker {
 public:
  Ticker(std::chrono::milliseconds period, std::function<void()> tick);
  /// Waits for a tick that is running.
  ~Ticker();

 private:
  bool WaitForStop(std::chrono::milliseconds period);

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace lakedex
