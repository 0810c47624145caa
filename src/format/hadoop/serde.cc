#include "format/hadoop/serde.h"

#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex::hadoop {
namespace {

constexpr std::string_view kSimpleSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";

const std::vector<StorageFormat>& Formats() {
  static const std::vector<StorageFormat> kFormats = {
      {"parquet",
       "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
       "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
       {"org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"}},
      {"orc",
       "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
       "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
       {"org.apache.hadoop.hive.ql.io.orc.OrcSerde"}},
      {"textfile",
       "org.apache.hadoop.mapred.TextInputFormat",
       "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
       {kSimpleSerDe, kCsvSerDe}},
      {"sequencefile",
       "org.apache.hadoop.mapred.SequenceFileInputFormat",
       "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
       {kSimpleSerDe, kCsvSerDe, "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"}},
      {"rcfile",
       "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
       "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
       {"org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
        "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe"}},
      {"hbase", kHBaseHandler, "", {"org.apache.hadoop.hive.hbase.HBaseSerDe"}}};
  return kFormats;
}

std::vector<HiveType> TypesOf(const Options& properties) {
  return HiveType::ParseList(TextOption(properties, property::kColumnTypes).value_or(""));
}

}  // namespace

const StorageFormat& StorageFormat::Find(std::string_view name) {
  for (const StorageFormat& format : Formats()) {
    if (format.name == Lower(name) || format.input_class == name) return format;
  }
  Fail(ErrorKind::kUnsupported,
       "lakedex does not know the storage '{}'. It knows PARQUET, ORC, TEXTFILE, SEQUENCEFILE and RCFILE, Hive's input "
       "formats for those, and the storage handler {}.",
       name, kHBaseHandler);
}

void StorageFormat::CheckSerDe(std::string_view serde) const {
  if (std::ranges::count(serdes, serde) > 0) return;
  Fail(ErrorKind::kUnsupported, "lakedex does not know the SerDe '{}' for {}. It knows: {}.", serde, Upper(name),
       fmt::join(serdes, ", "));
}

void SetColumns(Options& properties, std::span<const std::string> names, std::span<const std::string> types) {
  for (const std::string& name : names) {
    if (name.find(',') != std::string::npos) Reject("Hive allows no comma in the name of the column '{}'", name);
  }
  properties[property::kColumns] = Join(names, ",");
  properties[property::kColumnTypes] = Join(types, ":");
}

SchemaPtr SchemaOf(const Options& properties) {
  const std::string all_names = TextOption(properties, property::kColumns).value_or("");
  const std::vector<std::string_view> names = Split(all_names, ',');
  const std::vector<HiveType> types = TypesOf(properties);
  if (names.size() != types.size()) Reject("there are {} columns and {} types", names.size(), types.size());
  arrow::FieldVector fields;
  for (size_t i = 0; i < names.size(); ++i) fields.push_back(arrow::field(std::string(names[i]), types[i].arrow));
  return arrow::schema(std::move(fields));
}

SerDe::SerDe(std::string_view format, const Options& properties)
    : types_(TypesOf(properties)), schema_(SchemaOf(properties)) {
  const StorageFormat& storage = StorageFormat::Find(format);
  const std::string name = TextOption(properties, property::kSerDe).value_or(std::string(storage.serdes[0]));
  storage.CheckSerDe(name);
  const bool has_cells = format == "rcfile" || format == "hbase";
  is_binary_ = name.find("LazyBinary") != std::string::npos;
  if (name != kCsvSerDe) {
    codec_ = is_binary_ ? MakeBinaryCodec(has_cells) : MakeDelimitedCodec(properties, format == "textfile", has_cells);
    return;
  }
  for (const HiveType& type : types_) {
    if (type.name != "string") Reject("OpenCSVSerde holds strings alone, and not {}. Use another SerDe.", type.name);
  }
  codec_ = MakeQuotedCodec(properties);
}

TablePtr SerDe::DecodeRows(const Cells& rows, std::span<const int> columns) const {
  std::string scratch;  // It must not move, and no cell is longer than its stored form.
  size_t bytes = 0;
  for (const std::string_view row : rows) bytes += row.size();
  scratch.reserve(bytes);
  Cells of_row(columns.empty() ? 0 : std::ranges::max(columns) + 1);
  std::vector<Cells> cells(columns.size(), Cells(rows.size()));
  for (size_t row = 0; row < rows.size() && !columns.empty(); ++row) {
    std::ranges::fill(of_row, std::string_view());
    codec_->Split(rows[row], types_, of_row, scratch);
    for (size_t i = 0; i < columns.size(); ++i) cells[i][row] = of_row[columns[i]];
  }
  return DecodeCells(cells, columns, std::ssize(rows));
}

TablePtr SerDe::DecodeCells(std::span<const Cells> cells, std::span<const int> columns, int64_t rows) const {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (size_t i = 0; i < columns.size(); ++i) {
    const HiveType& type = types_[columns[i]];
    const std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(type.arrow));
    Check(builder->Reserve(rows));
    for (const std::string_view cell : cells[i]) codec_->Decode(type, cell, *builder);
    fields.push_back(schema_->field(columns[i]));
    arrays.push_back(Unwrap(builder->Finish(), ErrorKind::kCorrupt));
    if (!type.children.empty()) Check(arrays.back()->Validate(), ErrorKind::kCorrupt);
  }
  return arrow::Table::Make(arrow::schema(std::move(fields)), arrays, rows);
}

void SerDe::EncodeRow(const arrow::RecordBatch& batch, int64_t row, std::string& out) const {
  codec_->EncodeRow(types_, batch.columns(), row, out);
}

void SerDe::EncodeCell(const arrow::RecordBatch& batch, int column, int64_t row, std::string& out) const {
  codec_->Encode(types_[column], *batch.columns()[column], row, out);
}

}  // namespace lakedex::hadoop
