#include "expr/sql_tokens.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::expr {
namespace {

bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool IsWordPart(char c) {
  return IsDigit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c & 0x80) != 0;
}
bool StartsCharacter(char c) { return (c & 0xc0) != 0x80; }

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view sql) : sql_(sql) {}

  Token Next() {
    SkipWhile(IsSpace);
    const size_t start = at_;
    const auto token = [&](Token::Kind kind) {
      return Token{kind, std::string(sql_.substr(start, at_ - start)), start};
    };
    if (at_ == sql_.size()) return token(Token::Kind::kEnd);
    const char first = Peek();
    if (first == '\'') return {Token::Kind::kText, Quoted(), start};
    if (first == '"' || first == '`') return {Token::Kind::kQuotedName, Quoted(), start};
    if (IsDigit(first) || (first == '.' && IsDigit(Peek(1)))) {
      SkipNumber();
      return token(Token::Kind::kNumber);
    }
    if (IsWordPart(first)) {
      SkipWhile(IsWordPart);
      return token(Token::Kind::kWord);
    }
    static constexpr std::array<std::string_view, 5> kPairs = {"<=", ">=", "<>", "!=", "=="};
    at_ += std::ranges::find(kPairs, sql_.substr(at_, 2)) != kPairs.end() ? 2 : 1;
    return token(Token::Kind::kSymbol);
  }

 private:
  char Peek(size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }

  void SkipWhile(bool (*matches)(char)) {
    while (matches(Peek())) ++at_;
  }

  void SkipNumber() {
    SkipWhile(IsDigit);
    if (Peek() == '.') ++at_;
    SkipWhile(IsDigit);
    const size_t sign = Peek(1) == '+' || Peek(1) == '-' ? 1 : 0;
    if ((Peek() == 'e' || Peek() == 'E') && IsDigit(Peek(1 + sign))) at_ += 1 + sign;
    SkipWhile(IsDigit);
    if (IsWordPart(Peek())) RejectAt(sql_, at_, "a number runs into a word. Put a name in \"double quotes\".");
  }

  /// A doubled quote stands for itself.
  std::string Quoted() {
    const size_t start = at_;
    const char quote = sql_[at_];
    std::string text;
    while (true) {
      const size_t end = sql_.find(quote, ++at_);
      if (end == std::string_view::npos) RejectAt(sql_, start, "this quote is never closed");
      text += sql_.substr(at_, end - at_);
      at_ = end + 1;
      if (Peek() != quote) return text;
      text += quote;
    }
  }

  std::string_view sql_;
  size_t at_ = 0;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view sql) {
  Tokenizer tokenizer(sql);
  std::vector<Token> tokens = {tokenizer.Next()};
  while (tokens.back().kind != Token::Kind::kEnd) tokens.push_back(tokenizer.Next());
  return tokens;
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

void RejectAt(std::string_view sql, size_t offset, std::string_view problem) {
  const Excerpt excerpt = MarkAt(sql, offset);
  Reject("in the filter, at character {}: {}\n{}", excerpt.column, problem, excerpt.text);
}

}  // namespace lakedex::expr
