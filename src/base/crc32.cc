// Arrow's CRC goes by tables, at some 2 GB/s. Where the processor has carry-less multiplication, a long input is first
// folded into 64 bytes with the same remainder.
#include "base/crc32.h"

#include <arrow/util/crc32.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace lakedex {
namespace {

#ifdef __x86_64__
constexpr size_t kFoldBytes = 64;

/// x to that power, modulo the CRC's polynomial, with its bits in the reversed order of a product.
consteval int64_t PowerOfX(size_t exponent) {
  uint32_t remainder = 0x80000000;
  for (; exponent > 0; --exponent) remainder = (remainder >> 1) ^ ((remainder & 1) * 0xedb88320);
  return int64_t{remainder} << 1;
}

[[gnu::target("pclmul")]] uint32_t FoldedCrc32(std::string_view bytes) {
  const __m128i factors = _mm_set_epi64x(PowerOfX(8 * kFoldBytes - 32), PowerOfX(8 * kFoldBytes + 32));
  const auto next = [&](size_t lane) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes.data()) + lane); };
  // A CRC starts by inverting 32 bits. NOLINTNEXTLINE(*-avoid-c-arrays): a template argument would lose its alignment.
  __m128i lanes[] = {next(0) ^ _mm_cvtsi32_si128(-1), next(1), next(2), next(3)};
  for (bytes.remove_prefix(kFoldBytes); bytes.size() >= kFoldBytes; bytes.remove_prefix(kFoldBytes)) {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i)
      lanes[i] =
          _mm_clmulepi64_si128(lanes[i], factors, 0x00) ^ _mm_clmulepi64_si128(lanes[i], factors, 0x11) ^ next(i);
  }
  return arrow::internal::crc32(arrow::internal::crc32(UINT32_MAX, &lanes, kFoldBytes), bytes.data(), bytes.size());
}
#endif

}  // namespace

uint32_t Crc32(std::string_view bytes) {
#ifdef __x86_64__
  if (bytes.size() >= 2 * kFoldBytes && __builtin_cpu_supports("pclmul")) return FoldedCrc32(bytes);
#endif
  return arrow::internal::crc32(0, bytes.data(), bytes.size());
}

}  // namespace lakedex
