#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

namespace lakedex {

/// What gzip, bzip2, Zstandard, LZ4 or a zip archive of one file holds, as its first bytes show; else `bytes` itself.
std::shared_ptr<arrow::Buffer> Unpack(std::shared_ptr<arrow::Buffer> bytes);

/// Valid UTF-8, without a byte order mark. An empty `encoding` is UTF-8, or what such a mark says; any other is
/// iconv's.
std::shared_ptr<arrow::Buffer> ToUtf8Text(std::shared_ptr<arrow::Buffer> bytes, std::string encoding);

inline constexpr const char* kEncodingOption = "lakedex.input.encoding";

}  // namespace lakedex
