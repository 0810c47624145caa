#include "table/hudi/timeline/schema_history.h"

#include <arrow/type.h>

#include <algorithm>
#include <ranges>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kFolder = ".hoodie/.schema";
constexpr std::string_view kSuffix = ".schemacommit";

std::string InstantIn(const std::string& name) { return name.substr(0, name.find_first_of("_.")); }

/// The field of a record whose `member` has this value; null if there is none.
const Json& FieldWith(const Json& record, const char* member, const Json& value) {
  static const Json kNone;
  const Json& fields = Member(record, "fields");
  const auto found =
      std::find_if(fields.begin(), fields.end(), [&](const Json& field) { return Member(field, member) == value; });
  return found == fields.end() ? kNone : *found;
}

/// The type of a list's items or of a map's values.
const Json& ItemsOf(const Json& type) { return Member(type, type.contains("element") ? "element" : "value"); }

bool HasOtherNames(const Json& stored, const Json& current) {
  if (!stored.is_object()) return false;
  if (!stored.contains("fields")) return HasOtherNames(ItemsOf(stored), ItemsOf(current));
  return std::ranges::any_of(stored.at("fields"), [&](const Json& field) {
    const Json& same = FieldWith(current, "id", Member(field, "id"));
    return Member(same, "name") != Member(field, "name") || HasOtherNames(Member(field, "type"), Member(same, "type"));
  });
}

void TranslateFields(const Json& stored, const Json& current, const arrow::FieldVector& fields,
                     std::vector<FieldMapping>& mappings);

void TranslateWithin(const Json& stored, const Json& current, const arrow::DataType& type, FieldMapping& mapping) {
  if (type.id() == arrow::Type::STRUCT) {
    TranslateFields(stored, current, type.fields(), mapping.children);
  } else if (type.id() == arrow::Type::LIST) {
    TranslateWithin(ItemsOf(stored), ItemsOf(current), *type.field(0)->type(), mapping.children[0]);
  } else if (type.id() == arrow::Type::MAP) {
    TranslateWithin(ItemsOf(stored), ItemsOf(current), *type.field(0)->type()->field(1)->type(),
                    mapping.children[0].children[1]);
  }
}

void TranslateFields(const Json& stored, const Json& current, const arrow::FieldVector& fields,
                     std::vector<FieldMapping>& mappings) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const Json& field = FieldWith(current, "name", fields[i]->name());
    // A field that the history does not know goes by its name, unless that was another field's.
    if (field.is_null() && FieldWith(stored, "name", fields[i]->name()).is_null()) continue;
    const Json& same = FieldWith(stored, "id", Member(field, "id"));
    mappings[i].names.clear();
    if (same.is_null()) continue;
    mappings[i].names = {TextMember(same, "name")};
    TranslateWithin(Member(same, "type"), Member(field, "type"), *fields[i]->type(), mappings[i]);
  }
}

std::string NameOfFlatType(const arrow::DataType& type) {
  using arrow::TimeUnit;
  static const std::vector<std::pair<TypePtr, const char*>> names = {
      {arrow::boolean(), "boolean"},
      {arrow::int32(), "int"},
      {arrow::int64(), "long"},
      {arrow::float32(), "float"},
      {arrow::float64(), "double"},
      {arrow::utf8(), "string"},
      {arrow::binary(), "binary"},
      {arrow::date32(), "date"},
      {arrow::time32(TimeUnit::MILLI), "time-millis"},
      {arrow::time64(TimeUnit::MICRO), "time"},
      {arrow::timestamp(TimeUnit::MILLI, "UTC"), "timestamp-millis"},
      {arrow::timestamp(TimeUnit::MICRO, "UTC"), "timestamp"},
      {arrow::timestamp(TimeUnit::MILLI), "local-timestamp-millis"},
      {arrow::timestamp(TimeUnit::MICRO), "local-timestamp-micros"}};
  for (const auto& [known, name] : names) {
    if (type.Equals(known)) return name;
  }
  if (type.id() == arrow::Type::FIXED_SIZE_BINARY) return fmt::format("fixed[{}]", type.byte_width());
  if (type.id() != arrow::Type::DECIMAL128)
    Reject("a table with hoodie.schema.on.read.enable cannot hold a column of {}. Cast the column.", type.ToString());
  const auto& decimal = static_cast<const arrow::DecimalType&>(type);
  return fmt::format("decimal({}, {})", decimal.precision(), decimal.scale());
}

