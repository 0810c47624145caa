#include "write/prepare/evolution.h"

#include <arrow/array.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "format/text/parquet_input.h"
#include "query/row_stream.h"
#include "source/merge_rules.h"
#include "source/source_position.h"

namespace lakedex {
namespace {

using arrow::Type;

constexpr const char* kEvolution = "lakedex.schema.evolution";

/// The promotions that can round a stored number, or turn it into text, are not lossless.
bool Promotes(Type::type from, Type::type to, bool only_lossless) {
  if (arrow::is_numeric(from) && arrow::bit_width(from) < arrow::bit_width(to) &&
      (to == Type::DOUBLE || (arrow::is_integer(from) && arrow::is_integer(to))))
    return true;
  if (only_lossless) return false;
  return (arrow::is_integer(from) && arrow::is_floating(to)) || (arrow::is_numeric(from) && to == Type::STRING);
}

/// Whether the values at the rest of a dotted path, through any lists and maps, convert to `type` unchanged.
bool ValuesFit(const ArrayPtr& values, std::span<const std::string_view> path, const TypePtr& type) {
  if (values->type_id() == Type::STRUCT && !path.empty()) {
    const auto& members = static_cast<const arrow::StructArray&>(*values);
    const int index = members.struct_type()->GetFieldIndex(std::string(path[0]));
    return index < 0 || ValuesFit(Unwrap(members.GetFlattenedField(index)), path.subspan(1), type);
  }
  if (values->type_id() == Type::MAP)
    return ValuesFit(static_cast<const arrow::MapArray&>(*values).items(), path, type);
  if (arrow::is_list(values->type_id()) || arrow::is_list_view(values->type_id()))
    return ValuesFit(arrow::MakeArray(values->data()->child_data[0]), path, type);
  try {
    return Conform(AsColumn(values), arrow::Field("", type), Origin::kTyped) != nullptr;
  } catch (const Error&) {
    return false;
  }
}

bool RowsFit(const RowSource& source, const std::string& column, const TypePtr& type) {
  const std::vector<std::string_view> path = Split(column, '.');
  while (const TablePtr rows = source()) {
    const ColumnPtr values = rows->GetColumnByName(TopLevelName(column));
    const auto fits = [&](const ArrayPtr& chunk) { return ValuesFit(chunk, std::span(path).subspan(1), type); };
    if (values && !std::ranges::all_of(values->chunks(), fits)) return false;
  }
  return true;
}

class Evolution {
 public:
  Evolution(const EvolutionRules& rules, const InputRows& input, const Options& options)
      : rules_(rules), input_(input), mode_(Lower(TextOption(options, kEvolution).value_or("lossless"))) {
    if (mode_ != "none" && mode_ != "lossless" && mode_ != "all")
      Reject("{} must be none, lossless or all, not '{}'", kEvolution, mode_);
  }

  arrow::FieldVector Fields(arrow::FieldVector fields, const arrow::FieldVector& given,
                            const std::string& prefix) const {
    for (const FieldPtr& field : given) {
      const std::string column = prefix + field->name();
      const auto known =
          std::ranges::find(fields, Lower(field->name()), [](const FieldPtr& old) { return Lower(old->name()); });
      if (known != fields.end() && (*known)->name() == field->name()) {
        *known = Field(*known, field->type(), column);
      } else if (known != fields.end() || (mode_ == "none" && column != kSourcePosition)) {
        std::vector<std::string> names;
        for (const FieldPtr& old : fields) names.push_back(old->name());
        Reject("the table has no column '{}'.{} {}", column, DidYouMean(field->name(), names),
               known != fields.end() ? "Spell it as the table does."
                                     : fmt::format("Drop it from the rows, or leave out {}=none.", kEvolution));
      } else if (field->type()->id() != Type::NA || !prefix.empty()) {  // A column of no type has no value to lose.
        fields.push_back(rules_.types.Fields({field}, prefix)[0]);
      }
    }
    return fields;
  }

 private:
  FieldPtr Field(const FieldPtr& field, const TypePtr& given, const std::string& column) const {
    const TypePtr& type = field->type();
    if (type->Equals(given)) return field;
    if (type->id() == Type::STRUCT && given->id() == Type::STRUCT)
      return field->WithType(arrow::struct_(Fields(type->fields(), given->fields(), column + ".")));
    if (type->id() == Type::MAP && given->id() == Type::MAP) {
      const auto value_of = [](const TypePtr& map) { return map->field(0)->type()->field(1); };
      return field->WithType(
          arrow::map(type->field(0)->type()->field(0)->type(), Field(value_of(type), value_of(given)->type(), column)));
    }
    if (type->id() == Type::LIST && (arrow::is_list(given->id()) || arrow::is_list_view(given->id())))
      return field->WithType(arrow::list(Field(type->field(0), given->field(0)->type(), column)));
    if (given->id() == Type::DICTIONARY)
      return Field(field, static_cast<const arrow::DictionaryType&>(*given).value_type(), column);
    if (mode_ == "none" || arrow::is_nested(type->id()) || arrow::is_nested(given->id())) return field;
    const TypePtr wider = rules_.types.Of(given, column);
    return wider->Equals(type) || given->id() == Type::NA ? field : field->WithType(Widened(type, wider, column));
  }

