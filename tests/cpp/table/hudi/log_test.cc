#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <gmock/gmock.h>

#include <numeric>

#include "base/errors.h"
#include "support/damage.h"
#include "support/scratch_folder.h"
#include "table/hudi/files/slice_blocks.h"
#include "table/hudi/layout/avro_schema.h"
#include "table/hudi/log/data_block.h"
#include "table/hudi/log/delete_block.h"
#include "table/hudi/log/positions.h"

namespace lakedex::hudi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kSchema = R"({"type": "record", "name": "r", "fields": [{"name": "né", "type": "int"}]})";

ArrayPtr FromJson(const TypePtr& type, const std::string& json) {
  return Unwrap(arrow::json::ArrayFromJSONString(type, json));
}

NewBlock Rows(const std::string& instant, const BlockHeader& more = {}) {
  const TablePtr rows =
      arrow::Table::Make(arrow::schema({{"né", arrow::int32()}}), {FromJson(arrow::int32(), "[1, 2]")});
  NewBlock block = MakeDataBlock(instant, AvroSchemaOfRows(kSchema, *rows->schema()), *rows);
  block.header.insert(more.begin(), more.end());
  return block;
}

LogBlock Stored(BlockType type, const std::string& content, const BlockHeader& header = {}) {
  return {type,      header,
          "the-log", std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(content)),
          0,         std::ssize(content)};
}

class LogFile : public testing::Test {
 protected:
  std::string Bytes(const std::vector<NewBlock>& blocks) {
    folder_->Delete("draft");
    WriteLogFile(*folder_, "draft", blocks);
    return folder_->Read("draft");
  }

  std::vector<LogBlock> Read(const std::string& bytes, bool is_committed) {
    folder_->Delete("log");
    folder_->WriteFile("log", bytes);
    return ReadLogFile(*folder_, "log", [&](int64_t) { return is_committed; });
  }

  /// The instants of the blocks that count, when "9" is not accepted.
  std::vector<std::string> MergeOrder(const std::vector<NewBlock>& blocks) {
    Bytes(blocks);
    const Timeline timeline(folder_.shared(), TableConfig::New("t", 9, kMergeOnRead));
    std::vector<std::string> instants;
    const auto accepts = [](std::string_view instant) { return instant != "9"; };
    for (const LogBlock& block : ReadSliceBlocks(*folder_, timeline, {.logs = {{"draft"}}}, accepts)) {
      instants.emplace_back(block.instant());
    }
    return instants;
  }

 private:
  ScratchFolder folder_;
};

TEST_F(LogFile, RowsComeBackInTheColumnsAskedFor) {
  const std::vector<LogBlock> blocks = Read(Bytes({Rows("1")}), true);
  ASSERT_EQ(blocks.size(), 1);
  EXPECT_THAT(std::string(blocks[0].Header(HeaderKey::kSchema)), HasSubstr("n\\u00e9"));
  const TablePtr rows = ReadDataBlock(blocks[0], arrow::schema({{"added", arrow::utf8()}, {"né", arrow::int64()}}));
  EXPECT_EQ(rows->column(0)->null_count(), 2);
  EXPECT_TRUE(rows->column(1)->Equals(AsColumn(FromJson(arrow::int64(), "[1, 2]"))));
}

TEST_F(LogFile, ATornBlockIsSkippedUnlessACommitCoversIt) {
  const std::string torn = Bytes({Rows("2")}).substr(0, 100);
  const std::string bytes = Bytes({Rows("1")}) + torn + Bytes({Rows("3")}) + torn;
  const std::vector<LogBlock> blocks = Read(bytes, false);
  ASSERT_EQ(blocks.size(), 2);
  EXPECT_EQ(blocks[1].instant(), "3");
  EXPECT_THAT([&] { Read(bytes, true); }, ThrowsMessage<Error>(HasSubstr("/log: the log block at byte")));
}

