#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "format/avro/arrow_types.h"
#include "format/avro/column_decoder.h"
#include "format/avro/column_encoder.h"
#include "format/avro/container.h"
#include "format/avro/datum.h"
#include "format/parquet/random_rows.h"
#include "support/damage.h"

namespace lakedex::avro {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// All of a fixture's fields but its union of two types.
std::vector<std::string> FixtureColumns() { return {"flag", "small", "big", "suit", "price", "tags", "point"}; }

std::string Encode(const Schema& record, const arrow::Table& rows) {
  std::string bytes;
  for (const auto& piece : EncodeSizedDatums(record, rows)) bytes += std::string_view(*piece);
  return bytes;
}

std::vector<std::string_view> Datums(std::string_view sized) {
  std::vector<std::string_view> datums;
  for (ByteReader in(sized); !in.done();) datums.push_back(in.Take(in.BigEndian<uint32_t>()));
  return datums;
}

TablePtr ReadContainer(std::string_view file) {
  ContainerReader reader(file);
  const ColumnDecoder decoder(reader.schema(), FixtureColumns());
  std::vector<TablePtr> blocks = {Unwrap(arrow::Table::MakeEmpty(decoder.schema()))};
  while (!reader.done()) {
    const ContainerReader::Block block = reader.Next();
    blocks.push_back(decoder.Decode(block.bytes, block.records));
  }
  return Unwrap(arrow::ConcatenateTables(blocks));
}

bool Same(const arrow::ChunkedArray& a, const arrow::ChunkedArray& b) {
  return Contiguous(a)->Equals(*Contiguous(b), arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false));
}

TEST(AvroColumns, ReadsWhatJavaWroteWithEachCodec) {
  const std::vector<std::string> expected = {"[true, false]",
                                             "[-2147483648, null]",
                                             "[null, 9223372036854775807]",
                                             R"(["black", "red"])",
                                             R"(["-1.29", "1.28"])",
                                             R"([[["a", ["x", "é"]]], [["b", null]]])",
                                             R"([null, {"x": 1.5, "y": -0.25}])"};
  for (const std::string codec : {"deflate", "snappy", "zstandard"}) {
    const TablePtr rows = ReadContainer(ReadFixture("formats/" + codec + ".avro"));
    ASSERT_EQ(rows->num_rows(), 600);
    ASSERT_EQ(rows->ColumnNames(), FixtureColumns());
    for (int i = 0; i < rows->num_columns(); ++i) {
      const ColumnPtr pair = AsColumn(Unwrap(arrow::json::ArrayFromJSONString(rows->field(i)->type(), expected[i])));
      EXPECT_TRUE(Same(*rows->column(i)->Slice(0, 2), *pair) && Same(*rows->column(i)->Slice(598), *pair))
          << codec << i;
    }
  }
}

TEST(AvroColumns, EncodesAsJavaDoes) {
  const std::string file = ReadFixture("formats/deflate.avro");
  ContainerReader reader(file);
  auto without_union = std::make_shared<Schema>(*reader.schema());
  std::erase_if(without_union->children, [](const Field& field) { return field.name == "either"; });
  std::string expected;
  for (ByteReader in(reader.Next().bytes); !in.done();) {
    for (const Field& field : reader.schema()->children) {
      const std::string_view start = in.rest();
      SkipDatum(*field.schema, in);
      if (field.name != "either") expected += start.substr(0, start.size() - in.rest().size());
    }
  }
  const std::string encoded = Encode(*without_union, *ReadContainer(file)->Slice(0, 2));
  EXPECT_EQ(fmt::format("{}", fmt::join(Datums(encoded), "")), expected);
}

TEST(AvroColumns, RandomRowsSurviveARoundTrip) {
  int tried = 0;
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    pq::RandomRows random(seed);
    const auto drawn = arrow::schema({random.Field("a"), random.Field("b"), random.Field("c")});
    SchemaPtr record;
    try {
      record = Schema::FromJson(FromArrowSchema(*drawn, "r"));
    } catch (const Error&) {
      continue;  // Avro lacks one of the types.
    }
    ++tried;
    const TablePtr rows = random.Table(ToArrowSchema(*record), seed % 30 == 0 ? 5000 : 70)->Slice(3);
    const std::string bytes = Encode(*record, *rows);
    const TablePtr all = ColumnDecoder(record).Decode(Datums(bytes));
    ASSERT_TRUE(all->Validate().ok());
    for (int i = 0; i < 3; ++i) EXPECT_TRUE(Same(*all->column(i), *rows->column(i)));
    EXPECT_TRUE(Same(*ColumnDecoder(record, {{"c"}}).Decode(Datums(bytes))->column(0), *rows->column(2)));
  }
  EXPECT_GT(tried, 60);
}

TEST(AvroColumns, TakesConstantAndAbsentColumnsAndRefusesWhatDoesNotFit) {
  const SchemaPtr record = Schema::FromJson(Record("r", {{"name", "string"}, {"absent", Nullable("long")}}));
  const auto encode = [&](const ColumnPtr& name) {
    return Encode(*record, *arrow::Table::Make(arrow::schema({{"name", arrow::utf8()}}), {name}));
  };
  const std::string bytes = encode(ConstantColumn("ab", 2));
  EXPECT_THAT(Datums(bytes), testing::ElementsAre(std::string("\4ab\0", 4), std::string("\4ab\0", 4)));
  EXPECT_THAT([&] { encode(NullColumn(arrow::utf8(), 1)); }, ThrowsMessage<Error>(HasSubstr("no null in 'name'")));
  EXPECT_THAT([&] { encode(NullColumn(arrow::int32(), 1)); }, ThrowsMessage<Error>(HasSubstr("'name' is int32")));
}

TEST(AvroColumns, DamageGivesAnErrorOrWellFormedRows) {
  const std::string file = ReadFixture("formats/deflate.avro");
  ContainerReader reader(file);
  const ColumnDecoder decoder(reader.schema(), FixtureColumns());
  const auto decode = [&](const std::string& bytes) { EXPECT_TRUE(decoder.Decode(bytes, 2)->Validate().ok()); };
  EXPECT_GT(CountRefusedDamage(std::string(reader.Next().bytes), 2000, decode), 1000);
  for (const std::string codec : {"deflate", "snappy", "zstandard"}) {
    const auto read = [](const std::string& bytes) { Reading("file", [&] { ReadContainer(bytes); }); };
    EXPECT_GT(CountRefusedDamage(ReadFixture("formats/" + codec + ".avro"), 200, read), 100);
  }
}

}  // namespace
}  // namespace lakedex::avro
