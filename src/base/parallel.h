#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <type_traits>
#include <vector>

#include "base/progress.h"

namespace lakedex {

/// How many threads work for the current call.
size_t ThreadCount();
/// Whether the call runs on Arrow's CPU pool, so that Arrow's own readers may use threads too.
bool UsesAllCores();

/// Runs `body(0)` to `body(count - 1)` on all cores, and rethrows the first failure once none is running.
/// The caller works too, so calls may nest.
void ParallelFor(size_t count, const std::function<void(size_t)>& body);

/// The same for calls that mostly wait, such as syncs and requests: it runs more of them at once than there are cores.
void ParallelWait(size_t count, const std::function<void(size_t)>& body);

template <typename Items, typename Function>
auto ParallelMap(Items& items, const Function& function) {
  using Result = std::invoke_result_t<Function, decltype(items[0])>;
  static_assert(!std::is_same_v<Result, bool>, "threads cannot share a vector<bool>");
  std::vector<Result> results(items.size());
  ParallelFor(items.size(), [&](size_t i) { results[i] = function(items[i]); });
  return results;
}

/// The same as a Step of that name.
template <typename Items, typename Function>
auto ParallelMap(std::string_view step_name, Items& items, const Function& function) {
  Step step(step_name, std::ssize(items));
  return ParallelMap(items, [&](auto& item) {
    auto result = function(item);
    step.Advance();
    return result;
  });
}

/// The results of several tasks, end to end.
template <typename Item>
std::vector<Item> Flatten(std::vector<std::vector<Item>> groups) {
  std::vector<Item> items;
  for (std::vector<Item>& group : groups) std::ranges::move(group, std::back_inserter(items));
  return items;
}

/// Work that runs on the pool, or in Wait() if no thread has taken it yet. Dropping it cancels work not yet begun.
class BackgroundTask {
 public:
  explicit BackgroundTask(std::function<void()> work);
  BackgroundTask(const BackgroundTask&) = delete;
  BackgroundTask& operator=(const BackgroundTask&) = delete;
  ~BackgroundTask();

  /// Rethrows what the work threw. Call it at most once.
  void Wait();

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::future<void> result_;
};

}  // namespace lakedex
