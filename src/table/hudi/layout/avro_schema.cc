#include "table/hudi/layout/avro_schema.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "format/avro/arrow_types.h"
#include "format/avro/schema.h"
#include "table/hudi/layout/meta_columns.h"

namespace lakedex::hudi {
namespace {

using Json = nlohmann::json;

Json StringField(const std::string& name) {
  return {{"name", name}, {"type", avro::Nullable("string")}, {"doc", ""}, {"default", nullptr}};
}

const Json* FieldNamed(const Json& record, const std::string& name) {
  const Json& fields = record.at("fields");
  const auto found =
      std::find_if(fields.begin(), fields.end(), [&](const Json& field) { return field.at("name") == name; });
  return found == fields.end() ? nullptr : &*found;
}

/// The type of the items of each vector column, by name. Columns of one vector type may share its definition.
std::map<std::string, TypePtr> VectorItems(std::string_view avro) {
  std::map<std::string, TypePtr> by_column;
  if (avro.find("\"vector\"") == std::string_view::npos) return by_column;
  std::map<std::string, TypePtr> by_type_name;
  const Json record = ParseJson(avro);
  for (const Json& field : record.at("fields")) {
    for (const Json& type : field.at("type").is_array() ? field.at("type") : Json::array({field.at("type")})) {
      if (Member(type, "logicalType") == "vector") {
        const Json& item = Member(type, "elementType");
        by_type_name[type.at("name")] = item == "DOUBLE" ? arrow::float64()
                                        : item == "INT8" ? arrow::int8()
                                                         : arrow::float32();
      }
      const Json& name = type.is_object() ? Member(type, "name") : type;
      const std::string text = name.is_string() ? name.get<std::string>() : "";
      if (const auto found = by_type_name.find(text.substr(text.rfind('.') + 1)); found != by_type_name.end())
        by_column[field.at("name")] = found->second;
    }
  }
  return by_column;
}

}  // namespace

SchemaPtr ArrowSchemaOf(std::string_view avro) {
  arrow::FieldVector fields = WithoutMetaColumns(*avro::ToArrowSchema(*avro::Schema::Parse(avro)))->fields();
  const std::map<std::string, TypePtr> vectors = VectorItems(avro);
  for (FieldPtr& field : fields) {
    if (const auto found = vectors.find(field->name()); found != vectors.end())
      field = field->WithType(arrow::list(arrow::field("element", found->second, /*nullable=*/false)));
  }
  return arrow::schema(std::move(fields));
}

std::vector<std::string> VectorColumnsOf(std::string_view avro) {
  std::vector<std::string> names;
  for (const auto& [name, item] : VectorItems(avro)) names.push_back(name);
  return names;
}

std::string WithStringColumns(const std::string& avro, const std::vector<std::string>& names) {
  if (avro.empty() || names.empty()) return avro;
  Json record = ParseJson(avro);
  for (const std::string& name : names) {
    if (FieldNamed(record, name) == nullptr) record["fields"].push_back(StringField(name));
  }
  return record.dump();
}

std::string AvroSchemaOfRows(std::string_view avro, const arrow::Schema& stored) {
  Json record = ParseJson(avro);
  Json fields = Json::array();
  for (const std::string& name : stored.field_names()) {
    const Json* field = IsMetaColumn(name) ? nullptr : FieldNamed(record, name);
    fields.push_back(field != nullptr ? *field : StringField(name));
  }
  record["fields"] = std::move(fields);
  // Hudi decodes the headers of log blocks in the JVM's default charset, so only ASCII is safe.
  return record.dump(-1, ' ', /*ensure_ascii=*/true);
}

}  // namespace lakedex::hudi
