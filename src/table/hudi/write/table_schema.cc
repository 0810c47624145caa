#include "table/hudi/write/table_schema.h"

#include <arrow/array.h>
#include <arrow/table.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "format/avro/arrow_types.h"
#include "format/parquet/layout.h"
#include "format/text/parquet_input.h"
#include "query/row_stream.h"
#include "source/source_position.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/write/storable_types.h"

namespace lakedex::hudi {
namespace {

using arrow::Type;

constexpr const char* kEvolution = "lakedex.schema.evolution";
constexpr const char* kFormerNames = "lakedex.former.names.1";
constexpr const char* kGuessed = "lakedex.guessed.1";

/// Hudi's promotions. Those that can round a stored number, or turn it into text, are not lossless.
bool Promotes(Type::type from, Type::type to, bool only_lossless) {
  if ((from == Type::INT32 && to == Type::INT64) ||
      ((from == Type::INT32 || from == Type::FLOAT) && to == Type::DOUBLE))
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

/// The table's Avro schema lists them.
std::vector<std::string> GuessedColumns(const Snapshot& table) {
  if (!table.schema() || table.avro_schema().find(kGuessed) == std::string::npos) return {};
  return ParseJson(table.avro_schema()).value(kGuessed, std::vector<std::string>());
}

/// Makes a table's fields take in those of some rows. What it cannot take in, it leaves for the rows' conversion to
/// refuse.
class Evolution {
 public:
  Evolution(const Snapshot& table, const InputRows& input, const Options& options)
      : table_(table),
        input_(input),
        options_(options),
        mode_(Lower(TextOption(options, kEvolution).value_or("lossless"))) {
    const TableConfig& config = table.config();
    if (mode_ != "none" && mode_ != "lossless" && mode_ != "all")
      Reject("{} must be none, lossless or all, not '{}'", kEvolution, mode_);
    for (const auto& fields : {config.key_fields(), config.partition_fields(), config.precombine_fields()})
      identifiers_.insert(fields.begin(), fields.end());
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
        fields.push_back(StorableFields({field}, prefix)[0]);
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
      return field->WithType(arrow::map(arrow::utf8(), Field(value_of(type), value_of(given)->type(), column)));
    }
    if (type->id() == Type::LIST && (arrow::is_list(given->id()) || arrow::is_list_view(given->id())))
      return field->WithType(arrow::list(Field(type->field(0), given->field(0)->type(), column)));
    if (given->id() == Type::DICTIONARY)
      return Field(field, static_cast<const arrow::DictionaryType&>(*given).value_type(), column);
    if (mode_ == "none" || arrow::is_nested(type->id()) || arrow::is_nested(given->id())) return field;
    const TypePtr wider = StorableType(given, column);
    return wider->Equals(type) || given->id() == Type::NA ? field : field->WithType(Widened(type, wider, column));
  }

  TypePtr Widened(const TypePtr& type, const TypePtr& given, const std::string& column) const {
    const Type::type from = type->id();
    const Type::type to = given->id();
    const bool is_guessed = std::ranges::count(guessed_, TopLevelName(column)) > 0;
    if (input_.origin == Origin::kText) {  // The reader asks for another type only where the values need it.
      const bool is_lossless = is_guessed && from == Type::INT64 && (to == Type::STRING || StoredFit(column, given));
      return is_lossless && std::ranges::count(table_.config().precombine_fields(), column) == 0 ? given : type;
    }
    if (from == Type::DECIMAL128 && (to == from || arrow::is_integer(to))) return GrownDecimal(type, *given, column);
    // Only a wider integer leaves the keys, partitions and ordering values of the stored rows as they are.
    const bool is_identifier = identifiers_.contains(column);
    const bool promotes = Promotes(from, to, mode_ == "lossless") && (to == Type::INT64 || !is_identifier);
    if (!promotes && (!is_guessed || is_identifier)) return type;
    // Data frames make floats of integers that have gaps, and of columns that have no values.
    const bool may_be_integers = arrow::is_integer(from) && arrow::is_floating(to);
    if (GivenFit(column, promotes && !may_be_integers ? arrow::null() : type)) return type;
    if (may_be_integers && from == Type::INT32 && GivenFit(column, arrow::int64())) return arrow::int64();
    return promotes || StoredFit(column, from == Type::INT64 && to == Type::DOUBLE ? given : arrow::null()) ? given
                                                                                                            : type;
  }

  /// A decimal gains the digits of `given`, before or after its point, where the values need more than it has.
  TypePtr GrownDecimal(const TypePtr& type, const arrow::DataType& given, const std::string& column) const {
    constexpr int kMaxDigits = arrow::Decimal128Type::kMaxPrecision;
    const auto& old = static_cast<const arrow::DecimalType&>(*type);
    const arrow::Decimal128Type of_integers(given.id() == Type::INT32 ? 10 : 19, 0);
    const auto& more = given.id() == Type::DECIMAL128 ? static_cast<const arrow::Decimal128Type&>(given) : of_integers;
    const int old_whole = old.precision() - old.scale();
    const int whole = std::max(old_whole, more.precision() - more.scale());
    if ((whole == old_whole && more.scale() <= old.scale()) || GivenFit(column, type)) return type;
    const bool keeps_scale = more.scale() <= old.scale() || identifiers_.contains(column) ||
                             GivenFit(column, arrow::decimal128(kMaxDigits, old.scale()));
    const int scale = keeps_scale ? old.scale() : std::min(more.scale(), kMaxDigits - old_whole);
    return arrow::decimal128(std::min(whole + scale, kMaxDigits), scale);
  }

  /// Rows that are on workers cannot be looked at, so their types decide.
  bool GivenFit(const std::string& column, const TypePtr& type) const {
    return !input_.parts && RowsFit(input_.Read(), column, type);
  }

  bool StoredFit(const std::string& column, const TypePtr& type) const {
    Options options = options_;
    for (const char* name : {kQueryType, kAsOf}) options.erase(name);
    const IndexedTable stored = {table_.location(), kFormat, options, nullptr, table_.resources()};
    RowStream rows(
        std::make_shared<const Scan::Plan>(stored.Opened(), ScanOptions{.columns = std::vector{TopLevelName(column)}}));
    return RowsFit([&] { return rows.Next(); }, column, type);
  }

  const Snapshot& table_;
  const InputRows& input_;
  const Options& options_;
  std::string mode_;
  std::set<std::string> identifiers_;
  std::vector<std::string> guessed_ = GuessedColumns(table_);
};

/// Lists in `avro` those of the columns from `first_new` on whose types are only a guess.
void MarkGuesses(Json& avro, const arrow::FieldVector& fields, size_t first_new, const InputRows& input) {
  for (const FieldPtr& field : std::span(fields).subspan(first_new)) {
    const ColumnPtr values = input.rows->GetColumnByName(field->name());
    const bool is_blank = values && values->length() > 0 && values->null_count() == values->length() &&
                          (values->type()->id() == Type::NA || values->type()->id() == Type::DOUBLE);
    if (input.origin == Origin::kText || is_blank) avro[kGuessed].push_back(field->name());
  }
}

std::string RecordName(const Snapshot& table) {
  return fmt::format("hoodie.{0}.{0}_record", AsAvroName(table.config().Get(property::kName)));
}

Json AvroField(const FieldPtr& field, const std::string& record_name) {
  return avro::FromArrowSchema(arrow::Schema({field}), record_name).at("fields").at(0);
}

/// Changes only what differs, so that the names, docs and defaults of another writer stay.
void UpdateAvro(Json& avro, const arrow::DataType& before, const TypePtr& after, const std::string& name) {
  if (before.Equals(after)) return;
  Json& type = avro.is_array() ? avro.at(avro.at(0) == "null" ? 1 : 0) : avro;
  if (!type.is_object() || !arrow::is_nested(after->id())) {
    const size_t dot = name.rfind('.');
    type = AvroField(arrow::field(name.substr(dot + 1), after, /*nullable=*/false), name.substr(0, dot)).at("type");
  } else if (after->id() == Type::LIST) {
    UpdateAvro(type.at("items"), *before.field(0)->type(), after->field(0)->type(), name);
  } else if (after->id() == Type::MAP) {
    UpdateAvro(type.at("values"), *before.field(0)->type()->field(1)->type(), after->field(0)->type()->field(1)->type(),
               name);
  } else {
    Json& fields = type.at("fields");
    for (int i = 0; const FieldPtr& field : after->fields()) {
      const auto known =
          std::find_if(fields.begin(), fields.end(), [&](const Json& old) { return old.at("name") == field->name(); });
      if (known == fields.end()) {
        fields.push_back(AvroField(field, name));
      } else {
        UpdateAvro(known->at("type"), *before.field(i)->type(), field->type(), name + "." + field->name());
      }
      ++i;
    }
  }
}

}  // namespace

std::vector<std::string> FormerNamesOf(const Snapshot& table, const std::string& column) {
  const Json avro = ParseJson(table.avro_schema());
  for (const Json& field : avro.at("fields")) {
    if (field.at("name") == column) return field.value(kFormerNames, std::vector<std::string>());
  }
  return {};
}

std::vector<std::string> ColumnsThatMayWiden(const Snapshot& table, const WriteSettings& settings) {
  const bool widens = !settings.is_partial && settings.operation != Operation::kDelete &&
                      Lower(TextOption(settings.options, kEvolution).value_or("")) != "none";
  return widens ? GuessedColumns(table) : std::vector<std::string>();
}

TableSchema SchemaAfter(const Snapshot& table, const InputRows& input, const WriteSettings& settings) {
  const Evolution evolution(table, input, settings.options);
  const std::string name = RecordName(table);
  const SchemaPtr stored = table.schema();
  if (settings.operation == Operation::kDeletePartition) return {stored, table.avro_schema()};
  arrow::FieldVector given = WithoutRowNumbers(*WithoutMetaColumns(*input.rows->schema()), stored)->fields();
  if (!stored) {
    const SchemaPtr schema = arrow::schema(StorableFields(given, ""));
    pq::Layout::For(*schema);
    Json avro = avro::FromArrowSchema(*schema, name);
    MarkGuesses(avro, schema->fields(), 0, input);
    return {schema, avro.dump()};
  }
  if (settings.operation == Operation::kDelete) given.clear();
  std::erase_if(given, [](const FieldPtr& field) { return field->name() == kDeleteMark; });
  const arrow::StructType before(stored->fields());
  const TypePtr after = arrow::struct_(evolution.Fields(stored->fields(), given, ""));
  if (before.Equals(after)) return {stored, table.avro_schema()};

  pq::Layout::For(arrow::Schema(after->fields()));  // Throws if a log would hold rows that no base file can.
  Json avro = ParseJson(table.avro_schema());
  UpdateAvro(avro, before, after, name);
  MarkGuesses(avro, after->fields(), before.num_fields(), input);
  return {WithoutMetaColumns(*avro::ToArrowSchema(*avro::Schema::FromJson(avro))), avro.dump()};
}

TableSchema SchemaAfter(const Snapshot& table, const SchemaChange& change) {
  const SchemaPtr after = change.Apply(*table.schema());
  std::vector<std::string> names = WithMetaColumns(*after)->field_names();
  arrow::FieldVector untyped;
  for (const std::string& name : names) untyped.push_back(arrow::field(name, arrow::utf8()));
  StorableFields(untyped, "");
  pq::Layout::For(*after);

  Json avro = ParseJson(table.avro_schema());
  Json fields = Json::array();
  for (Json& field : avro.at("fields")) {
    const std::string name = field.at("name");
    if (change.dropped.contains(name)) continue;
    std::vector<std::string> former = field.value(kFormerNames, std::vector<std::string>());
    if (change.renamed.contains(name)) {
      field["name"] = change.renamed.at(name);
      former.insert(former.begin(), name);
    }
    if (change.retyped.contains(name))
      field = AvroField(after->GetFieldByName(field.at("name").get<std::string>()), RecordName(table));
    if (!former.empty()) field[kFormerNames] = former;
    fields.push_back(std::move(field));
  }
  for (const SchemaChange::Added& added : change.added) fields.push_back(AvroField(added.field, RecordName(table)));
  avro["fields"] = std::move(fields);
  std::vector<std::string> guessed;
  for (const std::string& name : GuessedColumns(table)) {
    if (!change.dropped.contains(name) && !change.retyped.contains(name))
      guessed.push_back(change.renamed.contains(name) ? change.renamed.at(name) : name);
  }
  if (avro.contains(kGuessed)) avro[kGuessed] = guessed;
  return {WithoutMetaColumns(*avro::ToArrowSchema(*avro::Schema::FromJson(avro))), avro.dump()};
}

}  // namespace lakedex::hudi
