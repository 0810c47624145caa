#include "ddl/tokens.h"

#include <algorithm>
#include <array>

#include "base/errors.h"

namespace lakedex::ddl {
namespace {

bool StartsHiveStatement(const Token& token) {
  return std::ranges::any_of(std::array{"ADD", "ALTER", "CREATE", "DESC", "DESCRIBE", "DROP", "LOAD", "SET", "SHOW"},
                             [&](const char* word) { return token.Is(word); });
}

}  // namespace

std::vector<Token> TokenizeStatement(std::string_view script, size_t offset) {
  expr::Lexer lexer(script, offset);
  std::vector<Token> tokens;
  bool follows_hive = false;
  do {
    const bool is_first = tokens.empty() || (tokens.size() == 1 && tokens[0].Is("EXPLAIN"));
    const Token& token =
        tokens.emplace_back(lexer.Next(follows_hive ? expr::Quoting::kHive : expr::Quoting::kStandard));
    follows_hive = is_first ? StartsHiveStatement(token) : follows_hive && !token.Is("SELECT") && !token.Is("VALUES");
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

void RejectAt(std::string_view script, size_t offset, std::string_view problem) {
  const std::string_view before = script.substr(0, offset);
  const size_t start = before.rfind('\n') + 1;
  const expr::Excerpt excerpt = expr::MarkAt(script.substr(start, script.find('\n', offset) - start), offset - start);
  Reject("line {}, column {}: {}\n{}", std::ranges::count(before, '\n') + 1, excerpt.column, problem, excerpt.text);
}

}  // namespace lakedex::ddl
