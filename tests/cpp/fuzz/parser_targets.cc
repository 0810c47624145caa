#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/errors.h"
#include "base/time_text.h"
#include "expr/prune.h"
#include "expr/sql.h"
#include "format/avro/column_decoder.h"
#include "format/avro/container.h"
#include "format/hfile/reader.h"
#include "format/hfile/writer.h"
#include "format/orc/runs.h"
#include "format/parquet/column_reader.h"
#include "format/parquet/edit.h"
#include "format/parquet/snappy.h"
#include "format/parquet/stored_bounds.h"
#include "format/protobuf.h"
#include "format/roaring.h"
#include "fuzz/targets.h"
#include "storage/open/open.h"
#include "storage/s3/answers.h"
#include "support/json_rows.h"
#include "table/hudi/files/bloom_filter.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/properties.h"
#include "table/hudi/log/delete_block.h"
#include "table/hudi/metadata/key_directory.h"
#include "table/hudi/timeline/commit_metadata.h"
#include "table/hudi/timeline/instant_time.h"
#include "write/ledger/delete_records.h"

namespace lakedex::fuzz {
namespace {

/// A few bytes of Parquet can rightly hold millions of rows, and the fuzzer has better things to do than decode them.
constexpr int64_t kMaxRows = 5000;

std::shared_ptr<InputFile> FileOf(std::string_view bytes) {
  return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
}

struct StringFile final : OutputFile {
  void Write(std::span<const std::string_view> pieces) override {
    for (const std::string_view piece : pieces) content += piece;
  }
  void Close() override {}
  std::string content;
};

TablePtr SampleRows() {
  const TypePtr type = arrow::struct_({{"id", arrow::int64()},
                                       {"name", arrow::utf8()},
                                       {"on", arrow::boolean()},
                                       {"fare", arrow::decimal128(10, 2)},
                                       {"x", arrow::float64()},
                                       {"at", arrow::timestamp(arrow::TimeUnit::MICRO)},
                                       {"tags", arrow::list(arrow::utf8())}});
  const char* json = R"([[1, "a", true, "1.50", 0.5, 7, ["p", null]], [2, null, false, null, 1e9, 8, []],
                         [3, "a", null, "-2.00", null, null, null], [4, "bb", true, "0.01", -1, 9, ["q"]]])";
  return RowsFromJson(type, json);
}

void ReadParquet(std::string_view input) {
  const pq::File file(FileOf(input), "input");
  if (file.rows() > kMaxRows) return;
  for (const pq::RowGroup& group : file.row_groups()) {
    expr::Rows rows;
    for (int32_t row = 0; row < group.rows; row += 1 + row % 2) rows.push_back(row);
    for (int leaf = 0; leaf < std::ssize(group.chunks) && group.rows > 0; ++leaf) {
      if (file.layout()->leaves()[leaf].max_repetition > 0 ||
          file.layout()->leaves()[leaf].path.back()->type()->id() == arrow::Type::NA)
        continue;
      pq::ChunkBounds(file, group, leaf);
      pq::ReadPageBounds(file, group, leaf);
      Require(pq::ColumnReader(file, group, leaf).Read(rows)->Validate());
    }
  }
}

void SpliceParquet(std::string_view input) {
  const pq::File file(FileOf(input), "input");
  static const TablePtr rows = SampleRows();
  const pq::Edit edit = {.replaced = {0}, .replacements = rows->Slice(3), .deleted = {2}, .appended = rows};
  if (file.rows() < 3 || file.rows() > kMaxRows || !pq::CanSplice(file, edit)) return;
  StringFile out;
  pq::Writer writer(out, file.layout(), {});
  pq::Splice(file, edit, writer);
  writer.Finish({});
}

/// Ours, and Arrow's, whose pages have no checksums to stop the fuzzer.
Seeds ParquetSeeds() {
  const TablePtr rows = SampleRows();
  StringFile ours;
  pq::Writer writer(ours, pq::Layout::For(*rows->schema()), {.page_rows = 2});
  writer.Append(*rows);
  writer.Finish({});
  Seeds seeds = {ours.content};
  for (int variant = 0; variant < 4; ++variant) {
    parquet::WriterProperties::Builder settings;
    if (variant % 2 == 1) settings.disable_write_page_index()->data_page_version(parquet::ParquetDataPageVersion::V2);
    if (variant == 2) settings.compression(arrow::Compression::SNAPPY)->disable_dictionary();
    if (variant == 3)
      settings.disable_dictionary()
          ->encoding("id", parquet::Encoding::DELTA_BINARY_PACKED)
          ->encoding("name", parquet::Encoding::DELTA_BYTE_ARRAY);
    const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
    Check(parquet::arrow::WriteTable(*rows, arrow::default_memory_pool(), out, rows->num_rows(), settings.build()));
    seeds.push_back(Unwrap(out->Finish())->ToString());
  }
  return seeds;
}

