#include "table/hudi/write/table_schema.h"

#include <arrow/table.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "format/avro/arrow_types.h"
#include "format/parquet/layout.h"
#include "table/hudi/layout/avro_schema.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/write/storable_types.h"
#include "write/prepare/evolution.h"

namespace lakedex::hudi {
namespace {

using arrow::Type;

constexpr const char* kFormerNames = "lakedex.former.names.1";
constexpr const char* kGuessed = "lakedex.guessed.1";

/// The table's Avro schema lists them.
std::vector<std::string> GuessedColumns(const Snapshot& table) {
  if (!table.schema() || table.avro_schema().find(kGuessed) == std::string::npos) return {};
  return ParseJson(table.avro_schema()).value(kGuessed, std::vector<std::string>());
}

/// Lists in `avro` those of the columns from `first_new` on whose types are only a guess.
void MarkGuesses(Json& avro, const arrow::FieldVector& fields, size_t first_new, const InputRows& input) {
  for (const FieldPtr& field : std::span(fields).subspan(first_new)) {
    if (IsGuess(input, field->name())) avro[kGuessed].push_back(field->name());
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
  return MayWidenGuesses(settings) ? GuessedColumns(table) : std::vector<std::string>();
}

TableSchema SchemaAfter(const Snapshot& table, const InputRows& input, const WriteSettings& settings) {
  const std::string name = RecordName(table);
  const SchemaPtr stored = table.schema();
  const TableConfig& config = table.config();
  const auto read_stored = [&](const std::string& column) {
    Options options = settings.options;
    for (const char* name : {kQueryType, kAsOf}) options.erase(name);
    return ScanColumn({table.location(), kFormat, options, nullptr, table.resources()}, column);
  };
  const EvolutionRules rules = {
      .types = Storable(),
      .shape = {stored, config.key_fields(), config.partition_fields(), config.precombine_fields()},
      .guessed = GuessedColumns(table),
      // Spark SQL goes on writing the types that it declared, and then cannot read wider ones.
      .widens_freely = config.Get(property::kCreateSchema).empty(),
      .read_stored = read_stored};
  if (settings.operation == Operation::kDeletePartition) return {stored, table.avro_schema()};
  const arrow::FieldVector fields = FieldsAfter(rules, *WithoutMetaColumns(*input.rows->schema()), input, settings);
  if (!stored) {
    const SchemaPtr schema = arrow::schema(fields);
    pq::Layout::For(*schema);
    Json avro = avro::FromArrowSchema(*schema, name);
    MarkGuesses(avro, schema->fields(), 0, input);
    return {schema, avro.dump()};
  }
  const arrow::StructType before(stored->fields());
  const TypePtr after = arrow::struct_(fields);
  if (before.Equals(after)) return {stored, table.avro_schema()};

  pq::Layout::For(arrow::Schema(after->fields()));  // Throws if a log would hold rows that no base file can.
  Json avro = ParseJson(table.avro_schema());
  UpdateAvro(avro, before, after, name);
  MarkGuesses(avro, after->fields(), before.num_fields(), input);
  return {ArrowSchemaOf(avro.dump()), avro.dump()};
}

TableSchema SchemaAfter(const Snapshot& table, const SchemaChange& change) {
  const SchemaPtr after = change.Apply(*table.schema());
  std::vector<std::string> names = WithMetaColumns(*after)->field_names();
  arrow::FieldVector untyped;
  for (const std::string& name : names) untyped.push_back(arrow::field(name, arrow::utf8()));
  Storable().Fields(untyped);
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
  return {ArrowSchemaOf(avro.dump()), avro.dump()};
}

}  // namespace lakedex::hudi
