#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

/// Parquet's hybrid of run-length encoding and bit packing, for levels (int16_t) and dictionary codes (int32_t).
namespace lakedex::pq {

template <typename T>
void EncodeRle(std::span<const T> values, int bit_width, std::string& out);

void EncodeRun(uint32_t value, int64_t count, int bit_width, std::string& out);

/// Fills `values`; throws if `bytes` holds fewer.
template <typename T>
void DecodeRle(std::string_view bytes, int bit_width, std::span<T> values);

/// Whether `bytes` starts with a single run of at least `count` times `value`.
bool IsRunOf(std::string_view bytes, int bit_width, uint32_t value, int64_t count);

}  // namespace lakedex::pq
