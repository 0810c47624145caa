#include "base/overlap.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include "base/fork.h"
#include "base/limits.h"
#include "base/thread_pools.h"

namespace lakedex {
namespace {

thread_local Overlap current_overlap;

}  // namespace

/// The threads that one call may keep computing. Tasks that have waited come before new ones, which would take memory.
class Cores : public std::enable_shared_from_this<Cores> {
 public:
  /// Those of the call that this thread works for.
  static std::shared_ptr<Cores> OfCall() {
    auto& [mutex, by_call] = ProcessLocal<std::pair<std::mutex, std::map<const Limits*, std::weak_ptr<Cores>>>>();
    const std::scoped_lock lock(mutex);
    std::erase_if(by_call, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Cores>& known = by_call[CurrentLimits().get()];
    std::shared_ptr<Cores> cores = known.lock();
    if (!cores) known = cores = std::make_shared<Cores>(CurrentLimits());
    return cores;
  }

  explicit Cores(LimitsPtr limits) : limits_(std::move(limits)), idle_(static_cast<int64_t>(limits_->threads)) {}

  /// The holders may all be blocked on a mutex that the caller has, so it goes on anyway if no core changes hands.
  void Take() {
    constexpr std::chrono::milliseconds kPatience(250);
    const ForkWindow window;
    std::unique_lock lock(mutex_);
    ++takers_;
    for (int64_t seen = -1; idle_ <= 0 && std::exchange(seen, takes_) != takes_;)
      freed_.wait_for(lock, kPatience, [&] { return idle_ > 0; });
    --takers_;
    --idle_;
    ++takes_;
  }

  void Give() {
    const std::scoped_lock lock(mutex_);
    ++idle_;
    StartHelpers();
  }

  void Offer(OfferedWork work, int64_t task_bytes) {
    const std::scoped_lock lock(mutex_);
    offers_.push_back({std::move(work), task_bytes});
    StartHelpers();
  }

 private:
  struct Offered {
    OfferedWork work;
    int64_t task_bytes = 0;
  };

  /// The oldest offer goes first: the tasks of an outer loop are those with requests still to make.
  void StartHelpers() {
    if (takers_ > 0) freed_.notify_one();
    while (idle_ > takers_ && helpers_ < kSpareThreads) {
      while (!offers_.empty() && !offers_.front().work.has_more()) offers_.pop_front();
      if (offers_.empty()) return;
      const Offered& offered = offers_.front();
      const bool fits =
          std::cmp_less(helpers_ + 1, limits_->threads) || held_bytes_ + offered.task_bytes <= limits_->spill_bytes / 2;
      if (!fits || !SpareThreads().Spawn([self = shared_from_this(), offered] { self->Help(offered); }).ok()) return;
      --idle_;
      ++helpers_;
      held_bytes_ += offered.task_bytes;
    }
  }

  void Help(const Offered& offered) {
    current_overlap = {shared_from_this(), offered.task_bytes};
    offered.work.run_one();
    while (offered.work.has_more() && takers_ == 0) offered.work.run_one();
    current_overlap = {};
    const std::scoped_lock lock(mutex_);
    --helpers_;
    held_bytes_ -= offered.task_bytes;
    ++idle_;
    StartHelpers();
  }

  const LimitsPtr limits_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::deque<Offered> offers_;
  int64_t idle_;
  std::atomic<int64_t> takers_ = 0;
  int64_t takes_ = 0;
  int64_t helpers_ = 0;
  int64_t held_bytes_ = 0;
};

OverlapScope::OverlapScope(bool is_remote, int64_t task_bytes) : outer_(current_overlap) {
  if (!is_remote) return;
  current_overlap = {outer_.cores ? outer_.cores : Cores::OfCall(), task_bytes};
  if (!outer_.cores) current_overlap.cores->Take();
}

OverlapScope::~OverlapScope() {
  if (current_overlap.cores && !outer_.cores) current_overlap.cores->Give();
  current_overlap = std::move(outer_);
}

Waiting::Waiting() : lent_(std::exchange(current_overlap, {})) {
  if (lent_.cores) lent_.cores->Give();
}

Waiting::~Waiting() {
  if (lent_.cores) lent_.cores->Take();
  current_overlap = std::move(lent_);
}

bool IsOverlapping() { return current_overlap.cores != nullptr; }

void OfferWork(OfferedWork work) { current_overlap.cores->Offer(std::move(work), current_overlap.task_bytes); }

}  // namespace lakedex
