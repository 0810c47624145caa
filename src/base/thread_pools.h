#pragma once

#include <arrow/util/thread_pool.h>

#include <memory>

namespace lakedex {

using arrow::internal::ThreadPool;

/// Its threads start when they are first needed, and stay.
std::shared_ptr<ThreadPool> MakePool(int threads);

inline constexpr int kSpareThreads = 64;
/// For tasks that spend most of their time waiting.
ThreadPool& SpareThreads();

}  // namespace lakedex
