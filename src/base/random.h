#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lakedex {

/// From the operating system, so that forked processes do not repeat each other. At most 256 bytes.
std::string RandomBytes(size_t count);
/// Fits a Java int, and is never negative there.
uint32_t Random31Bits();

/// 16 bytes as 8-4-4-4-12 hexadecimal digits.
std::string FormatUuid(std::string_view bytes);
/// The same, after stamping the version and variant bits on them.
std::string MakeUuid(std::string bytes, int version);
std::string RandomUuid();

}  // namespace lakedex
