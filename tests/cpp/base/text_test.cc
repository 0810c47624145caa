#include "base/text.h"
#include "base/unicode.h"

#include <gmock/gmock.h>

namespace lakedex {
namespace {

using testing::ElementsAre;

TEST(Text, SplitKeepsEmptyPiecesAndSplitListDropsThem) {
  EXPECT_THAT(Split("a,,b,", ','), ElementsAre("a", "", "b", ""));
  EXPECT_THAT(SplitList("a, b,"), ElementsAre("a", "b"));
}

TEST(Text, NumbersMustFillTheirText) {
  EXPECT_EQ(ParseInteger("-12"), -12);
  EXPECT_EQ(ParseInteger("12x"), std::nullopt);
  EXPECT_EQ(ParseInteger("9223372036854775808"), std::nullopt);
  EXPECT_EQ(ParseDouble(""), std::nullopt);
}

TEST(Text, JavaOrdersSurrogatesBeforeTheLastPlane0Characters) {
  EXPECT_TRUE(LessInUtf16("\U0001F600", "\uFF5E"));
  EXPECT_FALSE(LessInUtf16("\uFF5E", "\U0001F600"));
  EXPECT_EQ(ToUtf16("\xed\xa0\x80 \xc0\x80 \xf4\x90\x80\x80"), u"\uFFFD \uFFFD \uFFFD");
  EXPECT_THROW(ToUtf8(std::u16string(1, 0xd83d)), Error);
  EXPECT_EQ(ToUtf8(ToUtf16("a\U0001F600\uFF5E")), "a\U0001F600\uFF5E");
}

}  // namespace
}  // namespace lakedex
