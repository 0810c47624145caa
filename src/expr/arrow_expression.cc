#include "expr/arrow_expression.h"

#include <arrow/array.h>
#include <arrow/compute/api_scalar.h>
#include <arrow/compute/exec.h>
#include <arrow/compute/expression.h>
#include <arrow/record_batch.h>

#include <cmath>
#include <map>

#include "base/errors.h"
#include "base/shared_library.h"
#include "expr/like.h"

namespace lakedex::expr {
namespace {

using arrow::compute::Expression;

const Literal kNan = {.domain = Domain::kFloat, .real = NAN};

/// Most of Arrow's functions are in a library of their own, which few filters need.
void LoadArrowFunctions() {
  [[maybe_unused]] static const bool kIsLoaded = [] {
    const SharedLibrary library(ArrowModulePath("compute"),
                                "Install Arrow's compute library, or give the filter as SQL.");
    Check(library.Find<arrow::Status()>("_ZN5arrow7compute10InitializeEv")());  // arrow::compute::Initialize
    return true;
  }();
}

void CopyFlags(const arrow::Array& array, bool wanted, std::span<uint8_t> passes) {
  if (array.type_id() != arrow::Type::BOOL || array.length() != std::ssize(passes))
    Reject("a filter must give one boolean for each row");
  const auto& flags = static_cast<const arrow::BooleanArray&>(array);
  for (int64_t row = 0; row < flags.length(); ++row) passes[row] = flags[row] == wanted ? 1 : 0;
}

SchemaPtr SchemaOf(const std::vector<Column>& columns) {
  arrow::FieldVector fields;
  for (const Column& column : columns) fields.push_back(arrow::field(column.name, column.type));
  return arrow::schema(fields);
}

/// Its private functions give absent for what they leave to Arrow.
class Translator {
 public:
  explicit Translator(const arrow::Schema& schema) : schema_(schema) {}

  /// Why Arrow cannot evaluate some part; empty if it can. Such a part may be true or false, so too many rows pass.
  const std::string& problem() const { return problem_; }

  Condition Translate(const Expression& expression) {
    const Expression::Call* call = expression.call();
    std::optional<Condition> condition = call != nullptr ? TranslateCall(*call) : TranslateLeaf(expression);
    return condition ? *condition : LeaveToArrow(expression);
  }

 private:
  std::optional<Column> ColumnOf(const Expression& expression) const {
    const arrow::FieldRef* reference = expression.field_ref();
    if (reference == nullptr) return std::nullopt;
    std::vector<std::string> names;
    for (const arrow::FieldRef& step : reference->IsNested() ? *reference->nested_refs() : std::vector{*reference}) {
      if (!step.IsName()) Reject("a filter must refer to columns by name, not as {}", reference->ToString());
      names.push_back(*step.name());
    }
    return FindColumn(schema_, names);
  }

  static std::optional<Literal> LiteralOf(const Expression& expression) {
    const arrow::Datum* datum = expression.literal();
    return datum != nullptr && datum->is_scalar() ? Literal::Of(*datum->scalar()) : std::nullopt;
  }

  std::optional<Condition> TranslateLeaf(const Expression& expression) const {
    if (const std::optional<Column> column = ColumnOf(expression)) {
      return Compare(*column, Comparison::kEqual, {Domain::kBoolean, "", 1});
    }
    const std::optional<Literal> literal = LiteralOf(expression);
    if (literal && literal->is_null()) return Condition::Unknown();
    if (literal && literal->domain == Domain::kBoolean) return Condition::Constant(literal->count != 0);
    return std::nullopt;
  }

  std::optional<Condition> TranslateCall(const Expression::Call& call) {
    static const std::map<std::string, Comparison> kComparisons = {
        {"equal", Comparison::kEqual},     {"not_equal", Comparison::kNotEqual},
        {"less", Comparison::kLess},       {"less_equal", Comparison::kLessOrEqual},
        {"greater", Comparison::kGreater}, {"greater_equal", Comparison::kGreaterOrEqual}};
    const std::string& name = call.function_name;
    const std::vector<Expression>& arguments = call.arguments;
    if (const auto found = kComparisons.find(name); found != kComparisons.end() && arguments.size() == 2) {
      const auto condition = TranslateComparison(arguments[0], found->second, arguments[1]);
      return condition ? condition : TranslateComparison(arguments[1], Mirrored(found->second), arguments[0]);
    }
    if (name == "and_kleene") return And(TranslateChain(call));
    if (name == "or_kleene") return Or(TranslateChain(call));
    if (name == "if_else" && arguments.size() == 3) return TranslateChoice(arguments);
    if (arguments.size() != 1) return std::nullopt;
    if (name == "invert") return Not(Translate(arguments[0]));
    const std::optional<Column> column = ColumnOf(arguments[0]);
    return column ? TranslateTest(call, *column) : std::nullopt;
  }

