#include "format/avro/schema.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/memo.h"

namespace lakedex::avro {
namespace {

constexpr int kMaxDepth = 200;
constexpr int64_t kMaxTypes = 1'000'000;
constexpr int64_t kMaxEmptyTypes = 10'000;
constexpr int64_t kMaxFixedBytes = 64 << 10;

/// The size of a type with each name in it spelt out. Names can make a short schema stand for a vast one.
struct Extent {
  int depth = 1;
  int64_t types = 1;
  int64_t empty_types = 0;  ///< Those whose values take no bytes, so that the data does not bound their count.
};

class Parser {
 public:
  SchemaPtr Parse(const Json& json, const std::string& space, int depth) {
    CheckDepth(depth);
    SchemaPtr schema = ParseType(json, space, depth);
    if (!extents_.contains(schema)) extents_[schema] = Measure(*schema);
    return schema;
  }

 private:
  static void CheckDepth(int depth) {
    if (depth > kMaxDepth) Fail(ErrorKind::kUnsupported, "an Avro schema nests more than {} deep", kMaxDepth);
  }

  Extent Measure(const Schema& schema) const {
    const bool is_empty = schema.kind == Kind::kNull || (schema.kind == Kind::kRecord && schema.children.empty());
    Extent extent = {.empty_types = is_empty ? 1 : 0};
    for (const Field& child : schema.children) {
      const Extent& part = extents_.at(child.schema);
      extent.depth = std::max(extent.depth, part.depth + 1);
      extent.types += part.types;
      if (schema.kind == Kind::kRecord) extent.empty_types += part.empty_types;
    }
    CheckDepth(extent.depth);
    if (extent.types > kMaxTypes || extent.empty_types > kMaxEmptyTypes) {
      Fail(ErrorKind::kUnsupported, "an Avro schema stands for over {} types, or over {} empty ones", kMaxTypes,
           kMaxEmptyTypes);
    }
    return extent;
  }

  SchemaPtr ParseType(const Json& json, const std::string& space, int depth) {
    if (json.is_object() && !json.at("type").is_string()) return Parse(json.at("type"), space, depth + 1);
    auto schema = std::make_shared<Schema>();
    if (json.is_array()) {
      schema->kind = Kind::kUnion;
      for (const Json& branch : json) schema->children.push_back({.schema = Parse(branch, space, depth + 1)});
      return schema;
    }
    const auto& type = (json.is_object() ? json.at("type") : json).get_ref<const std::string&>();
    const auto kind = kKinds.find(type);
    if (kind == kKinds.end()) return Named(type, space);
    schema->kind = kind->second;
    if (json.is_object() || schema->kind >= Kind::kFixed) ParseAttributes(json, space, depth, schema);
    return schema;
  }

  inline static const std::map<std::string, Kind> kKinds = {
      {"null", Kind::kNull},     {"boolean", Kind::kBoolean}, {"int", Kind::kInt},     {"long", Kind::kLong},
      {"float", Kind::kFloat},   {"double", Kind::kDouble},   {"bytes", Kind::kBytes}, {"string", Kind::kString},
      {"fixed", Kind::kFixed},   {"enum", Kind::kEnum},       {"array", Kind::kArray}, {"map", Kind::kMap},
      {"record", Kind::kRecord}, {"error", Kind::kRecord}};

  static std::string FullName(const std::string& name, const std::string& space) {
    return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
  }

  SchemaPtr Named(const std::string& name, const std::string& space) const {
    for (const std::string& candidate : {FullName(name, space), name}) {
      if (const auto found = named_.find(candidate); found != named_.end()) return found->second;
    }
    Fail(ErrorKind::kUnsupported, "the Avro type '{}' is unknown or contains itself", name);
  }

  void ParseAttributes(const Json& json, const std::string& space, int depth, const std::shared_ptr<Schema>& schema) {
    schema->logical_type = json.value("logicalType", "");
    schema->precision = json.value("precision", 0);
    schema->scale = json.value("scale", 0);
    const Kind kind = schema->kind;
    if (kind == Kind::kArray || kind == Kind::kMap) {
      schema->children.push_back(
          {.schema = Parse(json.at(kind == Kind::kArray ? "items" : "values"), space, depth + 1)});
    }
    if (kind != Kind::kFixed && kind != Kind::kEnum && kind != Kind::kRecord) return;

    const bool has_space = json.contains("namespace") && json.at("namespace").is_string();
    schema->name = FullName(json.at("name"), has_space ? json.at("namespace").get<std::string>() : space);
    const size_t dot = schema->name.rfind('.');
    const std::string inner_space = dot == std::string::npos ? "" : schema->name.substr(0, dot);
    if (kind == Kind::kFixed && !(json.at("size") >= 1 && json.at("size") <= kMaxFixedBytes))
      Fail(ErrorKind::kUnsupported, "a fixed Avro type must have from 1 to {} bytes", kMaxFixedBytes);
    if (kind == Kind::kFixed) schema->size = json.at("size");
    if (kind == Kind::kEnum) schema->symbols = json.at("symbols").get<std::vector<std::string>>();
    if (kind == Kind::kRecord) {
      for (const Json& field : json.at("fields")) {
        schema->children.push_back(
            {field.at("name"), Parse(field.at("type"), inner_space, depth + 1), field.value("field-id", -1)});
      }
    }
    named_[schema->name] = schema;
  }

  std::map<std::string, SchemaPtr> named_;
  std::map<SchemaPtr, Extent> extents_;
};

}  // namespace

SchemaPtr Schema::Parse(std::string_view json) {
  static Memo<Schema> memo;
  return memo.Get(json, [&] { return FromJson(TryParseJson(json)); });
}

SchemaPtr Schema::FromJson(const Json& json) {
  try {
    return Parser().Parse(json, "", 0);
  } catch (const Json::exception& error) {
    Fail(ErrorKind::kCorrupt, "an Avro schema is malformed: {}", error.what());
  }
}

int Schema::NullBranch() const {
  for (size_t i = 0; kind == Kind::kUnion && i < children.size(); ++i) {
    if (children[i].schema->kind == Kind::kNull) return static_cast<int>(i);
  }
  return -1;
}

const Schema& Schema::NonNull() const {
  if (kind == Kind::kUnion && children.size() == 1) return *children[0].schema;
  return children.size() == 2 && NullBranch() >= 0 ? *children[1 - NullBranch()].schema : *this;
}

Json Nullable(const Json& type) { return Json::array({"null", type}); }
Json ArrayOf(const Json& items) { return {{"type", "array"}, {"items", items}}; }
Json MapOf(const Json& values) { return {{"type", "map"}, {"values", values}}; }

Json Record(std::string_view name, const std::vector<std::pair<std::string, Json>>& fields) {
  Json list = Json::array();
  for (const auto& [field_name, type] : fields) {
    list.push_back({{"name", field_name}, {"type", type}});
    if (type.is_array() && type[0] == "null") list.back()["default"] = nullptr;
  }
  return {{"type", "record"}, {"name", name}, {"fields", std::move(list)}};
}

}  // namespace lakedex::avro
