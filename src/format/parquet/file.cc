#include "format/parquet/file.h"

#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

#include "base/conform.h"
#include "base/errors.h"
#include "format/parquet/spec.h"

namespace lakedex::pq {

File::File(std::shared_ptr<InputFile> input, std::string name) : input_(std::move(input)), name_(std::move(name)) {
  Reading(name_, [&] { ParseFooter(); });
}

void File::ParseFooter() {
  constexpr int64_t kTailBytes = sizeof(uint32_t) + kMagic.size();
  constexpr int64_t kMaxFooterBytes = 256 << 20;
  constexpr int64_t kMaxGroupRows = 1 << 28;
  const int64_t tail_at = Unwrap(input_->GetSize()) - kTailBytes;
  const std::string tail = tail_at < 0 ? "" : ReadRange(*input_, tail_at, kTailBytes)->ToString();
  if (tail.ends_with("PARE")) Fail(ErrorKind::kUnsupported, "it is encrypted");
  if (!tail.ends_with(kMagic)) Fail(ErrorKind::kCorrupt, "it does not end as a Parquet file does; it may be cut short");
  const int64_t length = Load<uint32_t>(tail.data());
  if (length > kMaxFooterBytes)
    Fail(ErrorKind::kCorrupt, "it claims a footer of {} bytes, and may have up to 256 MiB", length);
  const BufferPtr bytes = ReadRange(*input_, tail_at - length, length);
  ByteReader in{std::string_view(*bytes)};
  footer_ = thrift::Value::Parse(in);
  if (footer_.Find(footer::kEncryption) != nullptr) Fail(ErrorKind::kUnsupported, "it is encrypted");

  const thrift::Value pairs = footer_.Extract(footer::kKeyValues);
  for (const thrift::Value& pair : pairs.items()) {
    if (const thrift::Value* value = pair.Find(key_value::kValue))
      key_values_[pair[key_value::kKey].bytes()] = value->bytes();
  }
  thrift::Value groups = footer_.Extract(footer::kRowGroups);
  layout_ = std::make_shared<Layout>(footer_.Set(footer::kRowGroups, thrift::Value::List(thrift::Type::kStruct)));
  footer_.Set(footer::kRowGroups, std::move(groups));

  for (const thrift::Value& group : footer_[footer::kRowGroups].items()) {
    row_groups_.push_back({rows(), group[row_group::kRows].number(), group[row_group::kChunks].items()});
    if (row_groups_.back().rows < 0 || row_groups_.back().chunks.size() != layout_->leaves().size()) {
      Fail(ErrorKind::kCorrupt, "a row group does not match the schema");
    }
    if (row_groups_.back().rows > kMaxGroupRows)
      Fail(ErrorKind::kUnsupported, "it has a row group of {} rows, and may have up to {}", row_groups_.back().rows,
           kMaxGroupRows);
  }
}

TablePtr File::Read(size_t row_group, const SchemaPtr& schema) const {
  std::vector<int> wanted;
  for (int i = 0; const Leaf& leaf : layout_->leaves()) {
    if (schema->GetFieldIndex(leaf.path[0]->name()) >= 0) wanted.push_back(i);
    ++i;
  }
  return Reading(name_, [&] { return ConformStored(*ReadLeaves(row_group, wanted), schema); });
}

TablePtr File::ReadLeaves(size_t row_group, const std::vector<int>& leaves) const {
  return Reading(name_, [&] {
    {
      const std::scoped_lock lock(mutex_);
      if (!arrow_metadata_) arrow_metadata_ = ToArrowMetadata(footer_);
    }
    parquet::ReaderProperties settings;
    settings.set_page_checksum_verification(true);
    const auto reader = Unwrap(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(), parquet::ParquetFileReader::Open(input_, settings, arrow_metadata_),
        ArrowReadSettings()));
    TablePtr rows = Unwrap(reader->ReadRowGroup(static_cast<int>(row_group), leaves), ErrorKind::kCorrupt);
    if (rows->num_rows() != row_groups_[row_group].rows)
      Fail(ErrorKind::kCorrupt, "a row group lacks some of its rows");
    return rows;
  });
}

ByteRange RangeOf(const thrift::Value& chunk) {
  if (const thrift::Value* other = chunk.Find(chunk::kOtherFile); other != nullptr && !other->bytes().empty()) {
    Fail(ErrorKind::kUnsupported, "it keeps a column in another file");
  }
  const thrift::Value& meta = chunk[chunk::kMeta];
  const int64_t data_at = meta[chunk_meta::kDataAt].number();
  const int64_t dictionary_at = meta.NumberOr(chunk_meta::kDictionaryAt, 0);
  return {dictionary_at > 0 && dictionary_at < data_at ? dictionary_at : data_at,
          meta[chunk_meta::kStoredBytes].number()};
}

std::span<const int64_t> Within(std::span<const int64_t> positions, int64_t first_row, int64_t rows) {
  return {std::ranges::lower_bound(positions, first_row), std::ranges::lower_bound(positions, first_row + rows)};
}

}  // namespace lakedex::pq
