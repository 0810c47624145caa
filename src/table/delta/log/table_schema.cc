#include "table/delta/log/table_schema.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "expr/condition.h"
#include "source/type_names.h"

namespace lakedex::delta {
namespace {

constexpr int kMaxDepth = 100;

/// Returns whether the protocol allows column mapping.
bool CheckProtocol(const Json& protocol) {
  // A variant or geospatial column is unreadable by its type, so the features alone do no harm.
  static const std::set<std::string> kKnown = {
      "columnMapping", "deletionVectors",     "geospatial",       "timestampNtz",
      "v2Checkpoint",  "vacuumProtocolCheck", "typeWidening",     "typeWidening-preview",
      "variantType",   "variantType-preview", "variantShredding", "variantShredding-preview"};
  const int version = protocol.at("minReaderVersion");
  if (version > 3) Fail(ErrorKind::kUnsupported, "it needs Delta reader version {}, and lakedex has 3", version);
  bool allows_mapping = version == 2;
  for (const Json& feature : Member(protocol, "readerFeatures")) {
    if (!kKnown.contains(feature)) {
      Fail(ErrorKind::kUnsupported, "it uses the Delta reader feature '{}', which lakedex lacks",
           feature.get<std::string>());
    }
    allows_mapping |= feature == "columnMapping";
  }
  return allows_mapping;
}

const std::map<std::string, TypePtr>& PrimitiveTypes() {
  static const std::map<std::string, TypePtr> kTypes = {{"string", arrow::utf8()},
                                                        {"binary", arrow::binary()},
                                                        {"boolean", arrow::boolean()},
                                                        {"byte", arrow::int8()},
                                                        {"short", arrow::int16()},
                                                        {"integer", arrow::int32()},
                                                        {"long", arrow::int64()},
                                                        {"float", arrow::float32()},
                                                        {"double", arrow::float64()},
                                                        {"date", arrow::date32()},
                                                        {"timestamp", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")},
                                                        {"timestamp_ntz", arrow::timestamp(arrow::TimeUnit::MICRO)},
                                                        {"void", arrow::null()}};
  return kTypes;
}

TypePtr PrimitiveType(const std::string& name) { return FindNamedType(PrimitiveTypes(), name); }

void CheckTypeChanges(const Json& changes, const std::string& column) {
  for (const Json& change : changes) {
    const TypePtr from = PrimitiveType(change.at("fromType"));
    const TypePtr to = PrimitiveType(change.at("toType"));
    const auto is_number = [](const TypePtr& type) {
      return arrow::is_numeric(type->id()) || arrow::is_decimal(type->id());
    };
    if ((is_number(from) && is_number(to)) ||
        (from->id() == arrow::Type::DATE32 && change.at("toType") == "timestamp_ntz"))
      continue;
    Fail(ErrorKind::kUnsupported, "column '{}' changed from {} to {}, which is no widening that lakedex knows", column,
         from->ToString(), to->ToString());
  }
}

class SchemaParser {
 public:
  /// Unless it `is_strict`, whatever is inside a column may be null, as it may in files.
  SchemaParser(bool is_mapped, bool is_strict) : is_mapped_(is_mapped), is_strict_(is_strict) {}

  /// Fills in the children of `mapping`.
  TypePtr ParseType(const Json& type, FieldMapping& mapping, int depth) const {
    if (type.is_string()) return PrimitiveType(type);
    if (depth > kMaxDepth) Fail(ErrorKind::kUnsupported, "its schema nests more than {} deep", kMaxDepth);
    const auto child = [&](const char* key) {
      return ParseType(type.at(key), mapping.children.emplace_back(), depth + 1);
    };
    if (type.at("type") == "array")
      return arrow::list(
          arrow::field("element", child("elementType"), !is_strict_ || type.value("containsNull", true)));
    if (type.at("type") == "udt") return ParseType(type.at("sqlType"), mapping, depth + 1);
    if (type.at("type") == "map") {
      const TypePtr key = child("keyType");
      const TypePtr value = child("valueType");
      mapping.children = {FieldMapping{.children = std::move(mapping.children)}};
      return arrow::map(key, arrow::field("value", value, !is_strict_ || type.value("valueContainsNull", true)));
    }
    if (type.at("type") != "struct") return PrimitiveType(type.at("type"));
    arrow::FieldVector fields;
    for (const Json& field : type.at("fields"))
      fields.push_back(ParseField(field, mapping.children.emplace_back(), depth));
    return arrow::struct_(fields);
  }

 private:
  FieldPtr ParseField(const Json& field, FieldMapping& mapping, int depth) const {
    const std::string name = field.at("name");
    const Json& metadata = Member(field, "metadata");
    CheckTypeChanges(Member(metadata, "delta.typeChanges"), name);
    mapping.names.push_back(is_mapped_ ? metadata.at("delta.columnMapping.physicalName").get<std::string>() : name);
    mapping.ignore_case = true;
    if (is_mapped_ && metadata.contains("delta.columnMapping.id")) mapping.id = metadata.at("delta.columnMapping.id");
    return arrow::field(name, ParseType(field.at("type"), mapping, depth + 1),
                        (depth > 0 && !is_strict_) || field.value("nullable", true));
  }

  bool is_mapped_;
  bool is_strict_;
};

void KeepEither(bool keeps_ids, std::vector<FieldMapping>& mappings) {
  for (FieldMapping& mapping : mappings) {
    if (keeps_ids && !mapping.names.empty() && !mapping.id)
      Fail(ErrorKind::kCorrupt, "a column has no id to map it by");
    keeps_ids ? mapping.names.clear() : mapping.id.reset();
    KeepEither(keeps_ids, mapping.children);
  }
}

FieldPtr StoredAs(const FieldPtr& field, const FieldMapping& mapping) {
  arrow::FieldVector children = field->type()->fields();
  for (size_t i = 0; i < children.size(); ++i) children[i] = StoredAs(children[i], mapping.children[i]);
  const arrow::Type::type id = field->type()->id();
  FieldPtr stored = field->WithType(id == arrow::Type::STRUCT ? arrow::struct_(children)
                                    : id == arrow::Type::LIST ? arrow::list(children[0])
                                    : id == arrow::Type::MAP  ? std::make_shared<arrow::MapType>(children[0])
                                                              : field->type());
  if (!mapping.names.empty()) stored = stored->WithName(mapping.names[0])->WithNullable(true);
  return mapping.id
             ? stored->WithMetadata(arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(*mapping.id)}))
             : stored;
}

}  // namespace

