#include "ddl/parser.h"

#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "storage/locations.h"

namespace lakedex::ddl {

using Kind = Token::Kind;

Parser::Parser(std::string_view script, std::vector<Token> tokens) : script_(script), tokens_(std::move(tokens)) {
  for (const Token& token : tokens_) {
    if (token.kind == Kind::kUnclosed) RejectAt(token, "expected this quote or comment to be closed");
  }
}

std::string_view Parser::Spelling(TokenSpan tokens) const {
  return script_.substr(tokens.front().begin, tokens.back().end - tokens.front().begin);
}

void Parser::Note(size_t position, std::string_view expected) {
  if (position > farthest_) expected_.clear();
  farthest_ = std::max(farthest_, position);
  if (position == farthest_ && std::ranges::count(expected_, expected) == 0) expected_.emplace_back(expected);
}

bool Parser::Accept(std::string_view words) {
  size_t count = 0;
  for (const std::string_view word : Split(words, ' ')) {
    if (!Peek(count).Is(word)) {
      const std::string_view rest = words.substr(word.data() - words.data());
      Note(at_ + count, rest.size() == 1 ? fmt::format("'{}'", rest) : std::string(rest));
      return false;
    }
    ++count;
  }
  at_ += count;
  return true;
}

void Parser::Expect(std::string_view words) {
  if (!Accept(words)) Fail();
}

bool Parser::AcceptEnd() {
  Note(at_, "the end of the statement");
  return Peek().kind == Kind::kEnd;
}

void Parser::ExpectEnd() {
  if (!AcceptEnd()) Fail();
}

const Token& Parser::Take(bool fits, std::string_view what) {
  if (fits) return tokens_[at_++];
  Note(at_, what);
  Fail();
}

std::string Parser::Name(std::string_view what) { return Take(Peek().is_name(), what).text; }

std::string Parser::Text(std::string_view what) {
  return Take(Peek().kind == Kind::kText, fmt::format("{} in quotes", what)).text;
}

std::string Parser::Value(std::string_view what) {
  if (Peek().Is("DATE") && Peek(1).kind == Kind::kText) ++at_;
  if (Peek().kind == Kind::kText || Peek().kind == Kind::kQuotedName) return tokens_[at_++].text;
  const auto is_part = [&] {
    return Peek().kind == Kind::kWord || Peek().kind == Kind::kNumber || Peek().Is("-") || Peek().Is(".");
  };
  std::string text = Take(is_part(), what).text;
  while (is_part() && Peek().begin == tokens_[at_ - 1].end) text += tokens_[at_++].text;
  return text;
}

catalog::TableName Parser::TableName(const std::string& default_database) {
  catalog::TableName name = {"", Lower(Name("a table name"))};
  for (; Peek().Is("."); name.table = Lower(Name("a table name"))) {
    ++at_;
    name.database += name.database.empty() ? name.table : "." + name.table;
  }
  return {name.database.empty() ? default_database : name.database, name.table};
}

std::string Parser::DatabaseName() {
  std::string name = Name("a database name");
  for (; Peek().Is("."); name += "." + Name("a database name")) ++at_;
  return Lower(name);
}

std::vector<std::string> Parser::Names(std::string_view what) {
  std::vector<std::string> names;
  Expect("(");
  do {
    std::string& name = names.emplace_back(Name(what));
    while (Accept(".")) name += "." + Name(what);
  } while (Accept(","));
  Expect(")");
  return names;
}

Options Parser::Properties() {
  Options properties;
  Expect("(");
  do {
    const Token& start = Peek();
    const std::string name = Value("a property's name");
    if (MayBeSecret(name)) RejectAt(start, "storage options may be secrets, and are never stored. SET them.");
    Expect("=");
    properties[name] = Value("a property's value");
  } while (Accept(","));
  Expect(")");
  return properties;
}

TokenSpan Parser::Until(std::string_view what, std::initializer_list<std::string_view> stops) {
  const size_t start = at_;
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    const bool is_field = at_ > start && tokens_[at_ - 1].Is(".") && Peek().is_name();
    return !is_field && std::ranges::any_of(words, [&](std::string_view word) { return Peek().Is(word); });
  };
  for (int depth = 0; Peek().kind != Kind::kEnd && (depth > 0 || !is_any(stops)); ++at_) {
    if (depth <= 0 && is_any({")"})) RejectAt(Peek(), "this ')' closes nothing");
    depth += is_any({"(", "[", "{", "CASE"}) ? 1 : is_any({")", "]", "}", "END"}) ? -1 : 0;
  }
  if (at_ == start) Take(false, what);
  return Since(start);
}

void Parser::Fail() const {
  const Token& found = tokens_[farthest_];
  const std::string all_but_last = Join(std::span(expected_).first(expected_.size() - 1), ", ");
  RejectAt(found, fmt::format("expected {}{}{}, and found {:.40}", all_but_last, expected_.size() > 1 ? " or " : "",
                              expected_.back(), found.kind == Kind::kEnd ? "the end" : Spelling({&found, 1})));
}

void Parser::RejectAt(const Token& token, std::string_view problem) const {
  ddl::RejectAt(script_, token.begin, problem);
}

}  // namespace lakedex::ddl
