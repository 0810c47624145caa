#pragma once

#include <functional>
#include <memory>

namespace lakedex {

/// While it lives, the calls that this thread makes can be stopped, as by Ctrl-C. They ask `should_stop` about twenty
/// times a second, on this thread alone. Once it says yes they undo their work and throw ErrorKind::kInterrupted;
/// a commit that is being published goes through.
class Interruptible {
 public:
  struct State;  ///< Internal.

  explicit Interruptible(std::function<bool()> should_stop);
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

 private:
  std::shared_ptr<State> outer_;
};

}  // namespace lakedex
