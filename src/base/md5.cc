#include "base/md5.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/bytes.h"

namespace lakedex {
namespace {

constexpr size_t kBlockBytes = 64;
using State = std::array<uint32_t, 4>;

void Absorb(const char* block, State& state) {
  constexpr std::array kRotations = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
  auto [a, b, c, d] = state;
  for (size_t step = 0; step < 64; ++step) {
    const size_t round = step / 16;
    const std::array mixes = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
    const std::array words = {step, 5 * step + 1, 3 * step + 5, 7 * step};
    const auto sine = static_cast<uint32_t>(std::abs(std::sin(static_cast<double>(step + 1))) * 0x1p32);
    const uint32_t sum = a + mixes[round] + sine + Load<uint32_t>(block + words[round] % 16 * sizeof(uint32_t));
    a = d;
    d = c;
    c = b;
    b += std::rotl(sum, kRotations[round * 4 + step % 4]);
  }
  state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
}

}  // namespace

std::string Md5(std::string_view message) {
  std::string padded = std::string(message) + '\x80';
  while ((padded.size() + sizeof(uint64_t)) % kBlockBytes != 0) padded += '\0';
  PutLittleEndian<uint64_t>(padded, message.size() * 8);
  State state = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
  for (size_t at = 0; at < padded.size(); at += kBlockBytes) Absorb(padded.data() + at, state);
  return std::string(BytesOf(state));
}

}  // namespace lakedex
