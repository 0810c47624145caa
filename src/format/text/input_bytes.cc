#include "format/text/input_bytes.h"

#include <arrow/buffer.h>
#include <arrow/buffer_builder.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "format/text/unpack.h"
#include "storage/locations.h"

namespace lakedex {
namespace {

namespace fs = std::filesystem;

bool IsPacked(const fs::path& path) {
  static const std::set<std::string> kExtensions = {".gz", ".zst", ".bz2", ".lz4", ".zip", ".xz"};
  return kExtensions.contains(Lower(path.extension().string()));
}

std::shared_ptr<arrow::io::BufferReader> ReadPipe(std::FILE* pipe) {
  constexpr int64_t kStepBytes = int64_t{1} << 20;
  arrow::BufferBuilder bytes;
  for (size_t count = 1; count > 0; bytes.UnsafeAdvance(static_cast<int64_t>(count))) {
    Check(bytes.Reserve(kStepBytes));
    count = std::fread(bytes.mutable_data() + bytes.length(), 1, kStepBytes, pipe);
    if (std::ferror(pipe) != 0) Fail(ErrorKind::kIo, "{}", std::generic_category().message(errno));
  }
  return std::make_shared<arrow::io::BufferReader>(Unwrap(bytes.Finish(/*shrink_to_fit=*/false)));
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenStored(const std::string& path, const Options& options) {
  if (path == "-") return ReadPipe(stdin);
  if (IsUri(path)) return OpenFile(path, options);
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

std::shared_ptr<arrow::Buffer> ReadUnpacked(const std::string& path, const Options& options) {
  const auto file = OpenStored(path, options);
  return Unpack(Unwrap(file->Read(Unwrap(file->GetSize()))));
}

}  // namespace

std::string InputName(const std::string& path) { return path == "-" ? "standard input" : path; }

std::string InputExtension(const std::string& path) {
  const std::string extension = (IsPacked(path) ? fs::path(path).stem() : fs::path(path)).extension();
  return extension.empty() ? "" : Lower(extension.substr(1));
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenInput(const std::string& path, const Options& options) {
  return IsPacked(path) ? std::make_shared<arrow::io::BufferReader>(ReadUnpacked(path, options))
                        : OpenStored(path, options);
}

std::shared_ptr<arrow::Buffer> ReadInputText(const std::string& path, const Options& options) {
  return ToUtf8Text(ReadUnpacked(path, options), TextOption(options, kEncodingOption).value_or(""));
}

}  // namespace lakedex
