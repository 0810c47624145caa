#include "table/iceberg/write/schema_draft.h"

#include <arrow/extension/uuid.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex::iceberg {
namespace {

using arrow::Type;

std::string NameOfType(const arrow::DataType& type) {
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type))
    return fmt::format("decimal({}, {})", decimal->precision(), decimal->scale());
  for (const char* name : {"boolean", "int", "long", "float", "double", "date", "time", "timestamp", "timestamptz",
                           "timestamp_ns", "timestamptz_ns", "string", "binary", "unknown"}) {
    if (PrimitiveType(name)->Equals(type)) return name;
  }
  return fmt::format("fixed[{}]", type.byte_width());
}

/// Whether readers take the values of files that were written before the change.
bool IsPromotion(const arrow::DataType& before, const arrow::DataType& after) {
  if (before.id() != after.id()) {
    return before.id() == Type::NA || (before.id() == Type::INT32 && after.id() == Type::INT64) ||
           (before.id() == Type::FLOAT && after.id() == Type::DOUBLE);
  }
  if (const auto* old = dynamic_cast<const arrow::DecimalType*>(&before)) {
    const auto& wider = static_cast<const arrow::DecimalType&>(after);
    return old->scale() == wider.scale() && old->precision() <= wider.precision();
  }
  if (!arrow::is_nested(before.id()) || before.num_fields() > after.num_fields()) return before.Equals(after);
  for (int i = 0; i < before.num_fields(); ++i) {
    if (before.field(i)->name() != after.field(i)->name() ||
        !IsPromotion(*before.field(i)->type(), *after.field(i)->type()))
      return false;
  }
  return true;
}

FieldPtr StoredField(const std::string& name, const Json& id, const Json& type, bool is_required, StoredStyle style) {
  const auto child = [&](const std::string& role) {
    const bool is_child_required = role == "key" || (style.is_strict && type.value(role + "-required", false));
    return StoredField(role, type.at(role + "-id"), type.at(role), is_child_required, style);
  };
  TypePtr stored;
  if (type.is_string()) {
    stored = type == "uuid" && style.marks_uuids ? arrow::extension::uuid() : PrimitiveType(type);
  } else if (type.at("type") == "list") {
    stored = arrow::list(child("element"));
  } else if (type.at("type") == "map") {
    stored = std::make_shared<arrow::MapType>(child("key"), child("value"));
  } else {
    arrow::FieldVector members;
    for (const Json& member : type.at("fields")) {
      members.push_back(StoredField(member.at("name"), member.at("id"), member.at("type"),
                                    style.is_strict && member.value("required", false), style));
    }
    stored = arrow::struct_(members);
  }
  return arrow::field(name, stored, !is_required, arrow::key_value_metadata({"PARQUET:field_id"}, {id.dump()}));
}

}  // namespace

SchemaDraft::SchemaDraft(const TableMetadata& table)
    : json_(table.SchemaOf(nullptr)), last_id_(table.json().at("last-column-id")) {
  json_.erase("schema-id");
  for (const std::string& id : SplitList(TextOption(table.properties(), kGuessedProperty).value_or("")))
    guessed_.insert(static_cast<int32_t>(ParseInteger(id).value_or(0)));
}

SchemaDraft::SchemaDraft(const TableSchema& schema) {
  const Json parts = ParseJson(schema.text);
  json_ = parts.at(0);
  parts.at(1).get_to(last_id_);
  parts.at(2).get_to(guessed_);
}

TableSchema SchemaDraft::ToSchema() const { return {Parsed().arrow, Json::array({json_, last_id_, guessed_}).dump()}; }

std::vector<std::string> SchemaDraft::Guessed() const {
  std::vector<std::string> names;
  for (const Json& field : json_.at("fields")) {
    if (guessed_.contains(field.at("id"))) names.push_back(field.at("name"));
  }
  return names;
}

/// The fields of a struct get their ids before any field within them, which is how a catalog numbers a new table.
Json SchemaDraft::NewFields(const arrow::FieldVector& fields) {
  Json list = Json::array();
  for (const FieldPtr& field : fields)
    list.push_back({{"id", ++last_id_}, {"name", field->name()}, {"required", false}});
  for (size_t i = 0; i < fields.size(); ++i) list[i]["type"] = NewType(*fields[i]->type());
  return list;
}

Json SchemaDraft::NewType(const arrow::DataType& type) {
  if (type.id() == Type::STRUCT) return {{"type", "struct"}, {"fields", NewFields(type.fields())}};
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type)) {
    const int32_t key_id = std::exchange(last_id_, last_id_ + 2) + 1;
    const Json key = NewType(*map->key_type());
    return {{"type", "map"},
            {"key-id", key_id},
            {"key", key},
            {"value-id", key_id + 1},
            {"value", NewType(*map->item_type())},
            {"value-required", false}};
  }
  if (type.id() != Type::LIST) return NameOfType(type);
  const int32_t id = ++last_id_;
  return {
      {"type", "list"}, {"element-id", id}, {"element", NewType(*type.field(0)->type())}, {"element-required", false}};
}