  TypePtr Widened(const TypePtr& type, const TypePtr& given, const std::string& column) const {
    const Type::type from = type->id();
    const Type::type to = given->id();
    const bool is_guessed = std::ranges::count(rules_.guessed, TopLevelName(column)) > 0;
    if (input_.origin == Origin::kText) {  // The reader asks for another type only where the values need it.
      const bool is_lossless = is_guessed && from == Type::INT64 && (to == Type::STRING || StoredFit(column, given));
      return is_lossless && std::ranges::count(rules_.shape.precombine, column) == 0 ? given : type;
    }
    if (from == Type::DECIMAL128 && (to == from || arrow::is_integer(to))) return GrownDecimal(type, *given, column);
    // Only a wider integer leaves the keys, partitions and ordering values of the stored rows as they are.
    const bool is_identifier = std::ranges::count(identifiers_, column) > 0;
    const bool promotes = Promotes(from, to, mode_ == "lossless") && (arrow::is_integer(to) || !is_identifier);
    if (!promotes && (!is_guessed || is_identifier)) return type;
    // Data frames make floats of integers that have gaps, and of columns that have no values.
    const bool may_be_integers = arrow::is_integer(from) && arrow::is_floating(to);
    if (GivenFit(column, promotes && !may_be_integers && rules_.widens_freely ? arrow::null() : type)) return type;
    if (may_be_integers && from != Type::INT64 && GivenFit(column, arrow::int64())) return arrow::int64();
    return promotes || StoredFit(column, from == Type::INT64 && to == Type::DOUBLE ? given : arrow::null()) ? given
                                                                                                            : type;
  }

  /// A decimal gains the digits of `given`, before or after its point, where the values need more than it has.
  TypePtr GrownDecimal(const TypePtr& type, const arrow::DataType& given, const std::string& column) const {
    constexpr int kMaxDigits = arrow::Decimal128Type::kMaxPrecision;
    const auto& old = static_cast<const arrow::DecimalType&>(*type);
    const arrow::Decimal128Type of_integers(given.id() == Type::INT64 ? 19 : 10, 0);
    const auto& more = given.id() == Type::DECIMAL128 ? static_cast<const arrow::Decimal128Type&>(given) : of_integers;
    const int old_whole = old.precision() - old.scale();
    const int whole = std::max(old_whole, more.precision() - more.scale());
    if ((whole == old_whole && more.scale() <= old.scale()) || GivenFit(column, type)) return type;
    const bool keeps_scale = more.scale() <= old.scale() || std::ranges::count(identifiers_, column) > 0 ||
                             GivenFit(column, arrow::decimal128(kMaxDigits, old.scale()));
    const int scale = keeps_scale ? old.scale() : std::min(more.scale(), kMaxDigits - old_whole);
    return arrow::decimal128(std::min(whole + scale, kMaxDigits), scale);
  }

  /// Rows that are on workers cannot be looked at, so their types decide.
  bool GivenFit(const std::string& column, const TypePtr& type) const {
    return !input_.parts && RowsFit(input_.Read(), column, type);
  }

  bool StoredFit(const std::string& column, const TypePtr& type) const {
    return RowsFit(rules_.read_stored(TopLevelName(column)), column, type);
  }

  const EvolutionRules& rules_;
  const InputRows& input_;
  std::string mode_;
  std::vector<std::string> identifiers_ = IdentifiersOf(rules_.shape);
};

}  // namespace

arrow::FieldVector FieldsAfter(const EvolutionRules& rules, const arrow::Schema& given, const InputRows& input,
                               const WriteSettings& settings) {
  const Evolution evolution(rules, input, settings.options);
  const SchemaPtr& stored = rules.shape.schema;
  arrow::FieldVector fields = WithoutRowNumbers(given, stored)->fields();
  if (!stored) return rules.types.Fields(fields);
  if (settings.operation == Operation::kDelete) fields.clear();
  std::erase_if(fields, [](const FieldPtr& field) { return field->name() == kDeleteMark; });
  return evolution.Fields(stored->fields(), fields, "");
}

bool IsGuess(const InputRows& input, const std::string& column) {
  const ColumnPtr values = input.rows->GetColumnByName(column);
  const bool is_blank = values && values->length() > 0 && values->null_count() == values->length() &&
                        (values->type()->id() == Type::NA || values->type()->id() == Type::DOUBLE);
  return input.origin == Origin::kText || is_blank;
}

bool MayWidenGuesses(const WriteSettings& settings) {
  return !settings.is_partial && settings.operation != Operation::kDelete &&
         Lower(TextOption(settings.options, kEvolution).value_or("")) != "none";
}

RowSource ScanColumn(const IndexedTable& table, const std::string& column) {
  const auto rows = std::make_shared<RowStream>(
      std::make_shared<const Scan::Plan>(table.Opened(), ScanOptions{.columns = std::vector{column}}));
  return [rows] { return rows->Next(); };
}

}  // namespace lakedex
