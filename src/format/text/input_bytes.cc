#include "format/text/input_bytes.h"

#include <arrow/buffer.h>
#include <arrow/buffer_builder.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex {
namespace {

namespace fs = std::filesystem;

std::optional<arrow::Compression::type> CompressionOf(const fs::path& path) {
  const std::string extension = Lower(path.extension().string());
  if (extension == ".gz") return arrow::Compression::GZIP;
  if (extension == ".zst") return arrow::Compression::ZSTD;
  return std::nullopt;
}

/// `read(bytes, count)` returns how many bytes it gave, and 0 at the end.
template <typename Function>
std::shared_ptr<arrow::io::BufferReader> ReadToEnd(const Function& read) {
  constexpr int64_t kStepBytes = int64_t{1} << 20;
  arrow::BufferBuilder bytes;
  for (int64_t count = 1; count > 0; bytes.UnsafeAdvance(count)) {
    Check(bytes.Reserve(kStepBytes));
    count = read(bytes.mutable_data() + bytes.length(), kStepBytes);
  }
  return std::make_shared<arrow::io::BufferReader>(Unwrap(bytes.Finish(/*shrink_to_fit=*/false)));
}

std::shared_ptr<arrow::io::BufferReader> ReadPipe(std::FILE* pipe) {
  return ReadToEnd([&](uint8_t* bytes, int64_t wanted) {
    const size_t count = std::fread(bytes, 1, wanted, pipe);
    if (std::ferror(pipe) != 0) Fail(ErrorKind::kIo, "{}", std::generic_category().message(errno));
    return static_cast<int64_t>(count);
  });
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenStored(const std::string& path) {
  if (path == "-") return ReadPipe(stdin);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error)
    Fail(status.type() == fs::file_type::not_found ? ErrorKind::kNotFound : ErrorKind::kIo, "{}", error.message());
  if (fs::is_directory(status)) Reject("it is a folder; name the files in it");
  if (fs::is_regular_file(status)) return Unwrap(arrow::io::ReadableFile::Open(path));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!pipe) Fail(ErrorKind::kIo, "{}", std::generic_category().message(errno));
  return ReadPipe(pipe.get());
}

void CheckUtf8(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) Reject("it is UTF-16; save it as UTF-8");
  if (arrow::util::ValidateUTF8(text)) return;
  const std::vector<std::string_view> lines = Split(text, '\n');
  const auto bad =
      std::ranges::find_if_not(lines, [](std::string_view line) { return arrow::util::ValidateUTF8(line); });
  Reject("line {} is not UTF-8; save the file as UTF-8", bad - lines.begin() + 1);
}

}  // namespace

std::string InputName(const std::string& path) { return path == "-" ? "standard input" : path; }

std::string InputExtension(const std::string& path) {
  const std::string extension = (CompressionOf(path) ? fs::path(path).stem() : fs::path(path)).extension();
  return extension.empty() ? "" : Lower(extension.substr(1));
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenInput(const std::string& path) {
  auto file = OpenStored(path);
  const auto compression = CompressionOf(path);
  if (!compression) return file;
  const auto codec = Unwrap(arrow::util::Codec::Create(*compression));
  const auto stream = Unwrap(arrow::io::CompressedInputStream::Make(codec.get(), file));
  return ReadToEnd(
      [&](uint8_t* bytes, int64_t wanted) { return Unwrap(stream->Read(wanted, bytes), ErrorKind::kInvalidArgument); });
}

std::shared_ptr<arrow::Buffer> ReadInputText(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const auto file = OpenInput(path);
  auto text = Unwrap(file->Read(Unwrap(file->GetSize())));
  if (std::string_view(*text).starts_with(kByteOrderMark)) text = arrow::SliceBuffer(text, kByteOrderMark.size());
  arrow::util::InitializeUTF8();
  CheckUtf8(std::string_view(*text));
  return text;
}

}  // namespace lakedex
