#include <arrow/buffer.h>
#include <parquet/encoding.h>
#include <parquet/schema.h>

#include <algorithm>
#include <bit>

#include "base/crc32.h"
#include "base/errors.h"
#include "format/parquet/dictionary.h"
#include "format/parquet/page.h"
#include "format/parquet/rle.h"

namespace lakedex::pq {
namespace {

constexpr int64_t kMaxPageLevels = int64_t{1} << 26;

int BitWidth(int16_t max_level) { return std::bit_width(static_cast<unsigned>(max_level)); }

/// The three parts of a page, decompressed.
struct Sections {
  std::string_view repetition;
  std::string_view definition;
  std::string_view values;
  BufferPtr owner;
};

Sections SplitPage(const Leaf& leaf, const Page& page, Compression& compression) {
  ByteReader in{std::string_view(*page.bytes)};
  const thrift::Value header = thrift::Value::Parse(in);
  if (const thrift::Value* checksum = header.Find(page_header::kChecksum);
      checksum != nullptr && static_cast<uint32_t>(checksum->number()) != Crc32(in.rest())) {
    Fail(ErrorKind::kCorrupt, "a page does not match its checksum");
  }

  Sections sections;
  int64_t raw_bytes = header[page_header::kRawBytes].number();
  bool is_compressed = true;
  if (page.type == PageType::kDataV2) {
    const thrift::Value& data = header[page_header::kDataV2];
    sections.repetition = in.Take(data[data_header_v2::kRepetitionBytes].number());
    sections.definition = in.Take(data[data_header_v2::kDefinitionBytes].number());
    raw_bytes -= std::ssize(sections.repetition) + std::ssize(sections.definition);
    is_compressed = data.NumberOr(data_header_v2::kIsCompressed, 1) != 0;
  }
  const BufferPtr body = arrow::SliceBuffer(page.bytes, page.bytes->size() - std::ssize(in.rest()));
  sections.owner = is_compressed ? compression.Decompress(body, raw_bytes) : body;

  ByteReader raw{std::string_view(*sections.owner)};
  const auto take_levels = [&](int16_t encoding_field) {
    if (header[page_header::kData][encoding_field].number() != static_cast<int>(Encoding::kRle)) {
      Fail(ErrorKind::kUnsupported,
           "it stores levels in the retired BIT_PACKED encoding. Rewrite it with a current tool.");
    }
    return raw.Take(raw.LittleEndian<uint32_t>());
  };
  if (page.type == PageType::kData) {
    if (leaf.max_repetition > 0) sections.repetition = take_levels(data_header::kRepetitionEncoding);
    if (leaf.max_definition > 0) sections.definition = take_levels(data_header::kDefinitionEncoding);
  }
  sections.values = raw.rest();
  return sections;
}

/// Returns how many values the levels call for.
int64_t DecodeLevels(const Sections& sections, int64_t levels, LeafRows& out) {
  const Leaf& leaf = *out.leaf;
  if (leaf.max_repetition > 0) {
    out.repetition.resize(levels);
    DecodeRle<int16_t>(sections.repetition, BitWidth(leaf.max_repetition), out.repetition);
    out.rows = std::ranges::count(out.repetition, 0);
  } else if (leaf.max_definition == 0 ||
             IsRunOf(sections.definition, BitWidth(leaf.max_definition), leaf.max_definition, levels)) {
    return levels;
  }
  out.definition.resize(levels);
  DecodeRle<int16_t>(sections.definition, BitWidth(leaf.max_definition), out.definition);
  return std::ranges::count(out.definition, leaf.max_definition);
}

void DecodePlain(std::string_view bytes, int64_t count, Values& out) {
  ByteReader in(bytes);
  if (out.width() != 0) return out.Append(in.Take(count * out.width()));
  if (count > std::ssize(bytes)) Fail(ErrorKind::kCorrupt, "a page holds too few values");
  out.views().resize(count);
  size_t at = 0;  // By hand, since the compiler keeps a ByteReader in memory.
  for (std::string_view& value : out.views()) {
    const size_t begin = at + sizeof(uint32_t);
    at = begin <= bytes.size() ? begin + Load<uint32_t>(bytes.data() + at) : begin;
    if (at > bytes.size()) Fail(ErrorKind::kCorrupt, "a page holds too few values");
    value = {bytes.data() + begin, at - begin};
  }
}

void DecodeCodes(std::string_view bytes, int64_t count, int64_t dictionary_size, Values& out) {
  ByteReader in(bytes);
  const int bit_width = in.Byte();
  const std::span<int32_t> codes = out.Extend<int32_t>(count);
  DecodeRle(in.rest(), bit_width, codes);
  uint32_t highest = 0;
  for (const int32_t code : codes) highest = std::max(highest, static_cast<uint32_t>(code));
  if (highest >= dictionary_size) Fail(ErrorKind::kCorrupt, "a page refers past the end of its dictionary");
}

template <typename Type>
void DecodeWithArrow(Encoding encoding, std::string_view bytes, int64_t count, LeafRows& out) {
  using Value = typename Type::c_type;
  const std::shared_ptr decoder =
      parquet::MakeTypedDecoder<Type>(static_cast<parquet::Encoding::type>(encoding), out.leaf->descriptor);
  out.owners.push_back(decoder);  // It holds the byte arrays that it has put together.
  const int wanted = static_cast<int>(count);
  decoder->SetData(wanted, reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
  const auto values = std::make_unique<Value[]>(count);
  if (decoder->Decode(values.get(), wanted) != wanted) Fail(ErrorKind::kCorrupt, "a page holds too few values");
  for (const Value& value : std::span(values.get(), count)) {
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      out.values.Append({reinterpret_cast<const char*>(value.ptr), value.len});
    } else if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>) {
      out.values.Append({reinterpret_cast<const char*>(value.ptr), static_cast<size_t>(out.values.width())});
    } else {
      out.values.Append(BytesOf(value));
    }
  }
}

/// Booleans, and the encodings that we read but never write.
void DecodeOther(Encoding encoding, std::string_view bytes, int64_t count, LeafRows& out) {
  switch (out.leaf->descriptor->physical_type()) {
    case parquet::Type::BOOLEAN:
      return DecodeWithArrow<parquet::BooleanType>(encoding, bytes, count, out);
    case parquet::Type::INT32:
      return DecodeWithArrow<parquet::Int32Type>(encoding, bytes, count, out);
    case parquet::Type::INT64:
      return DecodeWithArrow<parquet::Int64Type>(encoding, bytes, count, out);
    case parquet::Type::FLOAT:
      return DecodeWithArrow<parquet::FloatType>(encoding, bytes, count, out);
    case parquet::Type::DOUBLE:
      return DecodeWithArrow<parquet::DoubleType>(encoding, bytes, count, out);
    case parquet::Type::BYTE_ARRAY:
      return DecodeWithArrow<parquet::ByteArrayType>(encoding, bytes, count, out);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return DecodeWithArrow<parquet::FLBAType>(encoding, bytes, count, out);
    default:
      Fail(ErrorKind::kCorrupt, "a page has the encoding {}, which its type cannot have", static_cast<int>(encoding));
  }
}

}  // namespace

