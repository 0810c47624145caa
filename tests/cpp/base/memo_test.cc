#include "base/memo.h"

#include <gmock/gmock.h>

namespace lakedex {
namespace {

TEST(Memo, ParsesATextOnceUntilOthersCrowdItOut) {
  Memo<int> memo;
  int parses = 0;
  const auto get = [&](const std::string& text) {
    return *memo.Get(text, [&] { return std::make_shared<int>(++parses); });
  };
  EXPECT_THAT((std::vector{get("a"), get("b"), get("a")}), testing::ElementsAre(1, 2, 1));
  for (char c = 'a'; c <= 'z'; ++c) get(std::string(20'000, c));
  EXPECT_EQ(get("a"), 29);
}

}  // namespace
}  // namespace lakedex