  /// The operands of nested calls to one function. Python builds long chains, which recursion might not survive.
  std::vector<Condition> TranslateChain(const Expression::Call& call) {
    std::vector<Condition> operands;
    for (std::vector<const Expression::Call*> pending = {&call}; !pending.empty();) {
      const Expression::Call* link = pending.back();
      pending.pop_back();
      for (const Expression& argument : link->arguments) {
        const bool is_link = argument.call() != nullptr && argument.call()->function_name == call.function_name;
        is_link ? pending.push_back(argument.call()) : operands.push_back(Translate(argument));
      }
    }
    return operands;
  }

  Condition TranslateChoice(const std::vector<Expression>& arguments) {
    const Condition test = Translate(arguments[0]);
    const Condition then = Translate(arguments[1]);
    const Condition otherwise = Translate(arguments[2]);
    const auto choose = [&](PredicatePtr Condition::* side) {
      return Predicate::Any(
          {Predicate::All({test.is_true, then.*side}), Predicate::All({test.is_false, otherwise.*side})});
    };
    return {choose(&Condition::is_true), choose(&Condition::is_false)};
  }

  std::optional<Condition> TranslateComparison(const Expression& left, Comparison comparison,
                                               const Expression& right) const {
    const std::optional<Column> column = ColumnOf(left);
    const std::optional<Literal> literal = LiteralOf(right);
    if (!column || !literal || DomainOf(*column->type) == Domain::kNone || std::isnan(literal->real))
      return std::nullopt;
    Condition condition = Compare(*column, comparison, *literal);
    if (DomainOf(*column->type) != Domain::kFloat || literal->is_null() || comparison == Comparison::kNotEqual) {
      return condition;
    }
    return And({{condition, Compare(*column, Comparison::kNotEqual, kNan)}});  // To Arrow, NaN is not above anything.
  }

  static std::optional<Condition> TranslateTest(const Expression::Call& call, const Column& column) {
    const std::string& name = call.function_name;
    const Domain domain = DomainOf(*column.type);
    if (name == "is_valid") return Not(IsNull(column));
    if (name == "is_nan" && domain == Domain::kFloat) return Compare(column, Comparison::kEqual, kNan);
    if (name == "is_null") {
      const auto* options = dynamic_cast<const arrow::compute::NullOptions*>(call.options.get());
      if (options == nullptr || !options->nan_is_null || domain != Domain::kFloat) return IsNull(column);
      return Or({{IsNull(column), Compare(column, Comparison::kEqual, kNan)}});
    }
    if (domain == Domain::kNone || !call.options) return std::nullopt;
    if (name == "is_in")
      return TranslateIn(column, static_cast<const arrow::compute::SetLookupOptions&>(*call.options));
    if (name != "starts_with") return std::nullopt;
    const auto& options = static_cast<const arrow::compute::MatchSubstringOptions&>(*call.options);
    return options.ignore_case ? std::nullopt : std::optional(StartsWith(column, options.pattern));
  }

  /// The keys of a join are many, and need no conversion. Absent for any other list.
  static std::optional<ValueSet> PlainKeys(const Column& column, const arrow::compute::SetLookupOptions& options) {
    const bool is_plain = arrow::is_integer(column.type->id()) || column.type->id() == arrow::Type::STRING;
    if (!is_plain || !options.value_set.is_array() || !options.value_set.type()->Equals(column.type) ||
        options.value_set.null_count() > 0 ||
        options.GetNullMatchingBehavior() != arrow::compute::SetLookupOptions::MATCH)
      return std::nullopt;
    const ArrayPtr keys = options.value_set.make_array();
    std::vector<Value> values;
    for (int64_t row = 0; row < keys->length(); ++row) values.push_back(ValueAt(*keys, row));
    return SetOf(std::move(values));
  }

