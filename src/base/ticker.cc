#include "base/ticker.h"

namespace lakedex {

Ticker::Ticker(std::chrono::milliseconds period, std::function<void()> tick)
    : thread_([this, period, tick = std::move(tick)] {
        while (!WaitForStop(period)) {
          try {
            tick();
          } catch (...) {  // NOLINT(bugprone-empty-catch): whoever depends on the tick checks its effect.
          }
        }
      }) {}

Ticker::~Ticker() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
  }
  stopped_.notify_one();
  thread_.join();
}

bool Ticker::WaitForStop(std::chrono::milliseconds period) {
  std::unique_lock lock(mutex_);
  return stopped_.wait_for(lock, period, [&] { return is_stopped_; });
}

}  // namespace lakedex
