#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/random.h"

namespace lakedex {

/// Pauses between attempts. They double up to a limit, and are shortened at random so that rivals fall out of step.
class Backoff {
 public:
  Backoff(std::chrono::microseconds first, std::chrono::microseconds longest) : next_(first), longest_(longest) {}

  void Wait() {
    const auto chance = Load<uint8_t>(RandomBytes(1).data());
    Pause(next_ - next_ * chance / (2 * UINT8_MAX));
    next_ = std::min(2 * next_, longest_);
  }

 private:
  std::chrono::microseconds next_;
  std::chrono::microseconds longest_;
};

}  // namespace lakedex