TEST_F(LogFile, RollbacksAndLogCompactionsDecideWhichBlocksCount) {
  const NewBlock rollback = {
      BlockType::kCommand, {{HeaderKey::kInstant, "9"}, {HeaderKey::kTargetInstant, "2"}, {HeaderKey::kCommand, "0"}}};
  const auto replacing = [](const std::string& instant, const std::string& replaced) {
    return Rows(instant, {{HeaderKey::kCompactedInstants, replaced}});
  };
  EXPECT_THAT(MergeOrder({Rows("1"), Rows("3"), Rows("9"), Rows("1")}), ElementsAre("1", "1", "3"));
  EXPECT_THAT(MergeOrder({Rows("2"), Rows("1"), Rows("2"), rollback, Rows("2")}), ElementsAre("1", "2"));
  EXPECT_THAT(MergeOrder({Rows("1"), Rows("2"), Rows("3"), replacing("4", "1,2")}), ElementsAre("4", "3"));
  EXPECT_THAT(MergeOrder({Rows("1"), Rows("2"), replacing("3", "1,2"), Rows("4"), Rows("5"), replacing("6", "3,4")}),
              ElementsAre("6", "5"));
  EXPECT_THAT(MergeOrder({Rows("1"), Rows("2"), replacing("9", "1,2")}), ElementsAre("1", "2"));
}

TEST_F(LogFile, OnlyAPartialBlockLeavesColumnsAsTheyWere) {
  const SchemaPtr columns = arrow::schema({{"né", arrow::int32()}, {"other", arrow::utf8()}});
  const std::vector<LogBlock> blocks = Read(Bytes({Rows("1"), Rows("2", {{HeaderKey::kIsPartial, "true"}})}), true);
  EXPECT_THAT(ColumnsLeftOut(blocks.at(0), *columns, nullptr), ElementsAre());
  EXPECT_THAT(ColumnsLeftOut(blocks.at(1), *columns, nullptr), ElementsAre("other"));
}

