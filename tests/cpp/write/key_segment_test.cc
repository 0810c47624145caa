#include "write_index/key_segment.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "lakedex/error.h"
#include "support/scratch_folder.h"

namespace lakedex {
namespace {

constexpr uint32_t kRows = 150;

std::vector<KeyEntry> Entries() {
  std::vector<KeyEntry> entries;
  for (uint32_t row = 0; row < kRows; ++row) entries.emplace_back(KeyEntry::Of(std::to_string(row), 1)).row = row;
  std::ranges::sort(entries, {}, &KeyEntry::hash);
  return entries;
}

/// How many keys it finds at their own rows.
int64_t CountFound(const std::string& file) {
  const KeySegment segment(std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(file)));
  return std::ranges::count_if(segment.Find(Entries()),
                               [](const auto& found) { return found.first == found.second.row; });
}

TEST(KeySegment, ADamagedByteAnywhereIsNoticedOrHarmless) {
  const ScratchFolder folder;
  WriteKeySegment(*folder->Create("keys"), {"id", "", {{"a", 100}, {"b", 50}}}, /*held_rows=*/kRows * 2,
                  [](uint64_t /*prefix*/, int /*bits*/) { return Entries(); });
  const std::string file = folder->Read("keys");
  ASSERT_EQ(CountFound(file), kRows);
  for (size_t at = 0; at < file.size(); ++at) {
    std::string damaged = file;
    damaged[at] ^= 0x41;
    try {
      EXPECT_EQ(CountFound(damaged), kRows) << at;
    } catch (const Error& error) {
      EXPECT_TRUE(error.kind() == ErrorKind::kCorrupt || error.kind() == ErrorKind::kUnsupported) << at;
    }
  }
}

}  // namespace
}  // namespace lakedex