void SchemaDraft::Promote(Json& type, const arrow::DataType& before, const arrow::DataType& after) {
  if (before.Equals(after)) return;
  if (!arrow::is_nested(before.id())) {
    type = NewType(after);
  } else if (after.id() == Type::LIST) {
    Promote(type.at("element"), *before.field(0)->type(), *after.field(0)->type());
  } else if (after.id() == Type::MAP) {
    for (int i = 0; const char* role : {"key", "value"}) {
      Promote(type.at(role), *before.field(0)->type()->field(i)->type(), *after.field(0)->type()->field(i)->type());
      ++i;
    }
  } else {
    Json& fields = type.at("fields");
    for (int i = 0; i < before.num_fields(); ++i)
      Promote(fields.at(i).at("type"), *before.field(i)->type(), *after.field(i)->type());
    for (Json& added : NewFields({after.fields().begin() + before.num_fields(), after.fields().end()}))
      fields.push_back(std::move(added));
  }
}

void SchemaDraft::Retype(Json& field, const arrow::DataType& before, const TypePtr& after) {
  if (IsPromotion(before, *after)) return Promote(field.at("type"), before, *after);
  const int32_t old_id = field.at("id");
  const Json fresh = NewFields({arrow::field("", after)})[0];
  field.update({{"id", fresh.at("id")}, {"type", fresh.at("type")}});
  for (const char* value : {"initial-default", "write-default"}) field.erase(value);
  if (guessed_.erase(old_id) > 0) guessed_.insert(fresh.at("id").get<int32_t>());
  if (std::ranges::count(Member(json_, "identifier-field-ids"), Json(old_id)) == 0) return;
  Json& identifiers = json_["identifier-field-ids"];
  std::ranges::replace(identifiers, Json(old_id), fresh.at("id"));
  if (arrow::is_floating(after->id())) identifiers = Json::array();
}

void SchemaDraft::Evolve(const arrow::FieldVector& after, const std::vector<std::string>& guessed) {
  const arrow::FieldVector before = Parsed().arrow->fields();
  Json& fields = json_.at("fields");
  for (size_t i = 0; i < before.size(); ++i) Retype(fields[i], *before[i]->type(), after[i]->type());
  for (Json& added : NewFields({after.begin() + std::ssize(before), after.end()})) {
    if (std::ranges::count(guessed, added.at("name").get<std::string>()) > 0)
      guessed_.insert(added.at("id").get<int32_t>());
    fields.push_back(std::move(added));
  }
}

void SchemaDraft::Alter(const SchemaChange& change) {
  const SchemaPtr before = Parsed().arrow;
  Json fields = Json::array();
  for (Json field : json_.at("fields")) {
    const std::string name = field.at("name");
    if (change.dropped.contains(name)) continue;
    if (change.renamed.contains(name)) field["name"] = change.renamed.at(name);
    if (change.retyped.contains(name)) {
      guessed_.erase(field.at("id").get<int32_t>());
      Retype(field, *before->GetFieldByName(name)->type(), change.retyped.at(name));
    }
    fields.push_back(std::move(field));
  }
  for (const SchemaChange::Added& added : change.added) fields.push_back(NewFields({added.field})[0]);
  json_["fields"] = std::move(fields);
}

void SchemaDraft::Identify(const std::vector<std::string>& key) {
  std::vector<Json*> fields;
  for (Json& field : json_.at("fields")) {
    const Json& type = field.at("type");
    if (std::ranges::count(key, field.at("name").get<std::string>()) > 0 && type.is_string() && type != "float" &&
        type != "double")
      fields.push_back(&field);
  }
  for (Json* field : fields.size() == key.size() ? fields : std::vector<Json*>()) {
    (*field)["required"] = true;
    json_["identifier-field-ids"].push_back(field->at("id"));
  }
}

bool SchemaDraft::Replaces(const std::string& column, const SchemaDraft& before) const {
  const Json& fields = before.json_.at("fields");
  const auto old =
      std::find_if(fields.begin(), fields.end(), [&](const Json& field) { return field.at("name") == column; });
  return old != fields.end() &&
         std::ranges::none_of(json_.at("fields"), [&](const Json& field) { return field.at("id") == old->at("id"); });
}

FieldPtr StoredField(const Json& field, StoredStyle style) {
  return StoredField(field.at("name"), field.at("id"), field.at("type"), field.value("required", false), style);
}

}  // namespace lakedex::iceberg
