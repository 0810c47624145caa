#pragma once

#include <chrono>
#include <memory>

#include "lakedex/interrupt.h"

/// The inside of Interruptible. ParallelFor() and storage check by themselves; a long loop that uses neither must.
namespace lakedex {

inline constexpr std::chrono::milliseconds kInterruptPeriod(50);

/// Once true, it stays so for the rest of the call.
bool IsInterrupted();
/// Throws if IsInterrupted().
void CheckInterrupt();
/// Sleeps, unless or until it is interrupted.
void Pause(std::chrono::microseconds duration);

/// What stops the call that this thread works for; null if nothing does.
using InterruptSource = std::shared_ptr<Interruptible::State>;
InterruptSource CurrentInterruptSource();

/// Makes this thread heed another's source for a while.
class InterruptScope {
 public:
  explicit InterruptScope(InterruptSource source);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  InterruptSource outer_;
};

/// For steps that should finish once begun, such as tidying up.
struct Uninterruptible : InterruptScope {
  Uninterruptible() : InterruptScope(nullptr) {}
};

}  // namespace lakedex
