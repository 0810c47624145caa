#include "storage/s3/sha256.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "base/bytes.h"

namespace lakedex::s3 {
namespace {

constexpr size_t kBlockBytes = 64;
constexpr size_t kRounds = 64;
using State = std::array<uint32_t, 8>;

/// FIPS 180-4 takes its constants from the fractions of the roots of the first primes.
template <size_t kCount>
std::array<uint32_t, kCount> RootFractions(double exponent) {
  std::array<uint32_t, kCount> fractions{};
  for (size_t found = 0, number = 2; found < kCount; ++number) {
    size_t divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number)
      fractions[found++] = static_cast<uint32_t>(std::fmod(std::pow(number, exponent), 1) * 0x1p32);
  }
  return fractions;
}

void Absorb(const char* block, State& state) {
  using std::rotr;
  static const auto kAddends = RootFractions<kRounds>(1.0 / 3);
  std::array<uint32_t, kRounds> words{};
  for (size_t i = 0; i < 16; ++i) words[i] = SwapBytes(Load<uint32_t>(block + i * sizeof(uint32_t)));
  for (size_t i = 16; i < kRounds; ++i) {
    const uint32_t x = words[i - 15];
    const uint32_t y = words[i - 2];
    words[i] =
        words[i - 16] + (rotr(x, 7) ^ rotr(x, 18) ^ x >> 3) + words[i - 7] + (rotr(y, 17) ^ rotr(y, 19) ^ y >> 10);
  }
  State now = state;
  for (size_t i = 0; i < kRounds; ++i) {
    const auto [a, b, c, d, e, f, g, h] = now;
    const uint32_t first = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + kAddends[i] + words[i];
    const uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    now = {first + second, a, b, c, d + first, e, f, g};
  }
  for (size_t i = 0; i < state.size(); ++i) state[i] += now[i];
}

}  // namespace

std::string Sha256(std::string_view message) {
  static const State kStart = RootFractions<8>(0.5);
  std::string padded = std::string(message) + '\x80';
  padded.resize((padded.size() + sizeof(uint64_t) + kBlockBytes - 1) / kBlockBytes * kBlockBytes - sizeof(uint64_t));
  PutBigEndian<uint64_t>(padded, message.size() * 8);
  State state = kStart;
  for (size_t at = 0; at < padded.size(); at += kBlockBytes) Absorb(&padded[at], state);
  std::string digest;
  for (const uint32_t word : state) PutBigEndian(digest, word);
  return digest;
}

std::string HmacSha256(std::string_view key, std::string_view message) {
  const auto masked_key = [short_key = key.size() > kBlockBytes ? Sha256(key) : std::string(key)](char mask) {
    std::string block(kBlockBytes, mask);
    for (size_t i = 0; i < short_key.size(); ++i) block[i] = static_cast<char>(short_key[i] ^ mask);
    return block;
  };
  return Sha256(masked_key(0x5c) + Sha256(masked_key(0x36).append(message)));
}

}  // namespace lakedex::s3
