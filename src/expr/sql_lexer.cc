#include "expr/sql_lexer.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "base/errors.h"
#include "base/text.h"
#include "base/unicode.h"

namespace lakedex::expr {
namespace {

using Kind = Token::Kind;

constexpr std::array<std::string_view, 5> kTwoCharacterSymbols = {"<=", ">=", "<>", "!=", "=="};

bool IsWordPart(char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_' || (c & 0x80) != 0; }
bool StartsCharacter(char c) { return (c & 0xc0) != 0x80; }

/// 0 unless `text` starts with a whole comment. Comments nest, as in DuckDB and Spark.
size_t BlockCommentBytes(std::string_view text) {
  if (!text.starts_with("/*")) return 0;
  for (size_t at = 2, depth = 1; at < text.size();) {
    const std::string_view pair = text.substr(at, 2);
    at += pair == "/*" || pair == "*/" ? 2 : 1;
    if (pair == "/*") ++depth;
    if (pair == "*/" && --depth == 0) return at;
  }
  return 0;
}

/// The length of DuckDB's $tag$text$tag$ or E'text' at the start of `text`: 0 if there is none, and npos if it is open.
size_t DuckDbTextBytes(std::string_view text) {
  if (text.starts_with("E'") || text.starts_with("e'")) {
    for (size_t at = 2; at < text.size(); at += text[at] == '\\' || text[at] == '\'' ? 2 : 1) {
      if (text[at] == '\'' && text.substr(at, 2) != "''") return at + 1;
    }
    return std::string_view::npos;
  }
  if (!text.starts_with('$') || (text.size() > 1 && IsDigit(text[1]))) return 0;
  const std::string_view mark(text.begin(),
                              std::min(std::ranges::find_if_not(text.substr(1), IsWordPart) + 1, text.end()));
  if (mark.size() < 2 || !mark.ends_with('$')) return 0;
  const size_t closing = text.find(mark, mark.size());
  return closing == std::string_view::npos ? closing : closing + mark.size();
}

/// The number that `prefix` and so many digits spell at the start of `text`.
std::optional<uint16_t> CodeAt(std::string_view text, std::string_view prefix, size_t digits, int base) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  const std::string_view number = text.substr(prefix.size(), digits);
  uint16_t code = 0;
  return std::from_chars(number.begin(), number.end(), code, base).ptr == number.end() ? std::optional(code)
                                                                                       : std::nullopt;
}

}  // namespace

bool Token::Is(std::string_view word) const {
  const auto is_same = [](char ours, char theirs) { return std::toupper(static_cast<uint8_t>(ours)) == theirs; };
  return (kind == Kind::kWord || kind == Kind::kSymbol) && std::ranges::equal(text, word, is_same);
}

Token Lexer::Next(Quoting quoting) {
  SkipBlanks();
  Token token = {.begin = at_};
  const auto take = [&](Kind kind, size_t bytes) {
    token.kind = kind;
    token.text = rest().substr(0, bytes);
    at_ += token.text.size();
  };
  const char first = rest().empty() ? ';' : rest()[0];
  if (rest().starts_with("/*")) {
    take(Kind::kUnclosed, rest().size());
  } else if (first == '\'' || first == '"' || first == '`') {
    const bool is_hive_text = quoting == Quoting::kHive && first != '`';
    token.kind = first == '\'' || is_hive_text ? Kind::kText : Kind::kQuotedName;
    if (!ReadQuoted(is_hive_text, token.text)) token.kind = Kind::kUnclosed;
  } else if (const size_t length = quoting == Quoting::kStandard ? DuckDbTextBytes(rest()) : 0; length > 0) {
    take(length == std::string_view::npos ? Kind::kUnclosed : Kind::kSymbol, length);
  } else if (const size_t bytes = NumberBytes(); bytes > 0) {
    take(Kind::kNumber, bytes);
  } else if (IsWordPart(first)) {
    take(Kind::kWord, std::ranges::find_if_not(rest(), IsWordPart) - rest().begin());
  } else {
    take(first == ';' ? Kind::kEnd : Kind::kSymbol, 1 + std::ranges::count(kTwoCharacterSymbols, rest().substr(0, 2)));
  }
  token.end = at_;
  return token;
}

void Lexer::SkipBlanks() {
  while (true) {
    at_ = std::min(sql_.find_first_not_of(" \t\r\n\f\v", at_), sql_.size());
    if (rest().starts_with("--")) {
      at_ = std::min(sql_.find_first_of("\r\n", at_), sql_.size());
    } else if (const size_t bytes = BlockCommentBytes(rest()); bytes > 0) {
      at_ += bytes;
    } else {
      return;
    }
  }
}

/// 0 if no number starts here. Digits that run into a word are a name, and a dot straight after a name qualifies it.
size_t Lexer::NumberBytes() const {
  const std::string_view text = rest();
  const bool follows_name = at_ > 0 && (IsWordPart(sql_[at_ - 1]) || sql_[at_ - 1] == '`' || sql_[at_ - 1] == '"');
  if (text.empty() || !(IsDigit(text[0]) || (text[0] == '.' && !follows_name))) return 0;
  double unused = 0;
  const size_t bytes = std::from_chars(text.begin(), text.end(), unused).ptr - text.begin();
  return bytes < text.size() && IsWordPart(text[bytes]) ? 0 : bytes;
}

/// A doubled quote stands for itself.
bool Lexer::ReadQuoted(bool has_escapes, std::string& text) {
  const char quote = sql_[at_++];
  while (!rest().empty()) {
    const char c = sql_[at_++];
    if (c == quote && !rest().starts_with(quote)) return true;
    if (c == quote) ++at_;
    c == '\\' && has_escapes && !rest().empty() ? ReadEscape(text) : text.push_back(c);
  }
  return false;
}

void Lexer::ReadEscape(std::string& text) {
  if (const auto byte = CodeAt(rest(), "", 3, 8)) {
    at_ += 3;
    return text.push_back(static_cast<char>(*byte));
  }
  // One character may take two escapes.
  std::u16string units;
  for (std::string_view prefix = "u"; const auto unit = CodeAt(rest(), prefix, 4, 16); prefix = "\\u") {
    units += static_cast<char16_t>(*unit);
    at_ += prefix.size() + 4;
  }
  if (!units.empty()) return static_cast<void>(text += ToUtf8(units, ErrorKind::kInvalidArgument));
  const char letter = sql_[at_++];
  const size_t known = std::string_view("0bnrtZ").find(letter);
  text += known == std::string_view::npos ? letter : "\0\b\n\r\t\x1a"[known];
}

Excerpt MarkAt(std::string_view sql, size_t offset) {
  constexpr size_t kContext = 40;
  size_t begin = offset - std::min(offset, kContext);
  size_t end = std::min(sql.size(), offset + kContext);
  while (begin > 0 && !StartsCharacter(sql[begin])) --begin;
  while (end < sql.size() && !StartsCharacter(sql[end])) ++end;
  const auto characters = [&](size_t from) {
    return std::ranges::count_if(sql.substr(from, offset - from), StartsCharacter);
  };
  std::string excerpt(sql.substr(begin, end - begin));
  std::ranges::replace_if(excerpt, [](char c) { return c >= 0 && c < ' '; }, ' ');
  const std::string_view cut = begin > 0 ? "..." : "";
  return {characters(0) + 1, fmt::format("  {}{}{}\n  {:>{}}", cut, excerpt, end < sql.size() ? "..." : "", '^',
                                         std::ssize(cut) + characters(begin) + 1)};
}

}  // namespace lakedex::expr
