#include "format/parquet/file.h"

#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

#include "base/conform.h"
#include "base/errors.h"
#include "base/memo.h"
#include "format/parquet/int96.h"
#include "format/parquet/spec.h"
#include "storage/prefetch.h"

namespace lakedex::pq {
namespace {

ByteRange FindFooter(InputFile& input) {
  constexpr int64_t kTailBytes = sizeof(uint32_t) + kMagic.size();
  constexpr int64_t kMaxFooterBytes = 256 << 20;
  const int64_t tail_at = Unwrap(input.GetSize()) - kTailBytes;
  const std::string tail = tail_at < 0 ? "" : ReadRange(input, tail_at, kTailBytes)->ToString();
  if (tail.ends_with("PARE")) Fail(ErrorKind::kUnsupported, "it is encrypted");
  if (!tail.ends_with(kMagic)) Fail(ErrorKind::kCorrupt, "it does not end as a Parquet file does; it may be cut short");
  const int64_t length = Load<uint32_t>(tail.data());
  if (length > kMaxFooterBytes)
    Fail(ErrorKind::kCorrupt, "it claims a footer of {} bytes, and may have up to 256 MiB", length);
  return {tail_at - length, length};
}

BufferPtr ReadFooter(InputFile& input) {
  const auto [offset, length] = FindFooter(input);
  // The page indexes come just before the footer, and most readers want them next.
  constexpr int64_t kPageIndexBytes = 128 << 10;
  const int64_t from = std::max<int64_t>(offset - kPageIndexBytes, 0);
  const auto fetched = Prefetch(input, std::array{arrow::io::ReadRange{from, offset + length - from}});
  return ReadRange(input, offset, length);
}

}  // namespace

File::Footer::Footer(std::string_view stored, std::set<int> nano_fields) {
  constexpr int64_t kMaxGroupRows = 1 << 28;
  ByteReader in(stored);
  fields = thrift::Value::ParseLazily(in, footer::kKeyValues);
  LayoutHints hints = {.nano_fields = std::move(nano_fields)};
  for (const thrift::Value& pair : fields.Extract(footer::kKeyValues).TakeItems()) {
    const std::string_view key = pair[key_value::kKey].BytesIn(stored);
    if (!key.starts_with("org.apache.spark.") && key != "ARROW:schema") continue;
    const thrift::Value* value = pair.Find(key_value::kValue);
    hints.metadata.emplace(key, value != nullptr ? value->BytesIn(stored) : "");
  }
  if (fields.Find(footer::kEncryption) != nullptr) Fail(ErrorKind::kUnsupported, "it is encrypted");

  thrift::Value groups = fields.Extract(footer::kRowGroups);
  layout = std::make_shared<Layout>(fields.Set(footer::kRowGroups, thrift::Value::List(thrift::Type::kStruct)), hints);
  fields.Set(footer::kRowGroups, std::move(groups));

  for (const thrift::Value& entry : fields[footer::kRowGroups].items()) {
    const RowGroup group = {rows, entry[row_group::kRows].number(), entry[row_group::kChunks].items()};
    if (group.rows < 0 || group.chunks.size() != layout->leaves().size())
      Fail(ErrorKind::kCorrupt, "a row group does not match the schema");
    if (group.rows > kMaxGroupRows)
      Fail(ErrorKind::kUnsupported, "it has a row group of {} rows, and may have up to {}", group.rows, kMaxGroupRows);
    row_groups.push_back(group);
    rows += group.rows;
  }
}

File::File(std::shared_ptr<InputFile> input, std::string name) : input_(std::move(input)), name_(std::move(name)) {
  static Memo<Footer> memo;
  Reading(name_, [&] {
    stored_footer_ = ReadFooter(*input_);
    const std::string_view stored(*stored_footer_);
    footer_ = memo.Get(stored, [&] { return std::make_shared<Footer>(stored); });
  });
}

const KeyValues& File::key_values() const {
  const std::scoped_lock lock(mutex_);
  if (!stored_footer_) return key_values_;
  Reading(name_, [&] {
    ByteReader in{std::string_view(*stored_footer_)};
    for (thrift::Value& pair : thrift::Value::Parse(in).Extract(footer::kKeyValues).TakeItems()) {
      if (pair.Find(key_value::kValue) == nullptr) continue;
      std::string value = pair.Extract(key_value::kValue).TakeBytes();
      key_values_[pair[key_value::kKey].bytes()] = std::move(value);
    }
  });
  stored_footer_ = nullptr;
  return key_values_;
}

void File::UseNanoseconds(std::set<int> fields) {
  if (!fields.empty()) footer_ = std::make_shared<Footer>(std::string_view(*ReadFooter(*input_)), std::move(fields));
}

std::shared_ptr<parquet::FileMetaData> File::arrow_metadata() const {
  const std::scoped_lock lock(mutex_);
  if (arrow_metadata_) return arrow_metadata_;
  if (!layout()->converts()) return arrow_metadata_ = ToArrowMetadata(footer_->fields);
  thrift::Value fields = footer_->fields;
  DescribeInt96AsBytes(fields);
  return arrow_metadata_ = ToArrowMetadata(fields);
}

TablePtr File::Read(size_t row_group, const SchemaPtr& schema) const {
  const std::vector<std::string> listed = view_ ? view_->StoredNames(*schema) : schema->field_names();
  const std::set<std::string_view> names(listed.begin(), listed.end());
  std::vector<int> wanted;
  for (int i = 0; const Leaf& leaf : layout()->leaves()) {
    if (names.contains(leaf.path[0]->name())) wanted.push_back(i);
    ++i;
  }
  return Reading(name_, [&] {
    const TablePtr stored = ReadLeaves(row_group, wanted);
    return view_ ? view_->Conform(*stored, schema) : ConformStored(*stored, schema);
  });
}

TablePtr File::ReadLeaves(size_t row_group, const std::vector<int>& leaves) const {
  return Reading(name_, [&] {
    const auto fetched = Prefetch(*input_, RangesOf(row_groups()[row_group], leaves));
    parquet::ReaderProperties settings;
    settings.set_page_checksum_verification(true);
    const auto reader = Unwrap(parquet::arrow::FileReader::Make(
        arrow::default_memory_pool(), parquet::ParquetFileReader::Open(input_, settings, arrow_metadata()),
        ArrowReadSettings()));
    TablePtr rows = Unwrap(reader->ReadRowGroup(static_cast<int>(row_group), leaves), ErrorKind::kCorrupt);
    if (rows->num_rows() != row_groups()[row_group].rows)
      Fail(ErrorKind::kCorrupt, "a row group lacks some of its rows");
    return layout()->FromStored(rows, leaves);
  });
}

int64_t CountRows(const std::shared_ptr<InputFile>& input, const std::string& name) {
  // The row groups come before the key-value pairs, which may hold megabytes of bloom filter.
  constexpr int64_t kHeadBytes = 256 << 10;
  try {
    const auto [offset, length] = FindFooter(*input);
    const BufferPtr head = ReadRange(*input, offset, std::min(length, kHeadBytes));
    ByteReader in{std::string_view(*head)};
    int64_t rows = 0;
    thrift::Value::ParseEachItem(in, footer::kRowGroups, [&](const thrift::Value& group) {
      if (group[row_group::kRows].number() < 0 || __builtin_add_overflow(rows, group[row_group::kRows].number(), &rows))
        Fail(ErrorKind::kCorrupt, "a row group has an impossible count");
    });
    return rows;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo || error.kind() == ErrorKind::kInterrupted) throw;
    return File(input, name).rows();
  }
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

std::vector<arrow::io::ReadRange> RangesOf(const RowGroup& group, std::span<const int> leaves) {
  std::vector<arrow::io::ReadRange> ranges;
  for (const int leaf : leaves) {
    const ByteRange range = RangeOf(group.chunks[leaf]);
    ranges.push_back({range.offset, range.length});
  }
  return ranges;
}

std::span<const int64_t> Within(std::span<const int64_t> positions, int64_t first_row, int64_t rows) {
  return {std::ranges::lower_bound(positions, first_row), std::ranges::lower_bound(positions, first_row + rows)};
}

}  // namespace lakedex::pq
