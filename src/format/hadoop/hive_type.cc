#include "format/hadoop/hive_type.h"

#include <arrow/type.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::hadoop {
namespace {

constexpr int kMaxDepth = 64;

const std::map<std::string, TypePtr>& PlainTypes() {
  static const std::map<std::string, TypePtr> kTypes = {
      {"boolean", arrow::boolean()}, {"tinyint", arrow::int8()},
      {"smallint", arrow::int16()},  {"int", arrow::int32()},
      {"bigint", arrow::int64()},    {"float", arrow::float32()},
      {"double", arrow::float64()},  {"string", arrow::utf8()},
      {"binary", arrow::binary()},   {"timestamp", arrow::timestamp(arrow::TimeUnit::MICRO)},
      {"date", arrow::date32()}};
  return kTypes;
}

bool IsNamePart(char c) { return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_' || (c & 0x80) != 0; }

std::string FieldName(const std::string& name) {
  return std::ranges::all_of(name, IsNamePart) ? name : fmt::format("`{}`", name);
}

class TypeParser {
 public:
  explicit TypeParser(std::string_view text) : text_(text), rest_(Trim(text)) {}

  bool Accept(char symbol) {
    if (!rest_.starts_with(symbol)) return false;
    rest_ = Trim(rest_.substr(1));
    return true;
  }

  void ExpectEnd() const {
    if (!rest_.empty()) RejectText();
  }

  HiveType Type(int depth = 0) {
    if (depth > kMaxDepth) Reject("a type nests more than {} deep", kMaxDepth);
    std::string name = Lower(Word());
    static const std::map<std::string, std::string> kOtherNames = {
        {"integer", "int"}, {"long", "bigint"}, {"numeric", "decimal"}, {"real", "float"}};
    if (kOtherNames.contains(name)) name = kOtherNames.at(name);
    if (PlainTypes().contains(name)) return {name, PlainTypes().at(name)};
    if (name == "decimal") return Decimal();
    if (name == "char" || name == "varchar") return LimitedText(name);
    if (name != "array" && name != "map" && name != "struct") RejectText();
    Expect('<');
    HiveType type = name == "struct" ? Struct(depth) : Collection(name, depth);
    Expect('>');
    return type;
  }

 private:
  HiveType Decimal() {
    int precision = 10;
    int scale = 0;
    if (Accept('(')) {
      precision = Number(1, 38);
      if (Accept(',')) scale = Number(0, precision);
      Expect(')');
    }
    return {fmt::format("decimal({},{})", precision, scale), arrow::decimal128(precision, scale)};
  }

  HiveType LimitedText(const std::string& name) {
    Expect('(');
    const size_t length = Number(1, UINT16_MAX);
    Expect(')');
    return {fmt::format("{}({})", name, length), arrow::utf8(), length, name == "char"};
  }

  HiveType Collection(const std::string& name, int depth) {
    const HiveType first = Type(depth + 1);
    if (name == "array") return {fmt::format("array<{}>", first.name), arrow::list(first.arrow), 0, false, {first}};
    Expect(',');
    const HiveType value = Type(depth + 1);
    if (!first.children.empty()) Reject("the keys of a map are plain values, not {}", first.name);
    return {fmt::format("map<{},{}>", first.name, value.name),
            arrow::map(first.arrow, value.arrow),
            0,
            false,
            {first, value}};
  }

  HiveType Struct(int depth) {
    HiveType type;
    arrow::FieldVector fields;
    std::vector<std::string> names;
    do {
      const std::string name = Word();
      Accept(':');
      const HiveType& child = type.children.emplace_back(Type(depth + 1));
      fields.push_back(arrow::field(name, child.arrow));
      names.push_back(fmt::format("{}:{}", FieldName(name), child.name));
    } while (Accept(','));
    type.name = fmt::format("struct<{}>", Join(names, ","));
    type.arrow = arrow::struct_(fields);
    return type;
  }

  std::string Word() {
    const size_t quotes = rest_.starts_with('`') ? 1 : 0;
    const size_t end = quotes > 0 ? rest_.find('`', 1) : std::ranges::find_if_not(rest_, IsNamePart) - rest_.begin();
    if (end == quotes || end == std::string_view::npos) RejectText();
    std::string word(rest_.substr(quotes, end - quotes));
    rest_ = Trim(rest_.substr(end + quotes));
    return word;
  }

  int Number(int low, int high) {
    const int64_t number = ParseInteger(Word()).value_or(-1);
    if (number < low || number > high) Reject("the type {:.200} needs a number from {} to {}", text_, low, high);
    return static_cast<int>(number);
  }

  void Expect(char symbol) {
    if (!Accept(symbol)) RejectText();
  }

  [[noreturn]] void RejectText() const {
    Fail(ErrorKind::kUnsupported,
         "'{:.200}' is not a type of Hive's that lakedex has. The types are: boolean, tinyint, smallint, int, bigint, "
         "float, double, decimal(p,s), string, varchar(n), char(n), binary, date, timestamp, array<T>, map<K,V> and "
         "struct<name:T>.",
         text_);
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

HiveType HiveType::Parse(std::string_view name) {
  TypeParser parser(name);
  HiveType type = parser.Type();
  parser.ExpectEnd();
  return type;
}

std::vector<HiveType> HiveType::ParseList(std::string_view names) {
  TypeParser parser(names);
  std::vector<HiveType> types = {parser.Type()};
  while (parser.Accept(':')) types.push_back(parser.Type());
  parser.ExpectEnd();
  return types;
}

std::string HiveTypeName(const arrow::DataType& type) {
  using arrow::Type;
  static const std::map<Type::type, std::string> kWidened = {
      {Type::UINT8, "smallint"},       {Type::UINT16, "int"},          {Type::UINT32, "bigint"},
      {Type::UINT64, "decimal(20,0)"}, {Type::LARGE_STRING, "string"}, {Type::FIXED_SIZE_BINARY, "binary"},
      {Type::LARGE_BINARY, "binary"},  {Type::HALF_FLOAT, "float"}};
  if (kWidened.contains(type.id())) return kWidened.at(type.id());
  for (const auto& [name, plain] : PlainTypes()) {
    if (plain->id() == type.id()) return name;
  }
  if (const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(&type))
    return fmt::format("decimal({},{})", decimal->precision(), decimal->scale());
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type))
    return fmt::format("map<{},{}>", HiveTypeName(*map->key_type()), HiveTypeName(*map->item_type()));
  if (type.id() == Type::LIST) return fmt::format("array<{}>", HiveTypeName(*type.field(0)->type()));
  if (type.id() != Type::STRUCT) return type.ToString();
  std::vector<std::string> fields;
  for (const FieldPtr& field : type.fields())
    fields.push_back(fmt::format("{}:{}", FieldName(field->name()), HiveTypeName(*field->type())));
  return fmt::format("struct<{}>", Join(fields, ","));
}

}  // namespace lakedex::hadoop
