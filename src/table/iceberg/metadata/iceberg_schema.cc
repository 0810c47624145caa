#include "table/iceberg/metadata/iceberg_schema.h"

#include <arrow/scalar.h>
#include <arrow/type.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "expr/literal.h"
#include "source/stored_fields.h"
#include "source/type_names.h"

namespace lakedex::iceberg {
namespace {

constexpr int kMaxDepth = 100;

ScalarPtr ParseDefault(const Json& value, const Json& type, const arrow::Field& field, const FieldMapping& mapping) {
  if (field.type()->id() == arrow::Type::STRUCT && value.empty()) {
    arrow::ScalarVector children;
    for (int i = 0; i < field.type()->num_fields(); ++i) {
      children.push_back(AbsentValue(*field.type()->field(i), mapping.children[i]));
    }
    return std::make_shared<arrow::StructScalar>(std::move(children), field.type());
  }
  std::optional<std::string> text = value.is_string() ? value.get<std::string>() : value.dump();
  if (expr::DomainOf(*field.type()) == expr::Domain::kBytes && type != "string" && type != "uuid")
    text = expr::ParseHex(*text);
  if (ScalarPtr parsed = text ? expr::ParseScalar(*text, field.type()) : nullptr) return parsed;
  Fail(ErrorKind::kUnsupported, "column '{}' has the default {:.80}, which lakedex cannot make a {} of", field.name(),
       value.dump(), field.type()->ToString());
}

class SchemaParser {
 public:
  explicit SchemaParser(const Json& name_mapping) { AddNames(name_mapping, 0); }

  arrow::FieldVector ParseFields(const Json& fields, std::vector<FieldMapping>& mappings, int depth) const {
    arrow::FieldVector parsed;
    for (const Json& field : fields) {
      const std::string name = field.at("name");
      FieldMapping& mapping = mappings.emplace_back(FieldMapping{.id = field.at("id").get<int32_t>()});
      if (names_.contains(*mapping.id)) mapping.names = names_.at(*mapping.id);
      parsed.push_back(arrow::field(name, ParseType(field.at("type"), mapping, depth),
                                    depth > 0 || !field.value("required", false)));
      if (const Json value = field.value("initial-default", Json()); !value.is_null()) {
        mapping.absent_value = ParseDefault(value, field.at("type"), *parsed.back(), mapping);
      }
    }
    return parsed;
  }

 private:
  static void CheckDepth(int depth) {
    if (depth > kMaxDepth) Fail(ErrorKind::kUnsupported, "its schema nests more than {} deep", kMaxDepth);
  }

  void AddNames(const Json& entries, int depth) {
    CheckDepth(depth);
    for (const Json& entry : entries) {
      if (entry.value("field-id", Json()).is_number()) names_[entry.at("field-id")] = entry.at("names");
      if (entry.contains("fields")) AddNames(entry.at("fields"), depth + 1);
    }
  }

  /// Fills in the children of `mapping`.
  TypePtr ParseType(const Json& type, FieldMapping& mapping, int depth) const {
    if (type.is_string()) return PrimitiveType(type);
    CheckDepth(depth);
    const auto child = [&](const char* key) {
      return ParseType(type.at(key), mapping.children.emplace_back(), depth + 1);
    };
    if (type.at("type") == "struct") return arrow::struct_(ParseFields(type.at("fields"), mapping.children, depth + 1));
    if (type.at("type") == "list") return arrow::list(arrow::field("element", child("element")));
    if (type.at("type") != "map") return PrimitiveType(type.at("type"));
    const TypePtr key = child("key");
    const TypePtr value = child("value");
    mapping.children = {FieldMapping{.children = std::move(mapping.children)}};
    return arrow::map(key, value);
  }

  std::map<int32_t, std::vector<std::string>> names_;
};

void AddPaths(const std::vector<FieldMapping>& mappings, ColumnPath path, std::map<int32_t, ColumnPath>& paths) {
  path.push_back(0);
  for (const FieldMapping& mapping : mappings) {
    if (!mapping.id) return;
    paths[*mapping.id] = path;
    AddPaths(mapping.children, path, paths);
    ++path.back();
  }
}

}  // namespace

TypePtr PrimitiveType(const std::string& name) {
  using arrow::TimeUnit;
  static const std::map<std::string, TypePtr> kTypes = {{"unknown", arrow::null()},
                                                        {"boolean", arrow::boolean()},
                                                        {"int", arrow::int32()},
                                                        {"long", arrow::int64()},
                                                        {"float", arrow::float32()},
                                                        {"double", arrow::float64()},
                                                        {"date", arrow::date32()},
                                                        {"time", arrow::time64(TimeUnit::MICRO)},
                                                        {"timestamp", arrow::timestamp(TimeUnit::MICRO)},
                                                        {"timestamptz", arrow::timestamp(TimeUnit::MICRO, "UTC")},
                                                        {"timestamp_ns", arrow::timestamp(TimeUnit::NANO)},
                                                        {"timestamptz_ns", arrow::timestamp(TimeUnit::NANO, "UTC")},
                                                        {"string", arrow::utf8()},
                                                        {"uuid", arrow::fixed_size_binary(16)},
                                                        {"binary", arrow::binary()}};
  return FindNamedType(kTypes, name);
}

IcebergSchema::IcebergSchema(const Json& fields, const Json& name_mapping) {
  arrow = arrow::schema(SchemaParser(name_mapping).ParseFields(fields, mapping, 0));
  AddPaths(mapping, {}, paths);
}

int32_t IcebergSchema::IdOf(const ColumnPath& column) const {
  const FieldMapping* field = &mapping[column[0]];
  for (const int index : std::span(column).subspan(1)) field = &field->children[index];
  return *field->id;
}

const FieldPtr& IcebergSchema::FieldOf(const ColumnPath& column) const {
  const FieldPtr* field = &arrow->field(column[0]);
  for (const int index : std::span(column).subspan(1)) field = &(*field)->type()->field(index);
  return *field;
}

std::string IcebergSchema::NameOf(int32_t id) const {
  if (!paths.contains(id)) return "";
  std::vector<std::string> names;
  for (ColumnPath path; const int index : paths.at(id)) {
    path.push_back(index);
    names.push_back(FieldOf(path)->name());
  }
  return Join(names, ".");
}

std::optional<int32_t> IcebergSchema::FindId(const std::string& name) const {
  const auto found = std::ranges::find(paths, name, [&](const auto& entry) { return NameOf(entry.first); });
  return found == paths.end() ? std::nullopt : std::optional(found->first);
}

std::map<std::string, ScalarPtr> IcebergSchema::WriteDefaults(const Json& fields) const {
  std::map<std::string, ScalarPtr> defaults;
  for (int i = 0; i < arrow->num_fields(); ++i) {
    if (const Json& value = Member(fields[i], "write-default"); !value.is_null())
      defaults[arrow->field(i)->name()] = ParseDefault(value, fields[i].at("type"), *arrow->field(i), mapping[i]);
  }
  return defaults;
}

bool HoldsId(const Json& field, int32_t id) {
  const Json& type = field.at("type");
  if (field.at("id") == id) return true;
  return type.contains("fields") &&
         std::ranges::any_of(type.at("fields"), [&](const Json& child) { return HoldsId(child, id); });
}

}  // namespace lakedex::iceberg
