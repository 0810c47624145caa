#pragma once

#include <string>
#include <string_view>

#include "storage/storage.h"

namespace lakedex::hfile {

std::string Gzip(std::string_view raw);
/// Gzip that compresses nothing: each page is a stored deflate block, and so lies at a known offset.
std::string GzipPages(std::string_view pages);
BufferPtr Gunzip(std::string_view stored, int64_t raw_bytes);

}  // namespace lakedex::hfile
