#include "expr/sql.h"

#include <arrow/type.h>

#include <array>
#include <map>

#include "base/errors.h"
#include "base/text.h"
#include "expr/like.h"
#include "expr/sql_lexer.h"

namespace lakedex::expr {
namespace {

constexpr int kMaxDepth = 200;

using Operand = std::variant<Column, Literal>;
using Kind = Token::Kind;

/// Throws `problem`, followed by that part of the filter with a mark under `offset`.
[[noreturn]] void RejectAt(std::string_view sql, size_t offset, std::string_view problem) {
  const Excerpt excerpt = MarkAt(sql, offset);
  Reject("in the filter, at character {}: {}\n{}", excerpt.column, problem, excerpt.text);
}

/// The last token is a kEnd.
std::vector<Token> TokenizeFilter(std::string_view sql) {
  std::vector<Token> tokens;
  for (Lexer lexer(sql); tokens.empty() || tokens.back().kind != Kind::kEnd;) {
    const Token& token = tokens.emplace_back(lexer.Next());
    if (token.kind == Kind::kUnclosed) RejectAt(sql, token.begin, "this quote or comment is never closed");
    if (token.kind == Kind::kEnd && token.text == ";") RejectAt(sql, token.begin, "a filter has no semicolon");
    if (token.kind == Kind::kWord && IsDigit(token.text[0]))
      RejectAt(sql, token.begin,
               "a number runs into a word. Write a number in plain digits, and put a name in \"double quotes\".");
  }
  return tokens;
}

/// For conditions such as `1 = 1`, which programs that build filters like to start with.
Condition CompareConstants(const Literal& left, Comparison comparison, const Literal& right) {
  if (left.is_null() || right.is_null()) return Condition::Unknown();
  static const std::map<Domain, TypePtr> kTypes = {{Domain::kBoolean, arrow::boolean()},
                                                   {Domain::kExact, arrow::decimal128(38, 18)},
                                                   {Domain::kFloat, arrow::float64()},
                                                   {Domain::kBytes, arrow::binary()},
                                                   {Domain::kPointInTime, arrow::timestamp(arrow::TimeUnit::NANO)},
                                                   {Domain::kTimeOfDay, arrow::time64(arrow::TimeUnit::NANO)}};
  const TypePtr& type = kTypes.at(left.is_untyped ? right.domain : left.domain);
  const std::optional<Place> place = Locate(left, *type);
  if (!place || !place->is_exact || !Locate(right, *type)) Reject("these two constants cannot be compared");
  return Condition::Constant(Compare({.type = type}, comparison, right).is_true->values().Contains(place->floor));
}

Condition CompareOperands(const Operand& left, Comparison comparison, const Operand& right) {
  if (const auto* column = std::get_if<Column>(&left)) {
    return std::visit([&](const auto& other) { return Compare(*column, comparison, other); }, right);
  }
  if (std::holds_alternative<Column>(right)) return CompareOperands(right, Mirrored(comparison), left);
  return CompareConstants(std::get<Literal>(left), comparison, std::get<Literal>(right));
}

Condition IsNullOperand(const Operand& operand) {
  const auto* column = std::get_if<Column>(&operand);
  return column != nullptr ? IsNull(*column) : Condition::Constant(std::get<Literal>(operand).is_null());
}

/// True where `condition` is, and false everywhere else. `is_unknown` must never be unknown itself.
Condition Definite(const Condition& condition, const Condition& is_unknown) {
  return {condition.is_true, Predicate::Any({condition.is_false, is_unknown.is_true})};
}

class Parser {
 public:
  Parser(std::string_view sql, const arrow::Schema& schema)
      : sql_(sql), schema_(schema), tokens_(TokenizeFilter(sql)) {}

  Condition Parse() {
    Condition condition = ParseOr();
    if (Peek().kind != Kind::kEnd) RejectToken("AND, OR or the end");
    return condition;
  }

 private:
  const Token& Peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

  bool Accept(std::string_view text) {
    if (!Peek().Is(text)) return false;
    ++next_;
    return true;
  }

  void Expect(std::string_view text) {
    if (!Accept(text)) RejectToken(text);
  }

  std::string ExpectText() {
    if (Peek().kind != Kind::kText) RejectToken("text in 'single quotes'");
    return tokens_[next_++].text;
  }

