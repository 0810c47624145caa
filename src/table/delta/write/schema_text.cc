#include "table/delta/write/schema_text.h"

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/text.h"

namespace lakedex::delta {
namespace {

using arrow::Type;

constexpr const char* kColumnId = "delta.columnMapping.id";

void CheckPlainName(const std::string& name, const std::string& column) {
  if (IsPlainName(name)) return;
  Reject(
      "column '{}' has a name that a Delta table holds only with column mapping. Rename it without spaces and "
      ",;{{}}()=, "
      "or create the table with the option delta.columnMapping.mode=name.",
      column);
}

class SchemaWriter {
 public:
  SchemaWriter(const Features& features, const Json& schema)
      : is_mapped_(features.is_mapped()), last_id_(MaxColumnId(features, schema)) {}

  Json FieldOf(const arrow::Field& field) {
    Json metadata = Json::object();
    if (is_mapped_) metadata = {{kColumnId, ++last_id_}, {"delta.columnMapping.physicalName", "col-" + RandomUuid()}};
    return {{"name", field.name()}, {"type", TypeOf(*field.type())}, {"nullable", true}, {"metadata", metadata}};
  }

  Json TypeOf(const arrow::DataType& type) {
    if (const auto* map = dynamic_cast<const arrow::MapType*>(&type)) {
      return {{"type", "map"},
              {"keyType", TypeOf(*map->key_type())},
              {"valueType", TypeOf(*map->item_type())},
              {"valueContainsNull", true}};
    }
    if (type.id() == Type::LIST)
      return {{"type", "array"}, {"elementType", TypeOf(*type.field(0)->type())}, {"containsNull", true}};
    if (type.id() != Type::STRUCT) return NameOfType(type);
    Json fields = Json::array();
    for (const FieldPtr& field : type.fields()) fields.push_back(FieldOf(*field));
    return {{"type", "struct"}, {"fields", fields}};
  }

  /// Changes only what differs, so that the notes of other writers stay.
  void Update(Json& type, const arrow::DataType& before, const arrow::DataType& after) {
    if (before.Equals(after)) return;
    if (!arrow::is_nested(after.id()) || type.at("type") == "udt") {
      type = TypeOf(after);
    } else if (after.id() == Type::LIST) {
      Update(type.at("elementType"), *before.field(0)->type(), *after.field(0)->type());
    } else if (after.id() == Type::MAP) {
      Update(type.at("valueType"), *before.field(0)->type()->field(1)->type(),
             *after.field(0)->type()->field(1)->type());
    } else {
      Json& fields = type.at("fields");
      for (int i = 0; i < before.num_fields(); ++i)
        Update(fields.at(i).at("type"), *before.field(i)->type(), *after.field(i)->type());
      for (int i = before.num_fields(); i < after.num_fields(); ++i) fields.push_back(FieldOf(*after.field(i)));
    }
  }

