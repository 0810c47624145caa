#include "table/iceberg/write/manifest_writer.h"

#include <arrow/type.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "format/avro/container.h"
#include "table/iceberg/write/values.h"

namespace lakedex::iceberg {
namespace {

Json Required(int id, std::string_view name, const Json& type) {
  return {{"name", name}, {"type", type}, {"field-id", id}};
}

Json Optional(int id, std::string_view name, const Json& type) {
  return {{"name", name}, {"type", avro::Nullable(type)}, {"default", nullptr}, {"field-id", id}};
}

Json RecordOf(std::string_view name, const std::vector<Json>& fields) {
  return {{"type", "record"}, {"name", name}, {"fields", fields}};
}
Json ListOf(int id, const Json& items) { return {{"type", "array"}, {"items", items}, {"element-id", id}}; }

/// A map from field ids, whose value has the id after that of its key.
Json ByColumn(int key_id, const char* type) {
  const Json pair = RecordOf(fmt::format("k{}_v{}", key_id, key_id + 1),
                             {Required(key_id, "key", "int"), Required(key_id + 1, "value", type)});
  return {{"type", "array"}, {"items", pair}, {"logicalType", "map"}};
}

Json AvroTypeOf(const std::string& type, int32_t id) {
  const auto fixed = [&](int size) {
    return Json{{"type", "fixed"}, {"name", fmt::format("fixed_{}", id)}, {"size", size}};
  };
  const auto logical = [](Json base, std::string_view name) {
    base["logicalType"] = name;
    return base;
  };
  if (type == "date") return logical({{"type", "int"}}, "date");
  if (type == "time") return logical({{"type", "long"}}, "time-micros");
  if (type.starts_with("timestamp")) {
    return logical({{"type", "long"}, {"adjust-to-utc", type.starts_with("timestamptz")}},
                   type.ends_with("_ns") ? "timestamp-nanos" : "timestamp-micros");
  }
  if (type == "uuid") return logical(fixed(16), "uuid");
  if (type.starts_with("fixed")) return fixed(PrimitiveType(type)->byte_width());
  if (!IsDecimal(type)) return type == "binary" ? "bytes" : type == "unknown" ? "int" : type;
  const auto decimal = std::static_pointer_cast<arrow::DecimalType>(PrimitiveType(type));
  Json stored = logical(fixed(arrow::DecimalType::DecimalSize(decimal->precision())), "decimal");
  stored.update({{"precision", decimal->precision()}, {"scale", decimal->scale()}});
  return stored;
}

/// Readers go by field ids, so a name that Avro does not allow can give way to any other.
std::string AvroNameOf(const PartitionField& field) {
  const auto is_allowed = [](char c) { return c == '_' || IsDigit(c) || (c >= 'a' && c <= 'z'); };
  const bool is_plain =
      !field.name.empty() && !IsDigit(field.name[0]) && std::ranges::all_of(Lower(field.name), is_allowed);
  return is_plain ? field.name : fmt::format("_{}", field.id);
}

Json EntrySchema(int format_version, const Partitioning& partitioning) {
  std::vector<Json> partition;
  for (const PartitionField& field : partitioning.spec().fields)
    partition.push_back(
        Optional(field.id, AvroNameOf(field), AvroTypeOf(partitioning.types()[partition.size()], field.id)));
  std::vector<Json> file = {Required(134, "content", "int"),
                            Required(100, "file_path", "string"),
                            Required(101, "file_format", "string"),
                            Required(102, "partition", RecordOf("r102", partition)),
                            Required(103, "record_count", "long"),
                            Required(104, "file_size_in_bytes", "long"),
                            Optional(108, "column_sizes", ByColumn(117, "long")),
                            Optional(109, "value_counts", ByColumn(119, "long")),
                            Optional(110, "null_value_counts", ByColumn(121, "long")),
                            Optional(137, "nan_value_counts", ByColumn(138, "long")),
                            Optional(125, "lower_bounds", ByColumn(126, "bytes")),
                            Optional(128, "upper_bounds", ByColumn(129, "bytes")),
                            Optional(131, "key_metadata", "bytes"),
                            Optional(132, "split_offsets", ListOf(133, "long")),
                            Optional(135, "equality_ids", ListOf(136, "int")),
                            Optional(140, "sort_order_id", "int"),
                            Optional(143, "referenced_data_file", "string")};
  if (format_version >= 3) {
    file.insert(file.end(), {Optional(142, "first_row_id", "long"), Optional(144, "content_offset", "long"),
                             Optional(145, "content_size_in_bytes", "long")});
  }
  return RecordOf(
      "manifest_entry",
      {Required(0, "status", "int"), Optional(1, "snapshot_id", "long"), Optional(3, "sequence_number", "long"),
       Optional(4, "file_sequence_number", "long"), Required(2, "data_file", RecordOf("r2", file))});
}

Json ListSchema(int format_version) {
  const Json summary =
      RecordOf("r508", {Required(509, "contains_null", "boolean"), Optional(518, "contains_nan", "boolean"),
                        Optional(510, "lower_bound", "bytes"), Optional(511, "upper_bound", "bytes")});
  std::vector<Json> fields = {
      Required(500, "manifest_path", "string"),     Required(501, "manifest_length", "long"),
      Required(502, "partition_spec_id", "int"),    Required(517, "content", "int"),
      Required(515, "sequence_number", "long"),     Required(516, "min_sequence_number", "long"),
      Required(503, "added_snapshot_id", "long"),   Required(504, "added_files_count", "int"),
      Required(505, "existing_files_count", "int"), Required(506, "deleted_files_count", "int"),
      Required(512, "added_rows_count", "long"),    Required(513, "existing_rows_count", "long"),
      Required(514, "deleted_rows_count", "long"),  Optional(507, "partitions", ListOf(508, summary)),
      Optional(519, "key_metadata", "bytes")};
  if (format_version >= 3) fields.push_back(Optional(520, "first_row_id", "long"));
  return RecordOf("manifest_file", fields);
}

/// A decimal fills its fixed size, which grows with its precision.
Json Widened(Json value, const avro::Schema& to) {
  if (to.kind != avro::Kind::kFixed || !value.is_string()) return value;
  auto& bytes = value.get_ref<std::string&>();
  if (std::ssize(bytes) > to.size) Reject("a partition value has more digits than its column. Widen the column.");
  bytes.insert(0, to.size - bytes.size(), !bytes.empty() && bytes[0] < 0 ? '\xff' : '\0');
  return value;
}

/// A datum of another writer's schema, in ours. The numbers that format version 1 lacks are 0.
Json Converted(Json value, const avro::Schema& from, const avro::Schema& to) {
  if (value.is_null()) return value;
  if (to.kind == avro::Kind::kArray && from.kind == to.kind) {
    for (Json& item : value)
      item = Converted(std::move(item), from.children[0].schema->NonNull(), to.children[0].schema->NonNull());
  }
  if (to.kind != avro::Kind::kRecord) return Widened(std::move(value), to);
  Json record = Json::object();
  for (const avro::Field& field : to.children) {
    const auto source = std::ranges::find_if(from.children, [&](const avro::Field& other) {
      return other.id >= 0 ? other.id == field.id : other.name == field.name;
    });
    Json& member = record[field.name];
    if (source != from.children.end())
      member = Converted(std::move(value[source->name]), source->schema->NonNull(), field.schema->NonNull());
    if (member.is_null() && field.schema->NullBranch() < 0) member = 0;
  }
  return record;
}

std::vector<Json> ConvertedAll(const Datums& stored, const avro::Schema& to) {
  std::vector<Json> records = stored.Decode();
  for (Json& record : records) record = Converted(std::move(record), *stored.schema, to);
  return records;
}

const avro::Schema& FieldOf(const avro::Schema& record, std::string_view name) {
  return *std::ranges::find(record.children, name, &avro::Field::name)->schema;
}

}  // namespace

ManifestWriter::ManifestWriter(int format_version, Partitioning partitioning, bool holds_deletes)
    : format_version_(format_version),
      partitioning_(std::move(partitioning)),
      holds_deletes_(holds_deletes),
      schema_(EntrySchema(format_version, partitioning_)),
      parsed_(avro::Schema::FromJson(schema_)) {}

void ManifestWriter::AddNew(Json file) {
  Json partition = Json::object();
  for (size_t i = 0; const avro::Field& field : FieldOf(FieldOf(*parsed_, "data_file"), "partition").children)
    partition[field.name] = Widened(file.at("partition").at(i++), field.schema->NonNull());
  file["partition"] = std::move(partition);
  entries_.push_back({{"status", kAdded}, {"data_file", std::move(file)}});
}

std::vector<Json> ManifestWriter::EntriesOf(const Manifest& manifest) const {
  return ConvertedAll(manifest.stored, *parsed_);
}

/// Null for a spec with a UUID, on whose order engines disagree.
Json ManifestWriter::Summaries() const {
  if (std::ranges::count(partitioning_.types(), "uuid") > 0) return nullptr;
  Json summaries = Json::array();
  for (const PartitionField& field : partitioning_.spec().fields) {
    const std::string& type = partitioning_.types()[summaries.size()];
    const std::string name = AvroNameOf(field);
    Json summary = {{"contains_null", false}, {"contains_nan", false}};
    std::vector<const Json*> values;
    for (const Json& entry : entries_) {
      const Json& value = entry.at("data_file").at("partition").at(name);
      const bool is_nan = value.is_number_float() && std::isnan(value.get<double>());
      value.is_null() || is_nan ? void(summary[is_nan ? "contains_nan" : "contains_null"] = true)
                                : values.push_back(&value);
    }
    if (!values.empty()) {
      const auto [lower, upper] =
          std::ranges::minmax(values, [&](const Json* left, const Json* right) { return IsLess(*left, *right, type); });
      summary.update({{"lower_bound", EncodeBound(*lower, type)}, {"upper_bound", EncodeBound(*upper, type)}});
    }
    summaries.push_back(std::move(summary));
  }
  return summaries;
}

std::string ManifestWriter::Encode(const Json& table_schema, int64_t snapshot_id, int64_t sequence,
                                   Json& listed) const {
  std::array<int64_t, 3> files = {};
  std::array<int64_t, 3> rows = {};
  int64_t least_sequence = sequence;
  for (const Json& entry : entries_) {
    const Status status = entry.at("status");
    ++files.at(status);
    rows.at(status) += entry.at("data_file").at("record_count").get<int64_t>();
    if (status == kExisting) least_sequence = std::min<int64_t>(least_sequence, entry.at("sequence_number"));
  }
  std::string bytes = avro::WriteContainer(schema_, entries_,
                                           {{"schema", table_schema.dump()},
                                            {"schema-id", table_schema.at("schema-id").dump()},
                                            {"partition-spec", partitioning_.stored().dump()},
                                            {"partition-spec-id", std::to_string(partitioning_.spec().id)},
                                            {"format-version", std::to_string(format_version_)},
                                            {"content", holds_deletes_ ? "deletes" : "data"}});
  listed = {{"manifest_length", bytes.size()},
            {"partition_spec_id", partitioning_.spec().id},
            {"content", holds_deletes_ ? 1 : 0},
            {"sequence_number", sequence},
            {"min_sequence_number", least_sequence},
            {"added_snapshot_id", snapshot_id},
            {"partitions", Summaries()}};
  for (const auto& [status, name] :
       {std::pair(kExisting, "existing"), std::pair(kAdded, "added"), std::pair(kDeleted, "deleted")}) {
    listed[fmt::format("{}_files_count", name)] = files.at(status);
    listed[fmt::format("{}_rows_count", name)] = rows.at(status);
  }
  return bytes;
}

std::vector<Json> RecordsOf(const ManifestList& list, int format_version) {
  return ConvertedAll(list.stored, *avro::Schema::FromJson(ListSchema(format_version)));
}

std::string EncodeManifestList(const std::vector<Json>& records, const Json& snapshot, int format_version) {
  std::map<std::string, std::string> header = {{"format-version", std::to_string(format_version)}};
  for (const char* name : {"snapshot-id", "parent-snapshot-id", "sequence-number", "first-row-id"}) {
    if (snapshot.contains(name)) header[name] = snapshot.at(name).dump();
  }
  return avro::WriteContainer(ListSchema(format_version), records, header);
}

}  // namespace lakedex::iceberg
