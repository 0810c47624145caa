#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "ddl/tokens.h"

namespace lakedex::ddl {

/// Walks the tokens of one statement. It remembers all that was tried at the farthest place, for the error there.
/// Keywords are given in upper case, with a space between two.
class Parser {
 public:
  Parser(std::string_view script, std::vector<Token> tokens);

  const Token& Peek(size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  size_t position() const { return at_; }
  TokenSpan Since(size_t position) const { return std::span(tokens_).subspan(position, at_ - position); }
  /// As the script spells them.
  std::string_view Spelling(TokenSpan tokens) const;

  /// Takes all of the words, or none.
  bool Accept(std::string_view words);
  void Expect(std::string_view words);
  /// Whether nothing is left.
  bool AcceptEnd();
  void ExpectEnd();

  /// `what` is "a column name", say.
  std::string Name(std::string_view what);
  std::string Text(std::string_view what);
  /// Text, or a bare number or word.
  std::string Value(std::string_view what);
  std::string DatabaseName();
  catalog::TableName TableName(const std::string& default_database);
  /// (a, b)
  std::vector<std::string> Names(std::string_view what);
  /// ('name' = 'value', ...)
  Options Properties();
  /// At least one token, up to the first of `stops` that is outside brackets and CASE, or to the end.
  TokenSpan Until(std::string_view what, std::initializer_list<std::string_view> stops);

  /// Throws the syntax error.
  [[noreturn]] void Fail() const;
  [[noreturn]] void RejectAt(const Token& token, std::string_view problem) const;

 private:
  void Note(size_t position, std::string_view expected);
  const Token& Take(bool fits, std::string_view what);

  std::string_view script_;
  std::vector<Token> tokens_;
  size_t at_ = 0;
  size_t farthest_ = 0;
  std::vector<std::string> expected_;
};

}  // namespace lakedex::ddl