 private:
  bool is_mapped_;
  int64_t last_id_;
};

void CollectNoted(const Json& type, const char* note, std::vector<std::pair<std::string, Json>>& found) {
  for (const Json& field : Member(type, "fields")) {
    if (const Json& value = Member(Member(field, "metadata"), note); !value.is_null())
      found.emplace_back(field.at("name"), value);
    CollectNoted(field.at("type"), note, found);
  }
  for (const char* child : {"elementType", "keyType", "valueType"}) {
    if (type.contains(child)) CollectNoted(type.at(child), note, found);
  }
}

bool IsRetyped(const arrow::DataType& before, const arrow::DataType& after) {
  if (!arrow::is_nested(before.id()) || before.id() != after.id()) return !before.Equals(after);
  for (int i = 0; i < std::min(before.num_fields(), after.num_fields()); ++i) {
    if (IsRetyped(*before.field(i)->type(), *after.field(i)->type())) return true;
  }
  return false;
}

}  // namespace

StorableTypes StorableIn(const Features& features) {
  return {
      .format = "a Delta", .has_small_integers = true, .check_name = features.is_mapped() ? nullptr : CheckPlainName};
}

bool IsPlainName(std::string_view name) {
  return !name.empty() && name.find_first_of(" ,;{}()\n\t=") == std::string_view::npos;
}

void CheckLayout(const arrow::Schema& schema, const std::vector<std::string>& partition, const Features& features) {
  for (const std::string& name : partition) {
    if (!schema.GetFieldByName(name))
      Reject("the partition column '{}' is missing.{} It must be a top-level one.", name,
             DidYouMean(name, schema.field_names()));
    if (std::ranges::count(partition, name) > 1) Reject("the partition column '{}' is named twice", name);
  }
  if (std::ssize(partition) >= schema.num_fields())
    Reject("a Delta table needs a column that is not a partition column");
  for (const char* name : {"_change_type", "_commit_version", "_commit_timestamp"}) {
    if (features.records_changes() && schema.GetFieldByName(name))
      Reject("the change data feed has a column '{}' of its own. Rename yours.", name);
  }
}

std::string EvolvedText(const Features& features, const std::string& text, const arrow::FieldVector& before,
                        const arrow::FieldVector& after, const std::vector<std::string>& guessed) {
  Json schema = ParseJson(text);
  SchemaWriter(features, schema).Update(schema, arrow::StructType(before), arrow::StructType(after));
  for (size_t i = before.size(); i < after.size(); ++i) {
    if (std::ranges::count(guessed, after[i]->name()) > 0) schema["fields"][i]["metadata"][kGuessedNote] = true;
  }
  return schema.dump();
}

std::string AlteredText(const Features& features, const std::string& text, const SchemaChange& change) {
  Json schema = ParseJson(text);
  SchemaWriter writer(features, schema);
  Json fields = Json::array();
  for (Json& field : schema.at("fields")) {
    const std::string name = field.at("name");
    Json& notes = field["metadata"];
    if (change.dropped.contains(name)) continue;
    if (change.renamed.contains(name)) {
      field["name"] = change.renamed.at(name);
      Json former = notes.value(kFormerNamesNote, Json::array());
      former.insert(former.begin(), name);
      if (!features.is_mapped()) notes[kFormerNamesNote] = former;
    }
    if (change.retyped.contains(name)) {
      field["type"] = writer.TypeOf(*change.retyped.at(name));
      for (const char* note : {kGuessedNote, "delta.typeChanges", "__CHAR_VARCHAR_TYPE_STRING"}) notes.erase(note);
    }
    fields.push_back(std::move(field));
  }
  for (const SchemaChange::Added& added : change.added) fields.push_back(writer.FieldOf(*added.field));
  schema["fields"] = std::move(fields);
  return schema.dump();
}

int64_t MaxColumnId(const Features& features, const Json& schema) {
  int64_t highest = IntegerOption(features.properties(), property::kMaxColumnId, 0).value_or(0);
  for (const auto& [name, id] : FieldsNoted(schema, kColumnId)) highest = std::max(highest, id.get<int64_t>());
  return highest;
}

std::string FindRetyped(const arrow::Schema& before, const arrow::Schema& after) {
  for (const FieldPtr& field : before.fields()) {
    const FieldPtr later = after.GetFieldByName(field->name());
    if (later && IsRetyped(*field->type(), *later->type())) return field->name();
  }
  return "";
}

bool HasTimeWithoutZone(const arrow::FieldVector& fields) {
  return std::ranges::any_of(fields, [](const FieldPtr& field) {
    return field->type()->Equals(arrow::timestamp(arrow::TimeUnit::MICRO)) ||
           HasTimeWithoutZone(field->type()->fields());
  });
}

std::vector<std::pair<std::string, Json>> FieldsNoted(const Json& schema, const char* note) {
  std::vector<std::pair<std::string, Json>> found;
  CollectNoted(schema, note, found);
  return found;
}

}  // namespace lakedex::delta
