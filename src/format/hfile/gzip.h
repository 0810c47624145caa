#pragma once

#include <string>
#include <string_view>

#include "storage/storage.h"

namespace lakedex::hfile {

/// Gzip for a data block of small cells, on which it is several times as fast as the general kind.
std::string GzipCells(std::string_view block);
/// Gzip that compresses nothing: each page is a stored deflate block, and so lies at a known offset.
std::string GzipPages(std::string_view pages);
BufferPtr GunzipBlock(std::string_view stored, int64_t raw_bytes);

}  // namespace lakedex::hfile
