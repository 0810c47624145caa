#include "base/parallel.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace lakedex {
namespace {

[[noreturn]] void ExitWhileHelpersStart() {
  ParallelWait(16, [](size_t) {});
  std::exit(0);  // NOLINT(concurrency-mt-unsafe)
}

TEST(ParallelDeathTest, LateHelpersDoNotCrashTheExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (int round = 0; round < 100; ++round) ASSERT_EXIT(ExitWhileHelpersStart(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace lakedex
