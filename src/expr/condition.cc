#include "expr/condition.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/type.h>

#include <array>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::expr {
namespace {

/// True for the values in the set, false for the others and unknown for null.
Condition Within(const Column& column, const ValueSet& values) {
  return {Predicate::In(column, values), Predicate::In(column, ~values)};
}

Place LocateIn(const Column& column, const Literal& literal) {
  if (std::optional<Place> place = Locate(literal, *column.type)) return std::move(*place);
  static constexpr std::array kDomains = {"null", "a boolean",      "a number",      "a number",
                                          "text", "a date or time", "a time of day", "a duration"};
  if (DomainOf(*column.type) == Domain::kNone) {
    Reject("column '{}' is {}, which can only be tested with IS NULL", column.name, column.type->ToString());
  }
  if (literal.is_untyped && DomainOf(*column.type) == Domain::kPointInTime) {
    Reject(
        "column '{}' is {}, and '{:.80}' is no date or time. Write it as in 2026-01-02 or 2026-01-02 03:04:05+01:00.",
        column.name, column.type->ToString(), literal.text);
  }
  Reject("column '{}' is {} and cannot be compared with {}", column.name, column.type->ToString(),
         literal.is_untyped ? fmt::format("'{:.80}'", literal.text) : kDomains.at(static_cast<int>(literal.domain)));
}

int FindChild(const arrow::FieldVector& fields, const std::string& name, const std::string& parent) {
  std::vector<std::string> names;
  std::vector<int> similar;
  for (int i = 0; i < std::ssize(fields); ++i) {
    names.push_back(fields[i]->name());
    if (names.back() == name) return i;
    if (Lower(names.back()) == Lower(name)) similar.push_back(i);
  }
  if (similar.size() == 1) return similar[0];
  std::string hint = DidYouMean(name, names);
  std::erase_if(names, [](const std::string& known) { return known.starts_with('_'); });
  if (hint.empty() && !names.empty()) hint = fmt::format(" There are: {:.400}.", Join(names, ", "));
  if (parent.empty()) Reject("the table has no column '{}'.{}", name, hint);
  Reject("column '{}' has no field '{}'.{}", parent, name, hint);
}

/// A type that holds the values of both columns.
TypePtr CommonType(const Column& left, const Column& right) {
  const auto is_number = [](Domain domain) { return domain == Domain::kExact || domain == Domain::kFloat; };
  const auto scale_of = [](const TypePtr& type) {
    return arrow::is_decimal(type->id()) ? static_cast<const arrow::DecimalType&>(*type).scale() : 0;
  };
  const auto unit_of = [](const TypePtr& type) {
    const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(type.get());
    return timestamp != nullptr ? timestamp->unit() : arrow::TimeUnit::MILLI;
  };
  const Domain domain = DomainOf(*left.type);
  const Domain other = DomainOf(*right.type);
  if (domain != Domain::kNone && left.type->Equals(right.type)) return left.type;
  if (domain == Domain::kExact && other == domain) {
    return arrow::decimal128(38, std::max(scale_of(left.type), scale_of(right.type)));
  }
  if (is_number(domain) && is_number(other)) return arrow::float64();
  if (domain == Domain::kBytes && other == domain) return arrow::binary();
  if (domain == Domain::kPointInTime && other == domain) {
    return arrow::timestamp(std::max(unit_of(left.type), unit_of(right.type)));
  }
  Reject("column '{}' is {} and cannot be compared with '{}', which is {}", left.name, left.type->ToString(),
         right.name, right.type->ToString());
}

bool Holds(const Value& left, Comparison comparison, const Value& right) {
  switch (comparison) {
    case Comparison::kEqual:
      return left == right;
    case Comparison::kNotEqual:
      return left != right;
    case Comparison::kLess:
      return left < right;
    case Comparison::kLessOrEqual:
      return !(right < left);
    default:
      return Holds(right, Mirrored(comparison), left);
  }
}

ArrayPtr Widen(const arrow::Array& array, const TypePtr& type) {
  auto options = arrow::compute::CastOptions::Safe(type);
  options.allow_float_truncate = true;
  if (arrow::is_integer(array.type_id()) && arrow::is_decimal(type->id()) && !type->Equals(arrow::decimal128(38, 0))) {
    return Widen(*Widen(array, arrow::decimal128(38, 0)), type);
  }
  return Unwrap(arrow::compute::Cast(array, type, options), ErrorKind::kInvalidArgument);
}

}  // namespace