void ReadSnappy(std::string_view input) {
  std::vector<char> out(std::min<uint64_t>(ByteReader(input).Varint(), 1 << 20));
  pq::DecompressSnappy(input, out);
}

Seeds SnappySeeds() { return {std::string(pq::Compression(pq::Codec::kSnappy).Compress(ParquetSeeds()[0]))}; }

void ReadAvro(std::string_view input) {
  avro::ContainerReader file(input);
  const avro::ColumnDecoder decoder(file.schema());
  while (!file.done()) {
    const avro::ContainerReader::Block block = file.Next();
    Require(decoder.Decode(block.bytes, block.records)->Validate());
  }
  avro::ReadRecordFile(input);
}

Seeds AvroSeeds() {
  const Json fixed = {{"type", "fixed"}, {"name", "f"}, {"size", 2}, {"logicalType", "decimal"}, {"precision", 4}};
  const Json choice = {{"type", "enum"}, {"name", "e"}, {"symbols", {"a", "b"}}};
  const Json schema = avro::Record("r", {{"a", avro::Nullable(avro::ArrayOf(avro::MapOf("long")))},
                                         {"b", fixed},
                                         {"c", choice},
                                         {"d", avro::Record("s", {{"x", "double"}, {"y", "f"}, {"z", "null"}})}});
  const Json record = {{"a", Json::array({{{"k", 1}}})}, {"b", "12"}, {"c", "b"}, {"d", {{"x", 1.5}, {"y", "34"}}}};
  return {avro::WriteRecordFile(schema, record), DataFiles("formats/deflate.avro")[0],
          DataFiles("formats/snappy.avro")[0], DataFiles("formats/zstandard.avro")[0]};
}

void ReadHFile(std::string_view input) {
  const hfile::Reader file(FileOf(input), 0, std::ssize(input));
  const std::string_view key = "key-1";
  file.ScanNear({&key, 1}, [](std::string_view, std::string_view) {});
  file.Scan([](std::string_view, std::string_view) {});
  const hudi::HashedKey hashed = hudi::HashedKey::Of(key, 0);
  if (const auto directory = hudi::KeyDirectory::Open(file)) directory->Find({&hashed, 1}, [](uint32_t, uint32_t) {});
}

Seeds HFileSeeds() {
  std::string ours;
  hfile::Writer writer([&](const std::string& bytes) { ours += bytes; });
  writer.Add("key-1", "value");
  const hudi::HashedKey key = hudi::HashedKey::Of("key-1", 0);
  const hudi::GroupId group = {"partition", "file"};
  hudi::WriteKeyDirectory(writer, {&key, 1}, {&group, 1});
  writer.Finish({});
  return {ours, DataFiles("formats/plain.hfile")[0], DataFiles("formats/multi_level.hfile")[0]};
}

void ReadDeleteBlock(std::string_view input) {
  const hudi::LogBlock block = {
      .type = hudi::BlockType::kDelete, .file = FileOf(input), .content_bytes = std::ssize(input)};
  for (const TypePtr& type :
       {arrow::int64(), arrow::utf8(), arrow::decimal128(10, 2), arrow::timestamp(arrow::TimeUnit::MICRO)})
    Require(hudi::ReadDeleteBlock(block, {&type, 1}).keys->Validate());
}

void ReadBloomFilter(std::string_view input) {
  const std::string_view key = "key";
  hudi::BloomFilter filter = hudi::BloomFilter::Parse(input, /*is_dynamic=*/input.size() % 2 == 0);
  filter.MayContain(key);
  if (filter.room() > 0) filter.Add({&key, 1});
}

Seeds BloomFilterSeeds() {
  return {hudi::BloomFilter::ForKeys(4, 0.1).Serialize(), hudi::BloomFilter::ForKeys(5, 0.01).Serialize()};
}

