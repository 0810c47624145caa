#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>

namespace lakedex {

/// Gives bytes a block at a time, then null.
using ByteSource = std::function<std::shared_ptr<arrow::Buffer>()>;

std::string AllBytes(const ByteSource& bytes);

/// What gzip, bzip2, Zstandard, LZ4 or a zip archive of one file holds, as its first bytes show; else `stored` itself.
ByteSource Unpack(std::shared_ptr<arrow::io::InputStream> stored);

}  // namespace lakedex
