#include "base/crc32.h"

#include <arrow/util/crc32.h>
#include <gmock/gmock.h>

#include <string>

namespace lakedex {
namespace {

TEST(Crc32, EqualsArrowsAtEveryLengthAndOffset) {
  EXPECT_EQ(Crc32("123456789"), 0xcbf43926);
  std::string all;
  for (uint32_t i = 0; i < 700; ++i) all += static_cast<char>(i * i * 2654435761U >> 24);
  for (std::string_view bytes = all; !bytes.empty(); bytes.remove_prefix(1))
    ASSERT_EQ(Crc32(bytes), arrow::internal::crc32(0, bytes.data(), bytes.size())) << bytes.size();
}

}  // namespace
}  // namespace lakedex
