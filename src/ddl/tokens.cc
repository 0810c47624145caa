#include "ddl/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/errors.h"
#include "base/text.h"
#include "expr/sql_tokens.h"

namespace lakedex::ddl {
namespace {

using Kind = Token::Kind;

bool IsWordPart(char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_' || (c & 0x80) != 0; }

class Tokenizer {
 public:
  Tokenizer(std::string_view script, size_t offset) : script_(script), at_(offset) {}

  Token Next(bool follows_hive) {
    SkipBlanks();
    Token token = {.begin = at_};
    const char first = rest().empty() ? ';' : rest()[0];
    if (rest().starts_with("/*")) {
      token.kind = Kind::kUnclosed;
      at_ = script_.size();
    } else if (first == '\'' || first == '"' || first == '`') {
      token.kind = first == '\'' || (first == '"' && follows_hive) ? Kind::kText : Kind::kQuotedName;
      if (!ReadQuoted(follows_hive && first != '`', token.text)) token.kind = Kind::kUnclosed;
    } else {
      token.kind = IsWordPart(first) ? Kind::kWord : first == ';' ? Kind::kEnd : Kind::kSymbol;
      token.text =
          rest().substr(0, IsWordPart(first) ? std::ranges::find_if_not(rest(), IsWordPart) - rest().begin() : 1);
      at_ += token.text.size();
    }
    token.end = at_;
    return token;
  }

 private:
  std::string_view rest() const { return script_.substr(at_); }

  void SkipBlanks() {
    while (true) {
      at_ = std::min(script_.find_first_not_of(" \t\r\n\f\v", at_), script_.size());
      if (rest().starts_with("--")) {
        at_ = std::min(script_.find('\n', at_), script_.size());
      } else if (const size_t end = rest().starts_with("/*") ? rest().find("*/", 2) : std::string::npos;
                 end != std::string::npos) {
        at_ += end + 2;
      } else {
        return;
      }
    }
  }

  /// A doubled quote stands for itself.
  bool ReadQuoted(bool has_escapes, std::string& text) {
    const char quote = script_[at_++];
    while (!rest().empty()) {
      const char c = script_[at_++];
      if (c == quote && !rest().starts_with(quote)) return true;
      if (c == quote) ++at_;
      c == '\\' && has_escapes && !rest().empty() ? ReadEscape(text) : text.push_back(c);
    }
    return false;
  }

  void ReadEscape(std::string& text) {
    const auto read_code = [&](size_t skipped, size_t digits, int base, uint16_t& code) {
      const std::string_view number = rest().substr(skipped, digits);
      const bool is_code =
          number.size() == digits && std::from_chars(number.begin(), number.end(), code, base).ptr == number.end();
      at_ += is_code ? skipped + digits : 0;
      return is_code;
    };
    uint16_t code = 0;
    if (read_code(0, 3, 8, code)) return text.push_back(static_cast<char>(code));
    if (rest()[0] == 'u' && read_code(1, 4, 16, code))
      return static_cast<void>(text += ToUtf8(std::u16string(1, code)));
    const char letter = script_[at_++];
    const size_t known = std::string_view("0bnrtZ").find(letter);
    text += known == std::string_view::npos ? letter : "\0\b\n\r\t\x1a"[known];
  }

  std::string_view script_;
  size_t at_;
};

bool StartsHiveStatement(const Token& token) {
  return std::ranges::any_of(std::array{"ADD", "ALTER", "CREATE", "DESC", "DESCRIBE", "DROP", "LOAD", "SET", "SHOW"},
                             [&](const char* word) { return token.Is(word); });
}

}  // namespace

bool Token::Is(std::string_view word) const {
  const auto is_same = [](char ours, char theirs) { return std::toupper(static_cast<uint8_t>(ours)) == theirs; };
  return (kind == Kind::kWord || kind == Kind::kSymbol) && std::ranges::equal(text, word, is_same);
}

std::vector<Token> TokenizeStatement(std::string_view script, size_t offset) {
  Tokenizer tokenizer(script, offset);
  std::vector<Token> tokens;
  bool follows_hive = false;
  do {
    const bool is_first = tokens.empty() || (tokens.size() == 1 && tokens[0].Is("EXPLAIN"));
    const Token& token = tokens.emplace_back(tokenizer.Next(follows_hive));
    follows_hive = is_first ? StartsHiveStatement(token) : follows_hive && !token.Is("SELECT") && !token.Is("VALUES");
  } while (tokens.back().kind != Kind::kEnd);
  return tokens;
}

void RejectAt(std::string_view script, size_t offset, std::string_view problem) {
  const std::string_view before = script.substr(0, offset);
  const size_t start = before.rfind('\n') + 1;
  const expr::Excerpt excerpt = expr::MarkAt(script.substr(start, script.find('\n', offset) - start), offset - start);
  Reject("line {}, column {}: {}\n{}", std::ranges::count(before, '\n') + 1, excerpt.column, problem, excerpt.text);
}

}  // namespace lakedex::ddl
