#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Ascending row positions as a portable 64-bit Roaring bitmap.
namespace lakedex {

/// It gives up soon after it has more than `most`.
std::vector<int64_t> ParseRoaring(std::string_view bytes, int64_t most);
std::string ToRoaring(std::span<const int64_t> positions);

}  // namespace lakedex
