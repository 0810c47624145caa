#pragma once

#include <cstdint>
#include <functional>
#include <memory>

/// Lets the tasks of a call wait for distant storage side by side, while no more of them compute than it has threads.
namespace lakedex {

class Cores;

struct Overlap {
  std::shared_ptr<Cores> cores;  ///< Null unless the thread holds one of them.
  int64_t task_bytes = 0;
};

/// While it lives, a parallel loop or a background task of this thread starts another task whenever one is Waiting, as
/// far as tasks of `task_bytes` each fit in memory. For storage that is not remote it does nothing.
class OverlapScope {
 public:
  /// Enough for a file's footer, and one of its columns.
  static constexpr int64_t kLookupBytes = 16 << 20;

  explicit OverlapScope(bool is_remote, int64_t task_bytes = kLookupBytes);
  OverlapScope(const OverlapScope&) = delete;
  OverlapScope& operator=(const OverlapScope&) = delete;
  ~OverlapScope();

 private:
  Overlap outer_;
};

/// Lends this thread's core to other tasks while it lives.
class Waiting {
 public:
  Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

 private:
  Overlap lent_;
};

/// Tasks that any thread may run, one at each call of `run_one`, which does not throw.
struct OfferedWork {
  std::function<bool()> has_more;
  std::function<void()> run_one;
};

bool IsOverlapping();
/// Has other threads take part in `work` as cores fall idle. This thread must be overlapping.
void OfferWork(OfferedWork work);

}  // namespace lakedex
