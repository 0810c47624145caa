// The parts of the S3 client that need no server. tests/object_stores has those that do.

#include <gmock/gmock.h>

#include <atomic>
#include <random>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "storage/remote_object.h"
#include "storage/s3/answers.h"
#include "storage/s3/settings.h"
#include "support/scratch_folder.h"

namespace lakedex {
namespace {

TEST(S3Settings, PutTheBucketWhereTheServerExpectsIt) {
  EXPECT_EQ(s3::Settings{.has_bucket_in_host = true}.BucketUrl("b", "eu-west-1"),
            "https://b.s3.eu-west-1.amazonaws.com");
  EXPECT_EQ(s3::Settings{.has_bucket_in_host = true}.BucketUrl("a.b", "cn-north-1"),
            "https://s3.cn-north-1.amazonaws.com.cn/a.b");
  EXPECT_EQ(s3::Settings::From({{"lakedex.storage.endpoint", "127.0.0.1:9/"}}).BucketUrl("b", ""),
            "https://127.0.0.1:9/b");
}

TEST(S3Answers, SpellKeysWithEntities) {
  EXPECT_EQ(s3::ParseOutcome("<a><Key>x;&amp;lt;&#x9;&#233;&#x1F600;</Key></a>").Field("Key"), "x;&lt;\té😀");
  EXPECT_EQ(s3::ParseOutcome("<a xmlns='x'><Key> </Key></a>").Field("Key"), " ");
  EXPECT_EQ(s3::ParseOutcome("<a><Key>x</Key>").name, "");
}

class RemoteObjectTest : public testing::Test {
 protected:
  static constexpr int64_t kBlock = RemoteObject::kReadAheadBytes;
  static constexpr int64_t kSize = 100 * kBlock + 7;

  static char ByteAt(int64_t offset) { return static_cast<char>(offset / 1000); }

  std::string Read(int64_t offset, int64_t count) { return object_->Read(offset, count)->ToString(); }

  std::atomic<int> requests_ = 0;
  std::atomic<int64_t> fetched_bytes_ = 0;
  std::atomic<bool> fails_ = false;
  const std::shared_ptr<RemoteObject> object_ =
      RemoteObject::Open(RandomUuid(), kSize, [this](int64_t offset, int64_t count) {
        ++requests_;
        fetched_bytes_ += count;
        if (fails_) Fail(ErrorKind::kIo, "no answer");
        std::string bytes;
        for (int64_t at = offset; at < offset + count; at = offset + std::ssize(bytes))
          bytes.append(1000 - at % 1000, ByteAt(at));
        return bytes.substr(0, count);
      });
};

TEST_F(RemoteObjectTest, MergesRangesThatAreNearAndSplitsThoseThatAreLong) {
  const std::vector<arrow::io::ReadRange> ranges = {{10, 5}, {kBlock, 5}, {50 * kBlock, 40 * kBlock}};
  const RemoteObject::Extents held = object_->Load(ranges);
  EXPECT_EQ(requests_, 3);
  const std::string across = Read(69 * kBlock, 2 * kBlock);
  for (int64_t at = 0; at < std::ssize(across); at += 999) ASSERT_EQ(across[at], ByteAt(69 * kBlock + at));
  EXPECT_EQ(requests_, 3);
}

TEST_F(RemoteObjectTest, FetchesNoByteTwiceHoweverTheRangesOverlap) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp,cert-msc32-c,bugprone-random-generator-seed)
  for (int i = 0; i < 300; ++i) {
    const auto offset = static_cast<int64_t>(random() % (kSize - 3 * kBlock));
    const auto count = static_cast<int64_t>(1 + (random() % (i % 2 == 0 ? 100 : 3 * kBlock)));
    const std::string bytes = Read(offset, count);
    ASSERT_EQ(std::tuple(std::ssize(bytes), bytes.front(), bytes.back()),
              std::tuple(count, ByteAt(offset), ByteAt(offset + count - 1)));
  }
  Read(0, kSize);
  EXPECT_EQ(fetched_bytes_, kSize);
}

TEST_F(RemoteObjectTest, FetchesARangeOnceForAllWhoWantItAndAgainAfterAFailure) {
  fails_ = true;
  EXPECT_THROW(Read(0, 1), Error);
  fails_ = false;
  ParallelWait(16, [&](size_t) { EXPECT_EQ(Read(0, 7), std::string(7, ByteAt(0))); });
  EXPECT_EQ(requests_, 2);
}

TEST(Storage, ChangesNothingOutsideItsFolder) {
  const ScratchFolder outer;
  outer->Put("kept", "x");
  const auto table = outer->Child("table");
  table->Put("a/b", "");
  for (const std::string& path : {std::string("../kept"), std::string("a/../../kept"), outer->Locate("kept")}) {
    EXPECT_THROW(table->Delete(path), Error);
    EXPECT_THROW(table->Put(path, "y"), Error);
    EXPECT_THROW(table->Create(path + "2"), Error);
  }
  EXPECT_THROW(table->DeleteTree(".."), Error);
  EXPECT_THAT(outer->ListNames(""), testing::ElementsAre("kept", "table"));
  EXPECT_EQ(outer->Read("kept"), "x");
}

}  // namespace
}  // namespace lakedex