/// `known`, which describes `before`, as it must be for `after`. Both are null for a new field.
Json Evolve(const Json& known, const TypePtr& before, const TypePtr& after, int64_t& last_id) {
  if (!arrow::is_nested(after->id()))
    return before && !known.is_null() && before->Equals(after) ? known : Json(NameOfFlatType(*after));
  const bool is_known = before && before->id() == after->id() && known.is_object();
  const auto id_of = [&](const Json& holder, const char* name) {
    return is_known && holder.contains(name) ? holder.at(name) : Json(++last_id);
  };
  if (after->id() != arrow::Type::STRUCT) {
    const bool is_map = after->id() == arrow::Type::MAP;
    const auto item_of = [&](const TypePtr& type) {
      return is_map ? type->field(0)->type()->field(1) : type->field(0);
    };
    const std::string role = is_map ? "value" : "element";
    Json type =
        is_map ? Json{{"type", "map"}, {"key_id", id_of(known, "key_id")}, {"key", "string"}} : Json{{"type", "array"}};
    type[role + "_id"] = id_of(known, (role + "_id").c_str());
    type[role] = Evolve(ItemsOf(known), is_known ? item_of(before)->type() : nullptr, item_of(after)->type(), last_id);
    type[role + "_optional"] = item_of(after)->nullable();
    return type;
  }
  Json fields = Json::array();
  for (const FieldPtr& field : after->fields()) {
    const FieldPtr old =
        is_known ? static_cast<const arrow::StructType&>(*before).GetFieldByName(field->name()) : nullptr;
    Json entry = old ? FieldWith(known, "name", field->name()) : Json();
    if (entry.is_null()) entry = {{"id", ++last_id}, {"name", field->name()}, {"optional", field->nullable()}};
    entry["type"] = Evolve(Member(entry, "type"), old ? old->type() : nullptr, field->type(), last_id);
    fields.push_back(std::move(entry));
  }
  return {{"type", "record"}, {"fields", std::move(fields)}};
}

}  // namespace

std::optional<SchemaHistory> SchemaHistory::Load(const Storage& table, const Timeline& timeline) {
  const std::vector<std::string> names = table.ListNames(kFolder);
  for (const std::string& name : std::views::reverse(names)) {
    if (!name.ends_with(kSuffix) || !timeline.IsCommitted(InstantIn(name))) continue;
    SchemaHistory history;
    history.path_ = JoinPath(kFolder, name);
    Reading(table.Locate(history.path_), [&] {
      const Json stored = ParseJson(table.Read(history.path_));
      for (const Json& version : stored.at("schemas")) history.versions_.emplace(version.at("version_id"), version);
    });
    if (!history.versions_.empty()) return history;
  }
  return std::nullopt;
}

const Json& SchemaHistory::At(std::string_view instant) const {
  const auto after = versions_.upper_bound(ParseInteger(instant).value_or(INT64_MAX));
  return (after == versions_.begin() ? after : std::prev(after))->second;
}

bool SchemaHistory::Renames(std::string_view written, std::string_view now) const {
  return written < now && &At(written) != &At(now) && HasOtherNames(At(written), At(now));
}

void SchemaHistory::Translate(std::string_view written, std::string_view now, const arrow::FieldVector& fields,
                              std::vector<FieldMapping>& mappings) const {
  TranslateFields(At(written), At(now), fields, mappings);
}

std::string SchemaHistory::Store(Storage& table, const Timeline& timeline, const std::string& instant,
                                 const arrow::Schema& before, const arrow::Schema& after) const {
  Json latest = versions_.rbegin()->second;
  Json all = Json::array();
  if (!before.Equals(after)) {
    int64_t last_id = NumberMember(latest, "max_column_id");
    latest = Evolve(latest, arrow::struct_(before.fields()), arrow::struct_(after.fields()), last_id);
    latest.update({{"max_column_id", last_id}, {"version_id", ParseInteger(instant).value_or(0)}});
    all.push_back(latest);
  }
  for (const auto& [id, version] : std::views::reverse(versions_)) all.push_back(version);

  for (const std::string& name : table.ListNames(kFolder)) {
    if (!name.starts_with('.') && timeline.Find(InstantIn(name)) == nullptr && JoinPath(kFolder, name) != path_)
      table.Delete(JoinPath(kFolder, name));
  }
  const std::string times = timeline.is_version_6() ? instant : fmt::format("{0}_{0}", instant);
  table.Put(JoinPath(kFolder, times).append(kSuffix), Json{{"schemas", std::move(all)}}.dump());
  return latest.dump();
}

}  // namespace lakedex::hudi