  static std::optional<Condition> TranslateIn(const Column& column, const arrow::compute::SetLookupOptions& options) {
    using Options = arrow::compute::SetLookupOptions;
    // Arrow rounds such a list to the column's precision, though it does not round the value of a comparison.
    if (DomainOf(*column.type) == Domain::kFloat && arrow::is_floating(options.value_set.type()->id()) &&
        options.value_set.type()->byte_width() > column.type->byte_width())
      return std::nullopt;
    if (const auto keys = PlainKeys(column, options)) {
      return {{Predicate::In(column, *keys), Predicate::In(column, ~*keys, /*passes_null=*/true)}};
    }
    std::vector<Literal> literals;
    bool has_null = false;
    for (const ArrayPtr& chunk : options.value_set.chunks()) {
      for (int64_t i = 0; i < chunk->length(); ++i) {
        std::optional<Literal> literal = Literal::Of(*Unwrap(chunk->GetScalar(i)));
        if (!literal || (!literal->is_null() && !Locate(*literal, *column.type))) return std::nullopt;
        literal->is_null() ? void(has_null = true) : literals.push_back(std::move(*literal));
      }
    }
    const Options::NullMatchingBehavior nulls = options.GetNullMatchingBehavior();
    if (nulls == Options::INCONCLUSIVE && has_null) literals.emplace_back();
    const Condition listed = IsIn(column, literals);
    if (nulls == Options::MATCH && has_null) return Or({{listed, IsNull(column)}});
    return nulls == Options::MATCH || nulls == Options::SKIP ? And({{listed, Not(IsNull(column))}}) : listed;
  }

  /// The same expression on a batch that holds `columns`, to which it adds those that it uses.
  Expression Renumber(const Expression& expression, std::vector<Column>& columns) const {
    if (const std::optional<Column> column = ColumnOf(expression)) {
      const auto index = std::ranges::find(columns, column->path, &Column::path) - columns.begin();
      if (index == std::ssize(columns)) columns.push_back(*column);
      return arrow::compute::field_ref(static_cast<int>(index));
    }
    const Expression::Call* call = expression.call();
    if (call == nullptr) return expression;
    std::vector<Expression> arguments;
    for (const Expression& argument : call->arguments) arguments.push_back(Renumber(argument, columns));
    return arrow::compute::call(call->function_name, std::move(arguments), call->options);
  }

  Condition LeaveToArrow(const Expression& expression) {
    std::vector<Column> columns;
    const Expression renumbered = Renumber(expression, columns);
    LoadArrowFunctions();
    const arrow::Result<Expression> bound = renumbered.Bind(*SchemaOf(columns));
    if (!bound.ok()) {
      problem_ = fmt::format("cannot filter by {:.200}: {}", expression.ToString(), bound.status().message());
      return {Predicate::Always(), Predicate::Always()};
    }
    if (bound->type()->id() != arrow::Type::BOOL)
      Reject("cannot filter by {:.200}: it is no condition. Compare it with a value.", expression.ToString());

    const auto has_result = [&](bool result) {
      return Predicate::Test(
          columns, [result, bound = *bound](std::span<const ArrayPtr> arrays, std::span<uint8_t> passes) {
            const arrow::compute::ExecBatch batch({arrays.begin(), arrays.end()}, std::ssize(passes));
            const arrow::Datum found = Unwrap(ExecuteScalarExpression(bound, batch), ErrorKind::kInvalidArgument);
            const ArrayPtr array = found.is_scalar() ? Unwrap(arrow::MakeArrayFromScalar(*found.scalar(), batch.length))
                                                     : found.make_array();
            CopyFlags(*array, result, passes);
          });
    };
    return {has_result(true), has_result(false)};
  }

  const arrow::Schema& schema_;
  std::string problem_;
};

}  // namespace

PredicatePtr FromArrow(const Expression& expression, const arrow::Schema& schema) {
  if (!expression.is_valid()) Reject("the filter is an empty expression");
  Translator translator(schema);
  PredicatePtr predicate = translator.Translate(expression).is_true;
  if (!translator.problem().empty()) Reject("{}", translator.problem());
  return predicate;
}

PredicatePtr FromCustom(const CustomFilter& filter, const arrow::Schema& schema) {
  PredicatePtr pruning = Predicate::Always();
  if (filter.expression) {
    Translator translator(schema);
    pruning = translator.Translate(*filter.expression).is_true;
    if (translator.problem().empty()) return pruning;
  }
  if (!filter.columns || !filter.test) Reject("a custom filter needs both of its functions");
  std::vector<Column> columns;
  for (const std::string& name : filter.columns(schema)) columns.push_back(FindColumn(schema, {&name, 1}));
  const auto test = [test = filter.test, schema = SchemaOf(columns)](std::span<const ArrayPtr> arrays,
                                                                     std::span<uint8_t> passes) {
    const arrow::ArrayVector given(arrays.begin(), arrays.end());
    CopyFlags(*test(arrow::RecordBatch::Make(schema, std::ssize(passes), given)), true, passes);
  };
  return Predicate::All({pruning, Predicate::Test(columns, test)});
}

}  // namespace lakedex::expr
