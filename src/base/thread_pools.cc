#include "base/thread_pools.h"

#include "base/errors.h"

namespace lakedex {

/// Arrow wraps every task in a tracing scope, whose statics its first task makes. A pool that is made after them joins
/// its late helpers at exit before those statics go.
std::shared_ptr<ThreadPool> MakePool(int threads) {
  Check(arrow::internal::GetCpuThreadPool()->Spawn([] {}));
  return Unwrap(ThreadPool::MakeEternal(threads));
}

/// It has room for two kinds of user at their widest: the tasks that overlap, and the requests that they make.
ThreadPool& SpareThreads() {
  static const auto pool = MakePool(2 * kSpareThreads);
  return *pool;
}

}  // namespace lakedex