Condition Condition::Constant(bool value) {
  const Condition always = {Predicate::Always(), Predicate::Never()};
  return value ? always : Not(always);
}

Comparison Mirrored(Comparison comparison) {
  using enum Comparison;
  static constexpr std::array kMirrors = {kEqual, kNotEqual, kGreater, kGreaterOrEqual, kLess, kLessOrEqual};
  return kMirrors.at(static_cast<size_t>(comparison));
}

Column FindColumn(const arrow::Schema& schema, std::span<const std::string> names) {
  Column column;
  for (const std::string& name : names) {
    if (column.type && column.type->id() != arrow::Type::STRUCT) {
      Reject("column '{}' is {}, so it has no field '{}'", column.name, column.type->ToString(), name);
    }
    const arrow::FieldVector& fields = column.type ? column.type->fields() : schema.fields();
    column.path.push_back(FindChild(fields, name, column.name));
    const FieldPtr field = fields[column.path.back()];
    column.name += (column.type ? "." : "") + field->name();
    column.type = field->type();
  }
  return column;
}

Condition Not(const Condition& condition) { return {condition.is_false, condition.is_true}; }

Condition And(std::span<const Condition> conditions) {
  std::vector<PredicatePtr> all_true;
  std::vector<PredicatePtr> any_false;
  for (const Condition& condition : conditions) {
    all_true.push_back(condition.is_true);
    any_false.push_back(condition.is_false);
  }
  return {Predicate::All(all_true), Predicate::Any(any_false)};
}

Condition Or(std::span<const Condition> conditions) {
  std::vector<Condition> negated;
  std::ranges::transform(conditions, std::back_inserter(negated), Not);
  return Not(And(negated));
}

Condition Compare(const Column& column, Comparison comparison, const Literal& literal) {
  if (literal.is_null() || column.type->id() == arrow::Type::NA) return Condition::Unknown();
  const Place place = LocateIn(column, literal);
  const ValueSet above = ValueSet::From(Successor(place.floor));
  const ValueSet at_least = place.is_exact ? ValueSet::From(place.floor) : above;
  switch (comparison) {
    case Comparison::kEqual:
      return IsIn(column, {&literal, 1});
    case Comparison::kNotEqual:
      return Not(IsIn(column, {&literal, 1}));
    case Comparison::kLess:
      return Within(column, ~at_least);
    case Comparison::kLessOrEqual:
      return Within(column, ~above);
    default:
      return Within(column, comparison == Comparison::kGreater ? above : at_least);
  }
}

Condition Compare(const Column& left, Comparison comparison, const Column& right) {
  const auto has_result = [&, type = CommonType(left, right)](bool result) {
    return Predicate::Test({left, right}, [=](std::span<const ArrayPtr> columns, std::span<uint8_t> passes) {
      const ArrayPtr lefts = Widen(*columns[0], type);
      const ArrayPtr rights = Widen(*columns[1], type);
      for (int64_t row = 0; row < lefts->length(); ++row) {
        const bool is_known = lefts->IsValid(row) && rights->IsValid(row);
        passes[row] = is_known && Holds(ValueAt(*lefts, row), comparison, ValueAt(*rights, row)) == result ? 1 : 0;
      }
    });
  };
  return {has_result(true), has_result(false)};
}

Condition IsIn(const Column& column, std::span<const Literal> literals) {
  if (column.type->id() == arrow::Type::NA) return Condition::Unknown();
  std::vector<Value> values;
  for (const Literal& literal : literals) {
    if (literal.is_null()) continue;
    if (Place place = LocateIn(column, literal); place.is_exact) values.push_back(std::move(place.floor));
    // A binary column may hold a UUID as its text or as its 16 bytes.
    if (auto uuid = column.type->id() == arrow::Type::BINARY ? ParseUuid(literal.text) : std::nullopt)
      values.emplace_back(std::move(*uuid));
  }
  Condition condition = Within(column, SetOf(std::move(values)));
  if (std::ranges::any_of(literals, &Literal::is_null)) condition.is_false = Predicate::Never();
  return condition;
}

Condition IsNull(const Column& column) {
  return {Predicate::In(column, {}, /*passes_null=*/true), Predicate::In(column, ValueSet::All())};
}

}  // namespace lakedex::expr
