#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <gmock/gmock.h>

#include <random>

#include "base/errors.h"
#include "base/limits.h"
#include "format/hfile/reader.h"
#include "format/hfile/writer.h"
#include "support/damage.h"

namespace lakedex::hfile {
namespace {

using Cells = std::map<std::string, std::string>;

Reader Open(const std::string& bytes) {
  return {std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString("before" + bytes + "after")), 6,
          std::ssize(bytes)};
}

Cells ScanAll(const Reader& file) {
  Cells cells;
  file.Scan([&](std::string_view key, std::string_view value) { cells.emplace(key, value); });
  return cells;
}

Cells ScanNear(const Reader& file, const std::vector<std::string_view>& keys) {
  Cells cells;
  file.ScanNear(keys, [&](std::string_view key, std::string_view value) { cells.emplace(key, value); });
  return cells;
}

std::string Write(const Cells& cells, const std::string& pages = "") {
  std::string bytes;
  Writer writer([&](const std::string& piece) { bytes += piece; });
  for (const auto& [key, value] : cells) writer.Add(key, value);
  writer.AddMetaBlock("note", "text");
  if (!pages.empty()) writer.AddPagedMetaBlock("pages", pages);
  const int64_t size = writer.Finish({{"schema", "{}"}});
  EXPECT_EQ(size, std::ssize(bytes));
  return bytes;
}

/// Lengths and alphabets vary widely, and some values repeat.
Cells RandomCells(uint64_t seed, size_t count) {
  std::mt19937_64 random(seed);
  const uint64_t alphabet = std::array{2, 16, 256}[seed % 3];
  const auto text = [&](uint64_t most) {
    std::string bytes(random() % most, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random() % alphabet);
    return bytes;
  };
  std::vector<std::string> values(20);
  for (std::string& value : values) value = text(seed % 2 == 0 ? 60 : 700);
  Cells cells;
  while (cells.size() < count)
    cells[text(seed % 4 < 2 ? 40 : 400)] = random() % 8 == 0 ? text(90) : values[random() % values.size()];
  return cells;
}

TEST(HFile, IsTheSameWithAnyThreads) {
  Cells cells;
  for (int i = 0; i < 8000; ++i) cells[fmt::format("key-{:05}", i)] = std::string(i < 4000 ? 200 : 400, 'v');
  const auto write = [&](const char* threads) {
    const LimitScope limits(Options{{kThreadsOption, threads}});
    return Write(cells);
  };
  EXPECT_TRUE(write("1") == write("4"));
}

TEST(HFile, ReadsHBasesMultiLevelIndex) {
  const Reader file = Open(ReadFixture("formats/multi_level.hfile"));
  Cells expected;
  for (int i = 0; i < 1000; ++i) expected[fmt::format("key-{:05}", i * 10)] = fmt::format("value-{}", i);
  EXPECT_EQ(ScanAll(file), expected);
  for (const auto& cell : expected) {
    const Cells near = ScanNear(file, {cell.first});
    EXPECT_THAT(near, testing::Contains(cell));
    EXPECT_LT(near.size(), 10);
  }
  EXPECT_THAT(ScanNear(file, {"a"}), testing::IsEmpty());
}

TEST(HFile, ReadsAnUncompressedFile) {
  const Cells cells = ScanAll(Open(ReadFixture("formats/plain.hfile")));
  EXPECT_EQ(cells.size(), 30);
  EXPECT_EQ(cells.at("key-00290"), "value-29");
}

TEST(HFile, RandomCellsSurviveARoundTrip) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Cells cells = RandomCells(seed, seed < 4 ? seed : 2000);
    const Reader file = Open(Write(cells));
    EXPECT_EQ(ScanAll(file), cells);
    EXPECT_EQ(file.info().at("schema"), "{}");
    EXPECT_EQ(file.ReadMetaBlock("note"), "text");
    EXPECT_EQ(file.ReadMetaBlock("other"), std::nullopt);
    if (cells.size() < 2000) continue;
    const Cells near = ScanNear(file, {cells.rbegin()->first});
    EXPECT_THAT(near, testing::Contains(*cells.rbegin()));
    EXPECT_LT(near.size(), cells.size());
  }
}

TEST(HFile, HoldsHugeValuesAndRefusesHugeKeys) {
  const Cells cells = {
      {"a", std::string(200'000, 'x')}, {"b", std::string(200'000, 'x')}, {std::string(kMaxKeyBytes, 'k'), ""}};
  EXPECT_EQ(ScanAll(Open(Write(cells))), cells);
  EXPECT_THROW(Write({{std::string(kMaxKeyBytes + 1, 'k'), ""}}), Error);
}

TEST(HFile, PagesAreBothAnOrdinaryBlockAndReadableAlone) {
  std::string pages;
  for (int i = 0; i < 120; ++i) pages += std::string(kPageBytes, static_cast<char>(i));
  std::vector<int64_t> wanted = {0, 2, 9};
  for (int64_t page = 30; page < 120; ++page) wanted.push_back(page);
  const Reader file = Open(Write({{"k", "v"}}, pages));
  EXPECT_EQ(file.ReadMetaBlock("pages"), pages);
  std::vector<int64_t> seen;
  file.ReadPages("pages", wanted, [&](int64_t page, std::string_view bytes) {
    EXPECT_EQ(bytes, std::string(kPageBytes, static_cast<char>(page)));
    seen.push_back(page);
  });
  EXPECT_EQ(seen, wanted);
  EXPECT_THROW(file.ReadPages("pages", std::array<int64_t, 1>{120}, [](int64_t, std::string_view) {}), Error);
}

TEST(HFile, DamageToAGzipFileGivesAnErrorOrTheSameCells) {
  for (const std::string& bytes : {Write(RandomCells(1, 40)), ReadFixture("formats/multi_level.hfile")}) {
    const Cells cells = ScanAll(Open(bytes));
    const auto read = [&](const std::string& damaged) { EXPECT_EQ(ScanAll(Open(damaged)), cells); };
    EXPECT_GT(CountRefusedDamage(bytes, 300, read), 100);
  }
  const auto read = [](const std::string& damaged) { ScanNear(Open(damaged), {"key-00100"}); };
  EXPECT_GT(CountRefusedDamage(ReadFixture("formats/plain.hfile"), 1000, read), 100);
}

}  // namespace
}  // namespace lakedex::hfile