Page ParsePage(const BufferPtr& bytes) {
  ByteReader in{std::string_view(*bytes)};
  const thrift::Value header = thrift::Value::Parse(in);
  const int64_t header_bytes = bytes->size() - std::ssize(in.rest());
  const int64_t body_bytes = std::ssize(in.Take(header[page_header::kStoredBytes].number()));
  const auto type = static_cast<PageType>(header[page_header::kType].number());
  const bool is_v2 = type == PageType::kDataV2;
  const thrift::Value& detail = header[is_v2                     ? page_header::kDataV2
                                       : type == PageType::kData ? page_header::kData
                                                                 : page_header::kDictionary];
  const int64_t levels = detail[data_header::kCount].number();
  if (levels < 0 || levels > kMaxPageLevels)
    Fail(ErrorKind::kCorrupt, "a page claims {} values, and may have up to {}", levels, kMaxPageLevels);
  return {
      .bytes = arrow::SliceBuffer(bytes, 0, header_bytes + body_bytes),
      .type = type,
      .encoding = static_cast<Encoding>(detail[is_v2 ? data_header_v2::kEncoding : data_header::kEncoding].number()),
      .levels = levels,
      .raw_bytes = header_bytes + header[page_header::kRawBytes].number()};
}

LeafRows DecodePage(const Leaf& leaf, const Page& page, Compression& compression, int64_t dictionary_size) {
  const bool is_dictionary = page.type == PageType::kDictionary;
  const bool is_coded = !is_dictionary && UsesDictionary(page.encoding);
  const Encoding encoding = is_dictionary ? Encoding::kPlain : page.encoding;
  const Sections sections = SplitPage(leaf, page, compression);

  LeafRows out(leaf, is_coded ? Dictionary::kCodeWidth : leaf.width);
  out.rows = page.levels;
  if (out.values.width() == 0) out.owners.push_back(sections.owner);
  const int64_t count = is_dictionary ? page.levels : DecodeLevels(sections, page.levels, out);
  if (count == 0) return out;
  if (is_coded) {
    DecodeCodes(sections.values, count, dictionary_size, out.values);
  } else if (encoding == Encoding::kPlain && !leaf.is_boolean) {
    DecodePlain(sections.values, count, out.values);
  } else {
    DecodeOther(encoding, sections.values, count, out);
  }
  return out;
}

}  // namespace lakedex::pq