DeltaSchema::DeltaSchema(const Json& protocol, const Json& metadata) {
  const bool allows_mapping = CheckProtocol(protocol);
  if (const Json& provider = Member(Member(metadata, "format"), "provider");
      !provider.is_null() && provider != "parquet") {
    Fail(ErrorKind::kUnsupported, "its data files are in the format {}, not Parquet", provider.dump());
  }
  const Json& stated = Member(Member(metadata, "configuration"), "delta.columnMapping.mode");
  const std::string mode = allows_mapping && !stated.is_null() ? Lower(stated.get<std::string>()) : "none";
  if (mode != "none" && mode != "name" && mode != "id")
    Fail(ErrorKind::kUnsupported, "it has the column mapping mode '{}'", mode);

  FieldMapping root;
  const Json schema = ParseJson(metadata.at("schemaString").get<std::string>());
  arrow = arrow::schema(SchemaParser(mode != "none", /*is_strict=*/false).ParseType(schema, root, 0)->fields());
  mapping = physical = std::move(root.children);
  KeepEither(mode == "id", mapping);
  for (const Json& name : Member(metadata, "partitionColumns")) {
    partition_columns.insert(expr::FindColumn(*arrow, {{name.get<std::string>()}}).path[0]);
  }
}

FieldPtr DeltaSchema::StoredField(int column) const { return StoredAs(arrow->field(column), physical[column]); }

std::string DeltaSchema::Translate(const std::string& name, bool is_physical) const {
  const arrow::FieldVector* fields = &arrow->fields();
  const std::vector<FieldMapping>* mappings = &physical;
  std::vector<std::string> names;
  for (const std::string_view part :
       arrow->GetFieldByName(name) ? std::vector<std::string_view>{name} : Split(name, '.')) {
    const auto name_at = [&](size_t i, bool physically) {
      return physically && !(*mappings)[i].names.empty() ? (*mappings)[i].names[0] : (*fields)[i]->name();
    };
    size_t i = 0;
    while (i < fields->size() && Lower(name_at(i, is_physical)) != Lower(part)) ++i;
    if (i == fields->size()) return "";
    names.push_back(name_at(i, !is_physical));
    fields = &(*fields)[i]->type()->fields();
    mappings = &(*mappings)[i].children;
  }
  return Join(names, ".");
}

arrow::FieldVector StrictFields(const Json& schema) {
  FieldMapping root;
  return SchemaParser(/*is_mapped=*/false, /*is_strict=*/true).ParseType(schema, root, 0)->fields();
}

std::string NameOfType(const arrow::DataType& type) {
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type))
    return fmt::format("decimal({},{})", decimal->precision(), decimal->scale());
  for (const auto& [name, known] : PrimitiveTypes()) {
    if (known->Equals(type)) return name;
  }
  Fail(ErrorKind::kUnsupported, "a Delta table has no type {}", type.ToString());
}

}  // namespace lakedex::delta
