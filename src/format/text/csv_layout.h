#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lakedex {

/// Where the header of a CSV file is, and what separates its fields.
struct CsvLayout {
  /// The header is the first line that names all of `key`, or without one any of `known`. Failing that, the shape of
  /// the lines shows it. The lines above it are a title. A `separator` of 0 is found too.
  static CsvLayout Find(std::string_view text, std::span<const std::string> key, std::span<const std::string> known,
                        char separator);

  size_t header_offset = 0;
  char separator = ',';
};

/// The one of `known` that differs from `given` only in case, spaces or punctuation; else `given`, trimmed.
std::string KnownName(const std::string& given, std::span<const std::string> known);
/// "Order_Date" for "Order Date". Each run of spaces and punctuation becomes "_", or goes if it is at either end.
/// A character beyond ASCII becomes "_u" and its code, such as "_u00e9".
std::string PlainName(std::string_view name);

}  // namespace lakedex
