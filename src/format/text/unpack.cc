#include "format/text/unpack.h"

#include <arrow/buffer_builder.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <iconv.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace lakedex {
namespace {

using Bytes = std::shared_ptr<arrow::Buffer>;
using namespace std::string_view_literals;

Bytes Decompress(arrow::util::Codec& codec, const Bytes& stored) {
  constexpr int64_t kStepBytes = int64_t{1} << 20;
  const auto stream =
      Unwrap(arrow::io::CompressedInputStream::Make(&codec, std::make_shared<arrow::io::BufferReader>(stored)));
  arrow::BufferBuilder bytes;
  for (int64_t count = 1; count > 0; bytes.UnsafeAdvance(count)) {
    CheckInterrupt();
    Check(bytes.Reserve(kStepBytes));
    count = Unwrap(stream->Read(kStepBytes, bytes.mutable_data() + bytes.length()), ErrorKind::kInvalidArgument);
  }
  return Unwrap(bytes.Finish(/*shrink_to_fit=*/false));
}

/// The one file of a zip archive, as a gzip member, whose trailer has the same checksum and length.
Bytes Unzip(const Bytes& archive) {
  const std::string_view all(*archive);
  const auto at = [&](size_t offset) { return ByteReader(all.substr(std::min(offset, all.size()))); };
  const size_t end = all.rfind("PK\5\6");
  if (end == std::string_view::npos) Reject("it is a zip archive that was cut short");
  std::vector<size_t> members;
  for (size_t entry = at(end + 16).LittleEndian<uint32_t>(); at(entry).rest().starts_with("PK\1\2");) {
    ByteReader lengths = at(entry + 28);
    const std::string_view name = at(entry + 46).Take(lengths.LittleEndian<uint16_t>());
    if (!name.ends_with('/') && !name.starts_with("__MACOSX/")) members.push_back(entry);
    entry += 46 + name.size() + lengths.LittleEndian<uint16_t>();
    entry += lengths.LittleEndian<uint16_t>();
  }
  if (members.size() != 1)
    Reject("it is a zip archive of {} files. Unpack it, or save it as CSV if it is a workbook.", members.size());
  const size_t entry = members[0];
  const size_t header = at(entry + 42).LittleEndian<uint32_t>();
  const size_t start =
      header + 30 + at(header + 26).LittleEndian<uint16_t>() + at(header + 28).LittleEndian<uint16_t>();
  const std::string_view stored = at(start).Take(at(entry + 20).LittleEndian<uint32_t>());
  const auto method = at(entry + 10).LittleEndian<uint16_t>();
  if ((at(entry + 8).Byte() & 1) != 0 || (method != 0 && method != 8))
    Reject("its zip entry is encrypted or not deflated. Unpack it.");
  if (method == 0) return arrow::Buffer::FromString(std::string(stored));
  std::string member("\x1f\x8b\x08\0\0\0\0\0\0\0"sv);
  return Unpack(
      arrow::Buffer::FromString(member.append(stored).append(at(entry + 16).Take(4)).append(at(entry + 24).Take(4))));
}

Bytes Convert(const arrow::Buffer& bytes, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) Reject("there is no encoding '{}'. `iconv -l` lists them.", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(3 * bytes.size() + 4, '\0');
  char* in = const_cast<char*>(bytes.data_as<char>());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  text.resize(text.size() - out_left);
  if (in_left > 0) Reject("line {} is not {}", std::ranges::count(text, '\n') + 1, encoding);
  return arrow::Buffer::FromString(std::move(text));
}

}  // namespace

Bytes Unpack(Bytes bytes) {
  constexpr std::array<std::pair<std::string_view, arrow::Compression::type>, 3> kByMagic = {
      {{"\x1f\x8b", arrow::Compression::GZIP},
       {"\x28\xb5\x2f\xfd", arrow::Compression::ZSTD},
       {"\x04\x22\x4d\x18", arrow::Compression::LZ4_FRAME}}};
  const std::string_view start(*bytes);
  if (start.starts_with("PK\3\4")) return Unzip(bytes);
  if (start.starts_with("\xfd\x37zXZ")) Reject("it is compressed with xz. Pipe it through `xz -dc`.");
  if (start.starts_with("BZh") && start.size() > 10 && start.substr(4, 6) == "1AY&SY")
    return Decompress(*Unwrap(arrow::util::Codec::Create(arrow::Compression::BZ2)), bytes);
  for (const auto& [magic, type] : kByMagic) {
    if (start.starts_with(magic)) return Decompress(*Unwrap(arrow::util::Codec::Create(type)), bytes);
  }
  return bytes;
}

Bytes ToUtf8Text(Bytes bytes, std::string encoding) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  const std::string_view start = std::string_view(*bytes).substr(0, 4);
  if (start == "\xff\xfe\0\0"sv || start == "\0\0\xfe\xff"sv) {
    encoding = "UTF-32";
  } else if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    encoding = "UTF-16";
  }
  if (!encoding.empty() && !start.starts_with(kMark)) bytes = Convert(*bytes, encoding);
  if (std::string_view(*bytes).starts_with(kMark)) bytes = arrow::SliceBuffer(bytes, kMark.size());

  const std::string_view text(*bytes);
  if (text.substr(0, 4).find('\0') != std::string_view::npos)
    Reject("it looks like UTF-16 without a byte order mark. Set {} to UTF-16LE or UTF-16BE.", kEncodingOption);
  arrow::util::InitializeUTF8();
  if (arrow::util::ValidateUTF8(text)) return bytes;
  const std::vector<std::string_view> lines = Split(text, '\n');
  const auto bad =
      std::ranges::find_if_not(lines, [](std::string_view line) { return arrow::util::ValidateUTF8(line); });
  Reject("line {} is not UTF-8. Name the file's encoding, such as windows-1252, with --encoding or {}.",
         bad - lines.begin() + 1, kEncodingOption);
}

}  // namespace lakedex
