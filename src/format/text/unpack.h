#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>

namespace lakedex {

/// Gives bytes a block at a time, then null.
using ByteSource = std::function<std::shared_ptr<arrow::Buffer>()>;

ByteSource ByteSourceOf(std::shared_ptr<arrow::io::InputStream> stream);
std::string AllBytes(const ByteSource& bytes);

/// What gzip, bzip2, Zstandard, LZ4 or a zip archive of one file holds, as its first bytes show; else `stored` itself.
ByteSource Unpack(std::shared_ptr<arrow::io::InputStream> stored);

/// Valid UTF-8, without a byte order mark. An empty `encoding` is UTF-8, or what such a mark says; any other is
/// iconv's.
ByteSource ToUtf8Text(ByteSource bytes, std::string encoding);

inline constexpr const char* kEncodingOption = "lakedex.input.encoding";

}  // namespace lakedex
