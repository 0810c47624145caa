#include "format/text/unpack.h"

#include <arrow/buffer.h>
#include <arrow/io/buffered.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace lakedex {
namespace {

using Bytes = std::shared_ptr<arrow::Buffer>;
using namespace std::string_view_literals;

constexpr int64_t kStepBytes = int64_t{1} << 20;

ByteSource Decompress(arrow::Compression::type type, const std::shared_ptr<arrow::io::InputStream>& stored) {
  const std::shared_ptr<arrow::util::Codec> codec = Unwrap(arrow::util::Codec::Create(type));
  return [codec, blocks = ByteSourceOf(Unwrap(arrow::io::CompressedInputStream::Make(codec.get(), stored)))] {
    try {
      return blocks();
    } catch (const Error& error) {
      throw Error(error.kind() == ErrorKind::kIo ? ErrorKind::kInvalidArgument : error.kind(), error.what());
    }
  };
}

std::shared_ptr<arrow::io::InputStream> StreamOf(std::string bytes) {
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
}

/// The one file of a zip archive, as a gzip member, whose trailer has the same checksum and length.
ByteSource Unzip(std::string_view all) {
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
  if (method == 0) return ByteSourceOf(StreamOf(std::string(stored)));
  std::string member("\x1f\x8b\x08\0\0\0\0\0\0\0"sv);
  member.append(stored).append(at(entry + 16).Take(4)).append(at(entry + 24).Take(4));
  return Decompress(arrow::Compression::GZIP, StreamOf(std::move(member)));
}

/// Each block that it gives ends with a whole character.
class Utf8Text {
 public:
  Utf8Text(ByteSource bytes, std::string encoding) : bytes_(std::move(bytes)), encoding_(std::move(encoding)) {}

  Bytes operator()() {
    const Bytes block = bytes_ ? bytes_() : nullptr;
    if (!block) bytes_ = nullptr;
    if (block) rest_.append(std::string_view(*block));
    if (rest_.empty()) return nullptr;
    if (is_first_) ChooseEncoding();
    std::string text = converter_ ? Convert() : TakeWholeCharacters();
    if (std::exchange(is_first_, false)) CheckStart(text);
    CheckValid(text);
    lines_ += std::ranges::count(text, '\n');
    return arrow::Buffer::FromString(std::move(text));
  }

 private:
  static constexpr std::string_view kMark = "\xef\xbb\xbf";

  void ChooseEncoding() {
    if (rest_.starts_with("\xff\xfe\0\0"sv) || rest_.starts_with("\0\0\xfe\xff"sv)) {
      encoding_ = "UTF-32";
    } else if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
      encoding_ = "UTF-16";
    }
    if (encoding_.empty() || rest_.starts_with(kMark)) return;
    iconv_t opened = iconv_open("UTF-8", encoding_.c_str());
    if (reinterpret_cast<intptr_t>(opened) == -1)
      Reject("there is no encoding '{}'. `iconv -l` lists them.", encoding_);
    converter_ = std::shared_ptr<void>(opened, iconv_close);
  }

  std::string Convert() {
    std::string text(3 * rest_.size() + 4, '\0');
    char* in = rest_.data();
    char* out = text.data();
    size_t in_left = rest_.size();
    size_t out_left = text.size();
    iconv(converter_.get(), &in, &in_left, &out, &out_left);
    const bool goes_on = errno == EINVAL && bytes_;
    text.resize(text.size() - out_left);
    if (in_left > 0 && !goes_on) Reject("line {} is not {}", lines_ + std::ranges::count(text, '\n') + 1, encoding_);
    rest_.erase(0, rest_.size() - in_left);
    return text;
  }

  std::string TakeWholeCharacters() {
    constexpr size_t kLongestCharacter = 4;
    size_t end = rest_.size();
    for (size_t back = 1; bytes_ && back < kLongestCharacter && back <= rest_.size(); ++back) {
      if (static_cast<uint8_t>(rest_[rest_.size() - back]) < 0xc0) continue;
      end = rest_.size() - back;
      break;
    }
    std::string text = std::exchange(rest_, rest_.substr(end));
    text.resize(end);
    return text;
  }

  static void CheckStart(std::string& text) {
    if (text.starts_with(kMark)) text.erase(0, kMark.size());
    if (std::string_view(text).substr(0, 4).find('\0') != std::string_view::npos)
      Reject("it looks like UTF-16 without a byte order mark. Set {} to UTF-16LE or UTF-16BE.", kEncodingOption);
  }

  void CheckValid(std::string_view text) const {
    arrow::util::InitializeUTF8();
    if (arrow::util::ValidateUTF8(text)) return;
    const std::vector<std::string_view> lines = Split(text, '\n');
    const auto bad =
        std::ranges::find_if_not(lines, [](std::string_view line) { return arrow::util::ValidateUTF8(line); });
    Reject("line {} is not UTF-8. Name the file's encoding, such as windows-1252, with --encoding or {}.",
           lines_ + (bad - lines.begin()) + 1, kEncodingOption);
  }

  ByteSource bytes_;
  std::string encoding_;
  std::shared_ptr<void> converter_;
  std::string rest_;
  int64_t lines_ = 0;
  bool is_first_ = true;
};

}  // namespace

ByteSource ByteSourceOf(std::shared_ptr<arrow::io::InputStream> stream) {
  return [stream = std::move(stream)] {
    CheckInterrupt();
    const Bytes block = Unwrap(stream->Read(kStepBytes));
    return block->size() > 0 ? block : nullptr;
  };
}

std::string AllBytes(const ByteSource& bytes) {
  std::string all;
  while (const Bytes block = bytes()) all.append(std::string_view(*block));
  return all;
}

ByteSource Unpack(std::shared_ptr<arrow::io::InputStream> stored) {
  constexpr std::array<std::pair<std::string_view, arrow::Compression::type>, 3> kByMagic = {
      {{"\x1f\x8b", arrow::Compression::GZIP},
       {"\x28\xb5\x2f\xfd", arrow::Compression::ZSTD},
       {"\x04\x22\x4d\x18", arrow::Compression::LZ4_FRAME}}};
  stored = Unwrap(arrow::io::BufferedInputStream::Create(kStepBytes, arrow::default_memory_pool(), std::move(stored)));
  const std::string_view start = Unwrap(stored->Peek(16));
  if (start.starts_with("PK\3\4")) return Unzip(AllBytes(ByteSourceOf(stored)));
  if (start.starts_with("\xfd\x37zXZ")) Reject("it is compressed with xz. Pipe it through `xz -dc`.");
  if (start.starts_with("BZh") && start.size() > 10 && start.substr(4, 6) == "1AY&SY")
    return Decompress(arrow::Compression::BZ2, stored);
  for (const auto& [magic, type] : kByMagic) {
    if (start.starts_with(magic)) return Decompress(type, stored);
  }
  return ByteSourceOf(std::move(stored));
}

ByteSource ToUtf8Text(ByteSource bytes, std::string encoding) {
  return Utf8Text(std::move(bytes), std::move(encoding));
}

}  // namespace lakedex