  [[noreturn]] void RejectToken(std::string_view expected) const {
    const std::string found = Peek().kind == Kind::kEnd ? "the filter ends" : fmt::format("found {:.40}", Peek().text);
    RejectAt(sql_, Peek().begin, fmt::format("expected {}, but {}", expected, found));
  }

  /// Runs `bind`, and points whatever it throws at `token`.
  template <typename Function>
  std::invoke_result_t<Function> At(const Token& token, const Function& bind) const {
    try {
      return bind();
    } catch (const Error& error) {
      RejectAt(sql_, token.begin, error.what());
    }
  }

  Condition ParseOr() {
    std::vector<Condition> terms = {ParseAnd()};
    while (Accept("OR")) terms.push_back(ParseAnd());
    return terms.size() == 1 ? terms[0] : Or(terms);
  }

  Condition ParseAnd() {
    std::vector<Condition> terms = {ParseNot()};
    while (Accept("AND")) terms.push_back(ParseNot());
    return terms.size() == 1 ? terms[0] : And(terms);
  }

  Condition ParseNot() {
    bool is_negated = false;
    while (Accept("NOT")) is_negated = !is_negated;
    const Condition condition = Accept("(") ? ParseGroup() : ParseTest();
    return is_negated ? Not(condition) : condition;
  }

  Condition ParseGroup() {
    if (++depth_ > kMaxDepth) RejectAt(sql_, Peek().begin, fmt::format("parentheses nest over {} deep", kMaxDepth));
    Condition condition = ParseOr();
    Expect(")");
    --depth_;
    return condition;
  }

  Condition ParseTest() {
    static const std::map<std::string, Comparison> kComparisons = {
        {"=", Comparison::kEqual},     {"==", Comparison::kEqual},         {"<>", Comparison::kNotEqual},
        {"!=", Comparison::kNotEqual}, {"<", Comparison::kLess},           {"<=", Comparison::kLessOrEqual},
        {">", Comparison::kGreater},   {">=", Comparison::kGreaterOrEqual}};
    const Token& start = Peek();
    const Operand left = ParseOperand();
    for (const auto& [symbol, comparison] : kComparisons) {
      if (Accept(symbol)) return ParseComparison(left, comparison);
    }
    if (Accept("IS")) return Accept("NOT") ? Not(ParseIs(left)) : ParseIs(left);
    const bool is_negated = Accept("NOT");
    if (const std::optional<Condition> condition = ParseNegatable(left))
      return is_negated ? Not(*condition) : *condition;
    if (is_negated) RejectToken("IN, BETWEEN or LIKE");
    const auto* column = std::get_if<Column>(&left);
    if (column != nullptr && DomainOf(*column->type) != Domain::kBoolean) {
      RejectToken(fmt::format("a comparison, IN, BETWEEN, LIKE or IS after '{}'", column->name));
    }
    return At(start, [&] { return CompareOperands(left, Comparison::kEqual, Literal{Domain::kBoolean, "", 1}); });
  }

  std::optional<Condition> ParseNegatable(const Operand& left) {
    if (Accept("IN")) return ParseIn(left);
    if (Accept("LIKE")) return ParseLike(left);
    if (!Accept("BETWEEN")) return std::nullopt;
    const Condition from = ParseComparison(left, Comparison::kGreaterOrEqual);
    Expect("AND");
    return And({{from, ParseComparison(left, Comparison::kLessOrEqual)}});
  }

  Condition ParseComparison(const Operand& left, Comparison comparison) {
    const Token& start = Peek();
    const Operand right = ParseOperand();
    return At(start, [&] { return CompareOperands(left, comparison, right); });
  }

  Condition ParseIs(const Operand& left) {
    if (Accept("NULL")) return IsNullOperand(left);
    if (Peek().Is("TRUE") || Peek().Is("FALSE"))
      return Definite(ParseComparison(left, Comparison::kEqual), IsNullOperand(left));
    if (!Accept("DISTINCT")) RejectToken("NULL, TRUE, FALSE or DISTINCT FROM");
    Expect("FROM");
    const Token& start = Peek();
    const Operand right = ParseOperand();
    const std::array nulls = {IsNullOperand(left), IsNullOperand(right)};
    const Condition equal = At(start, [&] { return CompareOperands(left, Comparison::kEqual, right); });
    return Not(Or({{Definite(equal, Or(nulls)), And(nulls)}}));
  }

