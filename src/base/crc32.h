#pragma once

#include <cstdint>
#include <string_view>

namespace lakedex {

/// The CRC-32 of gzip and of Java.
uint32_t Crc32(std::string_view bytes);

}  // namespace lakedex
