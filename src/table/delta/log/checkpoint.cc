#include "table/delta/log/checkpoint.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/table.h>

#include <nlohmann/json.hpp>
#include "base/errors.h"
#include "base/json.h"
#include "expr/condition.h"
#include "source/split_reader.h"
#include "table/delta/log/statistics.h"

namespace lakedex::delta {
namespace {

using arrow::boolean;
using arrow::field;
using arrow::int64;
using arrow::list;
using arrow::struct_;
using arrow::utf8;

TypePtr TextMap() { return arrow::map(utf8(), utf8()); }

TypePtr VectorType(const TypePtr& small) {
  return struct_({field("storageType", utf8()), field("pathOrInlineDv", utf8()), field("offset", small),
                  field("sizeInBytes", small), field("cardinality", int64())});
}

/// The rows that hold one of these actions. The first field of each is one that is never null.
TablePtr ReadActions(const std::string& location, const Options& options, const arrow::FieldVector& actions) {
  const auto request = ReadRequest::ForAll(arrow::schema(actions), MappingByName(actions), options);
  std::vector<expr::PredicatePtr> holds;
  for (int i = 0; const FieldPtr& action : actions)
    holds.push_back(expr::IsNull({{i++, 0}, action->type()->field(0)->type(), action->name()}).is_false);
  request->filter = expr::Predicate::Any(holds);
  return ReadSplit(request, SourceSplit({.location = location}));
}

std::vector<Json> ActionsIn(const arrow::Table& rows, const std::string& name) {
  const std::string first_field = rows.schema()->GetFieldByName(name)->type()->field(0)->name();
  std::vector<Json> actions;
  for (const ArrayPtr& chunk : rows.GetColumnByName(name)->chunks()) {
    for (int64_t row = 0; row < chunk->length(); ++row) {
      if (Json action = JsonAt(*chunk, row); action.contains(first_field)) actions.push_back(std::move(action));
    }
  }
  return actions;
}

template <typename Array>
const Array& Child(const arrow::Array& actions, const std::string& name) {
  return static_cast<const Array&>(*static_cast<const arrow::StructArray&>(actions).GetFieldByName(name));
}

void AppendAdds(const arrow::Array& adds, std::vector<FileAction>& out) {
  const auto& paths = Child<arrow::StringArray>(adds, "path");
  const auto& sizes = Child<arrow::Int64Array>(adds, "size");
  const auto& times = Child<arrow::Int64Array>(adds, "modificationTime");
  const auto& statistics = Child<arrow::StringArray>(adds, "stats");
  const auto& vectors = Child<arrow::Array>(adds, "deletionVector");
  const auto& row_ids = Child<arrow::Int64Array>(adds, "baseRowId");
  const auto& row_versions = Child<arrow::Int64Array>(adds, "defaultRowCommitVersion");
  const auto& tags = Child<arrow::Array>(adds, "tags");
  const auto& providers = Child<arrow::Array>(adds, "clusteringProvider");
  const auto& partitions = Child<arrow::MapArray>(adds, "partitionValues");
  const auto& names = static_cast<const arrow::StringArray&>(*partitions.keys());
  const auto& values = static_cast<const arrow::StringArray&>(*partitions.items());
  for (int64_t row = 0; row < adds.length(); ++row) {
    if (adds.IsNull(row) || paths.IsNull(row)) continue;
    FileAction& file = out.emplace_back(FileAction{.path = paths.GetString(row),
                                                   .vector = ParseVector(JsonAt(vectors, row)),
                                                   .size_bytes = sizes[row].value_or(0),
                                                   .modified_millis = times[row].value_or(0),
                                                   .statistics = std::string(statistics[row].value_or("")),
                                                   .base_row_id = row_ids[row],
                                                   .row_version = row_versions[row],
                                                   .tags = JsonAt(tags, row),
                                                   .clustering_provider = JsonAt(providers, row)});
    for (int64_t entry = partitions.value_offset(row); entry < partitions.value_offset(row + 1); ++entry) {
      file.partition.emplace_back(names.GetView(entry), values[entry].value_or(""));
    }
  }
}

/// Statistics are only a help, so a checkpoint that has them in the types of an earlier schema gives none.
void TakeParsedStatistics(const std::string& location, const Options& options, const DeltaSchema& schema,
                          std::vector<FileAction>& adds) {
  ColumnPtr stored;
  try {
    const TypePtr add = struct_({field("path", utf8()), field("stats_parsed", ParsedStatisticsType(schema))});
    stored = ReadActions(location, options, {field("add", add)})->column(0);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo || error.kind() == ErrorKind::kInterrupted) throw;
    return;
  }
  auto add = adds.begin();
  for (const ArrayPtr& chunk : stored->chunks()) {
    for (int64_t row = 0; row < chunk->length() && add != adds.end(); ++row, ++add) {
      if (add->statistics.empty()) add->statistics = StatisticsText(Child<arrow::Array>(*chunk, "stats_parsed"), row);
    }
  }
}

void AppendJson(const Json& value, arrow::ArrayBuilder& builder, const TypePtr& type) {
  using arrow::Type;
  if (value.is_null()) return Check(builder.AppendNull());
  if (type->id() == Type::STRUCT) {
    Check(static_cast<arrow::StructBuilder&>(builder).Append());
    for (int i = 0; const FieldPtr& member : type->fields())
      AppendJson(Member(value, member->name()), *builder.child(i++), member->type());
  } else if (type->id() == Type::LIST) {
    auto& lists = static_cast<arrow::ListBuilder&>(builder);
    Check(lists.Append());
    for (const Json& item : value) AppendJson(item, *lists.value_builder(), utf8());
  } else if (type->id() == Type::MAP) {
    auto& maps = static_cast<arrow::MapBuilder&>(builder);
    Check(maps.Append());
    for (const auto& entry : value.items()) {
      AppendJson(entry.key(), *maps.key_builder(), utf8());
      AppendJson(entry.value(), *maps.item_builder(), utf8());
    }
  } else if (type->id() == Type::STRING) {
    Check(static_cast<arrow::StringBuilder&>(builder).Append(value.is_string() ? value.get<std::string>()
                                                                               : value.dump()));
  } else if (type->id() == Type::INT64 && value.is_number_integer()) {
    Check(static_cast<arrow::Int64Builder&>(builder).Append(value));
  } else if (type->id() == Type::BOOL && value.is_boolean()) {
    Check(static_cast<arrow::BooleanBuilder&>(builder).Append(value.get<bool>()));
  } else {
    const ScalarPtr parsed = expr::ParseScalar(value.is_string() ? value.get<std::string>() : value.dump(), type);
    Check(parsed ? builder.AppendScalar(*parsed) : builder.AppendNull());
  }
}

}  // namespace

