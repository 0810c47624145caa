#include "table/hudi/log/data_block.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include <nlohmann/json.hpp>

#include "base/conform.h"
#include "base/errors.h"
#include "base/text.h"
#include "format/avro/column_decoder.h"
#include "format/avro/column_encoder.h"
#include "format/parquet/file.h"

namespace lakedex::hudi {
namespace {

constexpr int32_t kContentVersion = 3;

/// version | count | each datum after its length
TablePtr ReadAvro(const LogBlock& block, const SchemaPtr& columns, const pq::ColumnView* view) {
  const avro::ColumnDecoder decoder(avro::Schema::Parse(block.Header(HeaderKey::kSchema)),
                                    view != nullptr ? view->StoredNames(*columns) : columns->field_names());
  const BufferPtr content = block.ReadContent();
  ByteReader in{std::string_view(*content)};
  if (const auto version = in.BigEndian<int32_t>(); version < 1 || version > kContentVersion) {
    Fail(ErrorKind::kUnsupported, "an Avro log block has version {}. Compact the table with Spark.", version);
  }
  const auto count = in.BigEndian<uint32_t>();
  if (count > in.rest().size() / sizeof(uint32_t)) Fail(ErrorKind::kCorrupt, "a log block claims {} rows", count);
  std::vector<std::string_view> datums(count);
  for (std::string_view& datum : datums) datum = in.Take(in.BigEndian<uint32_t>());
  if (!in.done()) Fail(ErrorKind::kCorrupt, "a log block is longer than its rows");
  const TablePtr stored = decoder.Decode(datums);
  return view != nullptr ? view->Conform(*stored, columns) : ConformStored(*stored, columns);
}

TablePtr ReadParquet(const LogBlock& block, const SchemaPtr& columns, std::shared_ptr<const pq::ColumnView> view) {
  pq::File file(std::make_shared<arrow::io::BufferReader>(block.ReadContent()), block.location);
  file.UseView(std::move(view));
  std::vector<TablePtr> groups;
  for (size_t group = 0; group < file.row_groups().size(); ++group) groups.push_back(file.Read(group, columns));
  return Unwrap(groups.empty() ? arrow::Table::MakeEmpty(columns) : arrow::ConcatenateTables(groups));
}

}  // namespace

TablePtr ReadDataBlock(const LogBlock& block, const SchemaPtr& columns,
                       const std::shared_ptr<const pq::ColumnView>& view) {
  return Reading(block.location, [&] {
    if (block.type == BlockType::kAvroData) return ReadAvro(block, columns, view.get());
    if (block.type == BlockType::kParquetData) return ReadParquet(block, columns, view);
    Fail(ErrorKind::kUnsupported, "it holds rows in HFile blocks. Compact the table with Spark.");
  });
}

std::set<std::string> ColumnsLeftOut(const LogBlock& block, const arrow::Schema& columns, const pq::ColumnView* view) {
  std::set<std::string> left_out;
  if (Lower(block.Header(HeaderKey::kIsPartial)) != "true") return left_out;
  const avro::SchemaPtr stored =
      Reading(block.location, [&] { return avro::Schema::Parse(block.Header(HeaderKey::kSchema)); });
  for (const FieldPtr& field : columns.fields()) {
    const std::vector<std::string> names =
        view != nullptr ? view->StoredNames(arrow::Schema({field})) : std::vector{field->name()};
    if (names.empty() || std::ranges::count(stored->children, names[0], &avro::Field::name) == 0)
      left_out.insert(field->name());
  }
  return left_out;
}

std::vector<TablePtr> CutForBlocks(const TablePtr& rows) {
  constexpr int64_t kBlockBytes = 256 << 20;
  const int64_t step = rows->num_rows() / (BytesOf(*rows) / kBlockBytes + 1) + 1;
  std::vector<TablePtr> pieces;
  for (int64_t done = 0; done < rows->num_rows(); done += step) pieces.push_back(rows->Slice(done, step));
  return pieces;
}

NewBlock MakeDataBlock(std::string_view instant, const std::string& schema, const arrow::Table& rows) {
  std::string prefix;
  PutBigEndian(prefix, kContentVersion);
  PutBigEndian(prefix, static_cast<int32_t>(rows.num_rows()));
  NewBlock block = {.type = BlockType::kAvroData,
                    .header = {{HeaderKey::kInstant, std::string(instant)}, {HeaderKey::kSchema, schema}},
                    .content = avro::EncodeSizedDatums(*avro::Schema::Parse(schema), rows)};
  block.content.insert(block.content.begin(), arrow::Buffer::FromString(std::move(prefix)));
  return block;
}

}  // namespace lakedex::hudi
