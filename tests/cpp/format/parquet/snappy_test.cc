#include "format/parquet/snappy.h"

#include <arrow/result.h>
#include <arrow/util/compression.h>
#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <vector>

#include "format/parquet/compression.h"
#include "lakedex/error.h"

namespace lakedex::pq {
namespace {

using namespace std::string_view_literals;

/// Noise of every length, between repeats of every length and distance.
std::string RandomContent(std::mt19937& random) {
  std::string content;
  const size_t longest = size_t{2} << (random() % 9);
  for (const size_t size = 1 + random() % 3000; content.size() < size;) {
    const size_t distance = content.empty() || random() % 2 == 0 ? 0 : 1 + random() % std::min(content.size(), longest);
    for (size_t left = random() % longest; left > 0; --left) {
      content.push_back(distance == 0 ? static_cast<char>(random()) : content[content.size() - distance]);
    }
  }
  return content;
}

/// Both buffers are exactly as long as they must be, so that a sanitizer sees any step outside them.
std::optional<std::string> Decompress(std::string_view stored, size_t size) {
  const std::vector<char> in(stored.begin(), stored.end());
  std::vector<char> out(size);
  try {
    DecompressSnappy({in.data(), in.size()}, out);
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::string(out.begin(), out.end());
}

std::optional<std::string> DecompressWithArrow(std::string_view stored, size_t size) {
  static const auto codec = *arrow::util::Codec::Create(arrow::Compression::SNAPPY);
  std::string out(size, '\0');
  const auto made = codec->Decompress(std::ssize(stored), reinterpret_cast<const uint8_t*>(stored.data()),
                                      std::ssize(out), reinterpret_cast<uint8_t*>(out.data()));
  return made.ok() && *made == std::ssize(out) ? std::optional(out) : std::nullopt;
}

TEST(Snappy, AgreesWithArrowOnSoundAndDamagedBlocks) {
  std::mt19937 random(1);
  Compression compression(Codec::kSnappy);
  int refused = 0;
  for (int turn = 0; turn < 1000; ++turn) {
    SCOPED_TRACE(turn);
    const std::string content = RandomContent(random);
    const std::string stored(compression.Compress(content));
    ASSERT_EQ(Decompress(stored, content.size()), content);
    ASSERT_EQ(Decompress(stored.substr(0, random() % stored.size()), content.size()), std::nullopt);
    for (int i = 0; i < 10; ++i) {
      std::string damaged = stored;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      const std::optional<std::string> result = Decompress(damaged, content.size());
      ASSERT_EQ(result, DecompressWithArrow(damaged, content.size()));
      refused += result ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 500);
}

TEST(Snappy, ReadsTheFourByteDistancesThatArrowNeverWrites) {
  EXPECT_EQ(Decompress("\x07\x04xy\x13\x02\x00\x00\x00"sv, 7), "xyxyxyx");
}

}  // namespace
}  // namespace lakedex::pq