TEST_F(LogFile, DamageIsAnErrorOrGivesWellFormedRows) {
  std::vector<NewBlock> blocks = {Rows("1"),
                                  {BlockType::kDelete,
                                   {{HeaderKey::kInstant, "1"}},
                                   {arrow::Buffer::FromString(ReadFixture("formats/delete_block.bin"))}}};
  SetPositions(blocks[0], "0", std::array<int64_t, 2>{3, 70'000});
  const auto read = [&](const std::string& bytes) {
    for (const LogBlock& block : Read(bytes, true)) {
      ReadPositions(block, "0", 2);
      if (block.type == BlockType::kDelete) {
        ReadDeleteBlock(block, std::array{arrow::decimal128(10, 2)});
      } else {
        EXPECT_TRUE(ReadDataBlock(block, arrow::schema({{"né", arrow::int32()}}))->Validate().ok());
      }
    }
  };
  EXPECT_GT(CountRefusedDamage(Bytes(blocks), 600, read), 400);
}

TEST(DeleteBlock, HasHudisBytes) {
  std::string bytes;
  for (const BufferPtr& piece : MakeDeleteBlock("1", "region=us", std::array<std::string_view, 1>{"TXN-002"}).content) {
    bytes += std::string_view(*piece);
  }
  EXPECT_EQ(bytes, std::string("\0\0\0\3\0\0\0\x18\2\2\x0eTXN-002\2\x12region=us\4\0\0", 32));
}

void ExpectEveryKindOfOrderingValue(const LogBlock& block) {
  const std::vector<std::pair<TypePtr, std::string>> by_row = {{arrow::int32(), "null"},
                                                               {arrow::boolean(), "true"},
                                                               {arrow::int32(), "7"},
                                                               {arrow::int64(), "8"},
                                                               {arrow::float32(), "1.5"},
                                                               {arrow::float64(), "2.5"},
                                                               {arrow::binary(), R"("b")"},
                                                               {arrow::utf8(), R"("s")"},
                                                               {arrow::date32(), "9"},
                                                               {arrow::decimal128(10, 2), R"("-12.50")"},
                                                               {arrow::timestamp(arrow::TimeUnit::MILLI, "UTC"), "3"}};
  for (int64_t row = 0; const auto& [type, json] : by_row) {
    const Deletes deletes = ReadDeleteBlock(block, {&type, 1});
    EXPECT_TRUE(deletes.ordering[0]->Slice(row, 1)->Equals(FromJson(type, "[" + json + "]"))) << row;
    EXPECT_EQ(deletes.unconditional[row], row == 0);
    EXPECT_TRUE(deletes.unconditional[row == 1 ? 7 : 1]) << "a value of another kind";
    ++row;
  }
}

TEST(DeleteBlock, ReadsEveryKindOfOrderingValueThatKryoWrote) {
  const LogBlock block = Stored(BlockType::kDelete, ReadFixture("formats/kryo_delete_block.bin"));
  ExpectEveryKindOfOrderingValue(block);
  const Deletes longs = ReadDeleteBlock(block, std::array{arrow::int64()});
  EXPECT_TRUE(longs.keys->Slice(11)->Equals(AsColumn(FromJson(arrow::utf8(), R"(["é😀"])"))));
  EXPECT_TRUE(longs.ordering[0]->Slice(11)->Equals(FromJson(arrow::int64(), "[-9223372036854775808]")));
}

TEST(DeleteBlock, ReadsEveryKindOfOrderingValueThatHudiWrote) {
  const LogBlock block = Stored(BlockType::kDelete, ReadFixture("formats/delete_block.bin"));
  ExpectEveryKindOfOrderingValue(block);
  const Deletes pairs = ReadDeleteBlock(block, std::array{arrow::int64(), arrow::date32()});
  EXPECT_TRUE(pairs.keys->Slice(11)->Equals(AsColumn(FromJson(arrow::utf8(), R"(["k11"])"))));
  EXPECT_TRUE(pairs.ordering[0]->Slice(11)->Equals(FromJson(arrow::int64(), "[9]")));
  EXPECT_TRUE(pairs.ordering[1]->Slice(11)->Equals(FromJson(arrow::date32(), "[4]")));
}

std::optional<std::vector<int64_t>> Decode(const std::string& text, size_t records, std::string_view base = "1") {
  const LogBlock block = {.header = {{HeaderKey::kPositions, text}, {HeaderKey::kPositionsInstant, "1"}}};
  return ReadPositions(block, base, static_cast<int64_t>(records));
}

std::string Encode(const std::vector<int64_t>& positions) {
  NewBlock block;
  SetPositions(block, "1", positions);
  return block.header[HeaderKey::kPositions];
}

TEST(RecordPositions, MatchHudisVectors) {
  const std::map<std::vector<int64_t>, std::string> lists = {
      {{0}, "AQAAAAAAAAAAAAAAOjAAAAEAAAAAAAAAEAAAAAAA"},
      {{1, 5, 70000}, "AQAAAAAAAAAAAAAAOjAAAAIAAAAAAAEAAQAAABgAAAAcAAAAAQAFAHAR"}};
  for (const auto& [positions, text] : lists) {
    EXPECT_EQ(Encode(positions), text);
    EXPECT_EQ(Decode(text, positions.size()), positions);
  }
  std::vector<int64_t> run(100);
  std::iota(run.begin(), run.end(), 10);
  EXPECT_EQ(Decode("AQAAAAAAAAAAAAAAOzAAAAEAAGMAAQAKAGMA", 100), run);
}

TEST(RecordPositions, SurviveARoundTripAndCountOnlyForTheirBaseFile) {
  std::vector<int64_t> positions;
  for (int64_t position = 0; position < 70'000; position += 3) positions.push_back(position);
  positions.push_back(int64_t{5} << 32);
  EXPECT_EQ(Decode(Encode(positions), positions.size()), positions);
  EXPECT_EQ(Decode(Encode(positions), positions.size(), "2"), std::nullopt);
  EXPECT_EQ(Decode(Encode(positions), positions.size() - 1), std::nullopt);
}

}  // namespace
}  // namespace lakedex::hudi