Seeds CommitSeeds() {
  return {
      hudi::CommitMetadata{.operation = "UPSERT", .schema = "{}", .stats = {{"p", "f", "p/f.parquet", "1"}}}.ToAvro(
          /*replaces=*/false),
      R"({"partitionToWriteStats": {"p": [{"fileId": "f", "path": "p/f", "numWrites": 1}]}, "extraMetadata": {"schema": "{}"},
              "operationType": "UPSERT", "partitionToReplaceFileIds": {"p": ["g"]}})"};
}

void ReadFilter(std::string_view input) {
  static const SchemaPtr schema = SampleRows()->schema();
  expr::PredicateFilter(expr::ParseSql(input, *schema)).Values({0});
}

Seeds DeleteRecordSeeds() {
  std::string records;
  AppendRecord({KeyHash::Of("", "key"), "p1", 5}, records);
  return {records};
}

/// The first byte is the count of values.
void ReadOrcRuns(std::string_view input) {
  if (input.empty()) return;
  const auto count = static_cast<uint8_t>(input[0]);
  orc::DecodeRuns(input.substr(1), count % 128, /*is_version_2=*/count < 128);
}

void ReadSmallTexts(std::string_view input) {
  ParseTimestamp(input);
  ParseTimeOfDay(input);
  hudi::ParseFileName(input);
  hudi::InstantOfText(std::string(input));
}

}  // namespace

std::vector<std::string> DataFiles(const std::string& path) {
  const auto data = OpenStorage(LAKEDEX_TESTS_DIR "/data", {});
  std::vector<std::string> files;
  for (const std::string& name : data->ListNames(path)) files.push_back(data->Read(JoinPath(path, name)));
  return files.empty() && data->Exists(path) ? std::vector{data->Read(path)} : files;
}

Targets ParserTargets() {
  return {
      {"parquet", {ReadParquet, ParquetSeeds}},
      {"splice", {SpliceParquet, ParquetSeeds}},
      {"snappy", {ReadSnappy, SnappySeeds}},
      {"avro", {ReadAvro, AvroSeeds}},
      {"hfile", {ReadHFile, HFileSeeds}},
      {"delete_block", {ReadDeleteBlock, [] { return DataFiles("formats/delete_block.bin"); }}},
      {"kryo_delete_block", {ReadDeleteBlock, [] { return DataFiles("formats/kryo_delete_block.bin"); }}},
      {"bloom_filter", {ReadBloomFilter, BloomFilterSeeds}},
      {"hudi_commit", {hudi::CommitMetadata::Parse, CommitSeeds}},
      {"roaring",
       {[](std::string_view input) { ParseRoaring(input, 100'000); },
        [] { return Seeds{ToRoaring({{1, 70'000, int64_t{1} << 33}})}; }}},
      {"protobuf",
       {[](std::string_view input) { protobuf::Message(input).Children(1); }, Texts({"\x0a\x02\x08\x01\x10\x05"})}},
      {"delete_records",
       {[](std::string_view input) { VisitRecords(input, [](const DeleteRecord&) {}); }, DeleteRecordSeeds}},
      {"orc_runs",
       {ReadOrcRuns, Texts({{"\x05\x0a\x27\x10", 4}, {"\x04\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef", 11}})}},
      {"base64", {FromBase64, Texts({"bGFrZWRleA=="})}},
      {"properties", {hudi::ParseProperties, Texts({"# note\na.b = c\\:d\\u00e9\\\n  e\nf:g\n"})}},
      {"names_and_times",
       {ReadSmallTexts, Texts({"2026-01-02 03:04:05.678", "2026-01-02T03:04:05+01:00", "20260102030405678"})}},
      {"filter",
       {ReadFilter,
        Texts(
            {"id IN (1, NULL) AND NOT (name LIKE 'a%_' ESCAPE '!' OR fare BETWEEN -1.5 AND 2e3)",
             "at >= TIMESTAMP '2026-01-02 03:04:05' OR \"on\" IS NOT NULL AND x <> 0.5 AND at < DATE '2026-01-02'"})}},
      {"s3_listing",
       {s3::ParseListPage,
        Texts({"<ListBucketResult><Contents><Key>a&amp;&#x9;</Key><Size>1</Size><LastModified>2026-01-02T03:04:05.000Z"
               "</LastModified></Contents><CommonPrefixes><Prefix>b/</Prefix></CommonPrefixes></ListBucketResult>"})}},
  };
}

}  // namespace lakedex::fuzz
