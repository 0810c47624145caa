#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lakedex::debezium {

/// A decimal number of any size, exactly.
struct Digits {
  /// From text such as "-12.50" or "1E+3"; absent if it is no such number.
  static std::optional<Digits> Parse(std::string_view text);
  /// From big-endian two's complement, as Java's BigInteger gives it.
  static Digits OfUnscaled(std::string_view bytes, int64_t scale);

  /// The digits that it needs before the point, and after it.
  int whole_count() const;
  int fraction_count() const;
  /// With all of its digits, and no exponent.
  std::string Text() const;
  /// Times ten to the `scale`, which must leave a whole number of at most 38 digits.
  __int128 Unscaled(int scale) const;

  bool is_negative = false;
  std::string whole;  ///< Without zeros in front.
  std::string fraction;
};

}  // namespace lakedex::debezium
