#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// The words of SQL, for filters and for statements.
namespace lakedex::expr {

struct Token {
  enum class Kind : uint8_t {
    kWord,        ///< A keyword or a name, which may start with a digit.
    kNumber,      ///< It has no sign.
    kQuotedName,  ///< In backticks or, by the standard's rules, in double quotes.
    kText,
    kSymbol,    ///< One character, a comparison of two, or text in a spelling that only DuckDB reads.
    kUnclosed,  ///< A quote or a comment that runs to the end of the SQL.
    kEnd,       ///< A semicolon, or the end of the SQL.
  };

  /// `word` is in upper case, or a symbol.
  bool Is(std::string_view word) const;
  /// Hive lets digits alone name a table or a column.
  bool is_name() const { return kind == Kind::kWord || kind == Kind::kQuotedName || kind == Kind::kNumber; }

  Kind kind = Kind::kEnd;
  std::string text;  ///< Without quotes and escapes.
  size_t begin = 0;
  size_t end = 0;
};

/// By Hive's rules, either kind of quote makes text, and a backslash in text starts an escape.
enum class Quoting : uint8_t { kStandard, kHive };

class Lexer {
 public:
  explicit Lexer(std::string_view sql, size_t offset = 0) : sql_(sql), at_(offset) {}

  /// Skips spaces and comments.
  Token Next(Quoting quoting = Quoting::kStandard);

 private:
  std::string_view rest() const { return sql_.substr(at_); }
  void SkipBlanks();
  size_t NumberBytes() const;
  bool ReadQuoted(bool has_escapes, std::string& text);
  void ReadEscape(std::string& text);

  std::string_view sql_;
  size_t at_;
};

struct Excerpt {
  int64_t column = 0;  ///< In characters, from 1.
  std::string text;    ///< Two indented lines.
};

/// The part of `sql` around `offset`, with a mark under that offset.
Excerpt MarkAt(std::string_view sql, size_t offset);

}  // namespace lakedex::expr
