#include "catalog/spark_schema.h"

#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "base/json.h"
#include "base/option_values.h"
#include "format/hadoop/hive_type.h"

namespace lakedex::catalog {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr std::string_view kPrefix = "spark.sql.sources.schema";

OrderedJson ToJson(const arrow::DataType& type) {
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type)) {
    return {{"type", "map"},
            {"keyType", ToJson(*map->key_type())},
            {"valueType", ToJson(*map->item_type())},
            {"valueContainsNull", map->item_field()->nullable()}};
  }
  if (type.id() == arrow::Type::LIST)
    return {{"type", "array"},
            {"elementType", ToJson(*type.field(0)->type())},
            {"containsNull", type.field(0)->nullable()}};
  if (type.id() == arrow::Type::STRUCT) {
    OrderedJson fields = OrderedJson::array();
    for (const FieldPtr& field : type.fields()) {
      fields.push_back({{"name", field->name()},
                        {"type", ToJson(*field->type())},
                        {"nullable", field->nullable()},
                        {"metadata", OrderedJson::object()}});
    }
    return {{"type", "struct"}, {"fields", fields}};
  }
  const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(&type);
  if (timestamp != nullptr && timestamp->timezone().empty()) return "timestamp_ntz";
  static const std::map<std::string, std::string> kOtherNames = {
      {"tinyint", "byte"}, {"smallint", "short"}, {"int", "integer"}, {"bigint", "long"}};
  const std::string name = hadoop::HiveTypeName(type);
  return kOtherNames.contains(name) ? kOtherNames.at(name) : name;
}

}  // namespace

nlohmann::json SparkSchemaIn(const Options& properties) {
  std::string text = TextOption(properties, kPrefix).value_or("");
  for (int part = 0; properties.contains(fmt::format("{}.part.{}", kPrefix, part)); ++part)
    text += properties.at(fmt::format("{}.part.{}", kPrefix, part));
  nlohmann::json schema = TryParseJson(text);
  return schema.is_object() ? schema : nlohmann::json();
}

void SetSparkSchema(const arrow::Schema& schema, std::span<const std::string> partition_by, Options& properties) {
  const nlohmann::json old = SparkSchemaIn(properties);
  constexpr size_t kPartBytes = 4000;
  std::erase_if(properties, [&](const auto& property) { return property.first.starts_with(kPrefix); });
  arrow::FieldVector fields = schema.fields();
  std::erase_if(fields, [&](const FieldPtr& field) { return std::ranges::count(partition_by, field->name()) > 0; });
  for (size_t i = 0; i < partition_by.size(); ++i) {
    const FieldPtr field = schema.GetFieldByName(partition_by[i]);
    fields.push_back(field ? field : arrow::field(partition_by[i], arrow::utf8()));
    properties[fmt::format("{}.partCol.{}", kPrefix, i)] = partition_by[i];
    properties[fmt::format("{}.numPartCols", kPrefix)] = std::to_string(i + 1);
  }
  OrderedJson described = ToJson(arrow::StructType(fields));
  for (OrderedJson& field : described.at("fields")) {
    for (const nlohmann::json& known : Member(old, "fields")) {
      if (Member(known, "name") == field.at("name").get<std::string>() && Member(known, "metadata").contains("comment"))
        field["metadata"]["comment"] = known.at("metadata").at("comment");
    }
  }
  const std::string json = described.dump(-1, ' ', /*ensure_ascii=*/true);
  for (size_t part = 0; part * kPartBytes < json.size(); ++part) {
    properties[fmt::format("{}.part.{}", kPrefix, part)] = json.substr(part * kPartBytes, kPartBytes);
    properties[fmt::format("{}.numParts", kPrefix)] = std::to_string(part + 1);
  }
}

}  // namespace lakedex::catalog
