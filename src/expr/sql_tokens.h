#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex::expr {

struct Token {
  enum class Kind : uint8_t { kEnd, kWord, kQuotedName, kText, kNumber, kSymbol };

  Kind kind = Kind::kEnd;
  std::string text;  ///< Without quotes.
  size_t offset = 0;
};

/// The last token is a kEnd.
std::vector<Token> Tokenize(std::string_view sql);

struct Excerpt {
  int64_t column = 0;  ///< In characters, from 1.
  std::string text;    ///< Two indented lines.
};

/// The part of `sql` around `offset`, with a mark under that.
Excerpt MarkAt(std::string_view sql, size_t offset);

/// Throws `problem`, followed by that part of the filter with a mark under `offset`.
[[noreturn]] void RejectAt(std::string_view sql, size_t offset, std::string_view problem);

}  // namespace lakedex::expr
