#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex::ddl {

struct Token {
  enum class Kind : uint8_t {
    kWord,        ///< A keyword, a name or digits.
    kQuotedName,  ///< In backticks; or in a query, in double quotes.
    kText,
    kSymbol,    ///< One character.
    kUnclosed,  ///< A quote or a comment that runs to the end of the script.
    kEnd,       ///< A semicolon, or the end of the script.
  };

  /// `word` is in upper case, or a symbol.
  bool Is(std::string_view word) const;
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName; }

  Kind kind = Kind::kEnd;
  std::string text;  ///< Without quotes and escapes.
  size_t begin = 0;
  size_t end = 0;
};

using TokenSpan = std::span<const Token>;

/// The tokens of the statement at `offset`, up to and with a kEnd. Text follows Hive's rules in Hive's statements,
/// where either quote makes it and a backslash escapes, and the standard's in queries.
std::vector<Token> TokenizeStatement(std::string_view script, size_t offset);

/// Throws `problem` with the line and column of `offset`, and that line with a mark under it.
[[noreturn]] void RejectAt(std::string_view script, size_t offset, std::string_view problem);

}  // namespace lakedex::ddl
