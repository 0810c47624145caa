#pragma once

#include <cstdint>
#include <cstdlib>

namespace lakedex {

inline int64_t NumberFromEnvironment(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoll(text, nullptr, 10) : 1;
}

/// Scales the tests that have a long form. See docs/safety.md.
inline int64_t Effort() { return NumberFromEnvironment("LAKEDEX_EFFORT"); }
/// Only one in this many crash points is tried. Sanitizers make each 10 times as slow.
inline int64_t Stride() { return NumberFromEnvironment("LAKEDEX_STRIDE"); }
inline uint64_t Seed() { return NumberFromEnvironment("LAKEDEX_SEED"); }

}  // namespace lakedex