arrow::FieldVector HeaderColumns(const TypePtr& small) {
  return {field("protocol", struct_({field("minReaderVersion", small), field("minWriterVersion", small),
                                     field("readerFeatures", list(utf8())), field("writerFeatures", list(utf8()))})),
          field("metaData", struct_({field("schemaString", utf8()), field("id", utf8()), field("name", utf8()),
                                     field("description", utf8()),
                                     field("format", struct_({field("provider", utf8()), field("options", TextMap())})),
                                     field("partitionColumns", list(utf8())), field("configuration", TextMap()),
                                     field("createdTime", int64())})),
          field("txn", struct_({field("appId", utf8()), field("version", int64()), field("lastUpdated", int64())})),
          field("domainMetadata",
                struct_({field("domain", utf8()), field("configuration", utf8()), field("removed", boolean())}))};
}

arrow::FieldVector AddFields(const TypePtr& small) {
  return {field("path", utf8()),
          field("partitionValues", TextMap()),
          field("size", int64()),
          field("modificationTime", int64()),
          field("dataChange", boolean()),
          field("tags", TextMap()),
          field("deletionVector", VectorType(small)),
          field("baseRowId", int64()),
          field("defaultRowCommitVersion", int64()),
          field("clusteringProvider", utf8()),
          field("stats", utf8())};
}

TypePtr RemoveType() {
  return struct_({field("path", utf8()), field("deletionTimestamp", int64()), field("dataChange", boolean()),
                  field("deletionVector", VectorType(arrow::int32()))});
}

Json JsonAt(const arrow::Array& array, int64_t row) {
  using arrow::Type;
  if (array.IsNull(row)) return nullptr;
  if (array.type_id() == Type::INT64) return static_cast<const arrow::Int64Array&>(array).Value(row);
  if (array.type_id() == Type::INT32) return static_cast<const arrow::Int32Array&>(array).Value(row);
  if (array.type_id() == Type::BOOL) return static_cast<const arrow::BooleanArray&>(array).Value(row);
  if (array.type_id() == Type::STRING) return static_cast<const arrow::StringArray&>(array).GetString(row);
  Json json = array.type_id() == Type::LIST ? Json::array() : Json::object();
  if (array.type_id() == Type::STRUCT) {
    for (int i = 0; i < array.num_fields(); ++i) {
      Json member = JsonAt(*static_cast<const arrow::StructArray&>(array).field(i), row);
      if (!member.is_null()) json[array.type()->field(i)->name()] = std::move(member);
    }
    return json;
  }
  const auto& items = static_cast<const arrow::ListArray&>(array);
  for (int64_t item = items.value_offset(row); item < items.value_offset(row + 1); ++item) {
    Json value = JsonAt(*items.values(), item);
    if (json.is_array()) {
      json.push_back(std::move(value));
    } else {
      json[value.at("key").get<std::string>()] = std::move(value["value"]);
    }
  }
  return json;
}

ColumnPtr ColumnOfJson(const std::vector<Json>& values, const TypePtr& type) {
  const std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(type));
  for (const Json& value : values) AppendJson(value, *builder, type);
  return AsColumn(Unwrap(builder->Finish()));
}

Actions ReadCheckpointHeader(const std::string& location, const Options& options) {
  const TablePtr rows = ReadActions(location, options, HeaderColumns(int64()));
  const auto only = [&](const std::string& name) {
    const std::vector<Json> found = ActionsIn(*rows, name);
    return found.empty() ? Json() : found[0];
  };
  return {.txns = ActionsIn(*rows, "txn"),
          .domains = ActionsIn(*rows, "domainMetadata"),
          .protocol = only("protocol"),
          .metadata = only("metaData")};
}

Actions ReadCheckpointFiles(const std::string& location, const Options& options, const DeltaSchema& schema) {
  const TablePtr rows =
      ReadActions(location, options,
                  {field("add", struct_(AddFields(int64()))), field("sidecar", struct_({field("path", utf8())}))});
  Actions actions;
  for (const ArrayPtr& chunk : rows->column(0)->chunks()) AppendAdds(*chunk, actions.added);
  for (const Json& sidecar : ActionsIn(*rows, "sidecar")) actions.sidecars.push_back(sidecar.at("path"));
  if (std::ranges::any_of(actions.added, [](const FileAction& add) { return add.statistics.empty(); }))
    TakeParsedStatistics(location, options, schema, actions.added);
  return actions;
}

ColumnPtr ReadCheckpointRemoves(const std::string& location, const Options& options) {
  return ReadActions(location, options, {field("remove", RemoveType())})->column(0);
}

}  // namespace lakedex::delta