  Condition ParseIn(const Operand& left) {
    Expect("(");
    const auto* column = std::get_if<Column>(&left);
    std::vector<Literal> literals;
    std::vector<Condition> terms;
    for (bool has_more = true; has_more; has_more = Accept(",")) {
      const Token& start = Peek();
      Operand item = ParseOperand();
      auto* literal = std::get_if<Literal>(&item);
      if (column != nullptr && literal != nullptr && Locate(*literal, *column->type)) {
        literals.push_back(std::move(*literal));
      } else {
        terms.push_back(At(start, [&] { return CompareOperands(left, Comparison::kEqual, item); }));
      }
    }
    if (!Accept(")")) RejectToken("a comma or )");
    if (!literals.empty()) terms.push_back(IsIn(*column, literals));
    return Or(terms);
  }

  Condition ParseLike(const Operand& left) {
    const Token& start = Peek();
    const std::string pattern = ExpectText();
    const std::string escape = Accept("ESCAPE") ? ExpectText() : "";
    return At(start, [&] {
      if (escape.size() > 1) Reject("the escape of a LIKE must be one ASCII character");
      if (!std::holds_alternative<Column>(left)) Reject("LIKE needs a column on its left");
      return Like(std::get<Column>(left), pattern, escape.empty() ? std::nullopt : std::optional(escape[0]));
    });
  }

  Operand ParseOperand() {
    if (Peek().kind == Kind::kText) return Literal::Text(ExpectText());
    if (Peek().kind == Kind::kNumber || Peek().Is("-") || Peek().Is("+")) return ParseNumber();
    if (Accept("NULL")) return Literal();
    if (Accept("TRUE")) return Literal{Domain::kBoolean, "", 1};
    if (Accept("FALSE")) return Literal{Domain::kBoolean, "", 0};
    if (Peek().kind == Kind::kWord && Peek(1).kind == Kind::kText) {
      if (std::optional<Literal> literal = ParseTypedLiteral()) return std::move(*literal);
    }
    return ParseColumn();
  }

  Literal ParseNumber() {
    const bool is_negative = !Accept("+") && Accept("-");
    if (Peek().kind != Kind::kNumber) RejectToken("a number");
    return {Domain::kExact, (is_negative ? "-" : "") + tokens_[next_++].text};
  }

  std::optional<Literal> ParseTypedLiteral() {
    const std::string type = Upper(Peek().text);
    const Token& value = Peek(1);
    const auto checked = [&](auto parsed) {
      if (!parsed) RejectAt(sql_, value.begin, fmt::format("'{:.80}' is no valid {} literal", value.text, type));
      next_ += 2;
      return *parsed;
    };
    if (type == "X") return Literal{Domain::kBytes, checked(ParseHex(value.text))};
    if (type == "TIME") return Literal{Domain::kTimeOfDay, "", checked(ParseTimeOfDay(value.text))};
    if (type != "DATE" && type != "TIMESTAMP" && type != "TIMESTAMPTZ") return std::nullopt;
    const bool has_stray_time = type == "DATE" && value.text.find(':') != std::string::npos;
    return Literal{Domain::kPointInTime, "", checked(has_stray_time ? std::nullopt : ParseTimestamp(value.text))};
  }

  Column ParseColumn() {
    const Token& start = Peek();
    std::vector<std::string> names;
    for (bool has_more = true; has_more; has_more = Accept(".")) {
      if (Peek().kind != Kind::kWord && Peek().kind != Kind::kQuotedName) RejectToken("a column or a value");
      names.push_back(tokens_[next_++].text);
    }
    if (Peek().Is("("))
      RejectAt(sql_, start.begin,
               fmt::format("{}() is a function, and filters have none. Use SQL or a pyarrow expression.", start.text));
    return At(start, [&] { return FindColumn(schema_, names); });
  }

  std::string_view sql_;
  const arrow::Schema& schema_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

PredicatePtr ParseSql(std::string_view sql, const arrow::Schema& schema) { return Parser(sql, schema).Parse().is_true; }

}  // namespace lakedex::expr
