#include "table/hudi/metadata/record_schema.h"

#include "format/avro/datum.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

using avro::Nullable;
using avro::Record;

Json Text() { return WithJavaStrings("string"); }

Json ColumnStats() {
  const std::vector<std::pair<std::string, Json>> kinds = {
      {"Boolean", "boolean"},
      {"Int", "int"},
      {"Long", "long"},
      {"Float", "float"},
      {"Double", "double"},
      {"Bytes", "bytes"},
      {"String", Text()},
      {"Date", "int"},
      {"Decimal", {{"type", "bytes"}, {"logicalType", "decimal"}, {"precision", 30}, {"scale", 15}}},
      {"TimeMicros", {{"type", "long"}, {"logicalType", "time-micros"}}},
      {"TimestampMicros", "long"},
      {"LocalDate", "int"}};
  Json defined = Json::array({"null"});
  Json named = defined;
  for (const auto& [kind, type] : kinds) {
    defined.push_back(Record(kind + "Wrapper", {{"value", type}}));
    named.push_back(kind + "Wrapper");
  }
  defined.push_back(Record("ArrayWrapper", {{"wrappedValues", Nullable(avro::ArrayOf(named))}}));
  named.push_back("ArrayWrapper");

  std::vector<std::pair<std::string, Json>> fields = {
      {"fileName", Nullable(Text())}, {"columnName", Nullable(Text())}, {"minValue", defined}, {"maxValue", named}};
  for (const char* name : {"valueCount", "nullCount", "totalSize", "totalUncompressedSize"}) {
    fields.emplace_back(name, Nullable("long"));
  }
  const Json value_type = Record("HoodieValueTypeInfo", {{"typeOrdinal", "int"}, {"additionalInfo", Nullable(Text())}});
  fields.insert(fields.end(),
                {{"isDeleted", "boolean"}, {"isTightBound", "boolean"}, {"valueType", Nullable(value_type)}});
  Json record = Record("HoodieMetadataColumnStats", fields);
  record["fields"][fields.size() - 2]["default"] = false;  // Older releases wrote no such field.
  return record;
}

Json Schema() {
  const Json file = Record("HoodieMetadataFileInfo", {{"size", "long"}, {"isDeleted", "boolean"}});
  const Json bloom_filter =
      Record("HoodieMetadataBloomFilter",
             {{"type", Text()}, {"timestamp", Text()}, {"bloomFilter", "bytes"}, {"isDeleted", "boolean"}});
  const Json place = Record("HoodieRecordIndexInfo", {{"partitionName", Nullable(Text())},
                                                      {"fileIdHighBits", Nullable("long")},
                                                      {"fileIdLowBits", Nullable("long")},
                                                      {"fileIndex", Nullable("int")},
                                                      {"fileId", Nullable(Text())},
                                                      {"instantTime", Nullable("long")},
                                                      {"fileIdEncoding", "int"},
                                                      {"position", Nullable("long")}});
  std::vector<std::pair<std::string, Json>> fields = {
      {"key", Text()},
      {"type", "int"},
      {kListField, Nullable(WithJavaStrings(avro::MapOf(file)))},
      {kFilterField, Nullable(bloom_filter)},
      {kStatsField, Nullable(ColumnStats())},
      {kPlaceField, Nullable(place)},
      {kSecondaryField, Nullable(Record("HoodieSecondaryIndexInfo", {{"isDeleted", "boolean"}}))}};
  for (size_t i = 0; i < kMetaColumns.size(); ++i) {
    fields.emplace(fields.begin() + static_cast<int>(i), kMetaColumns[i], Nullable("string"));
  }
  return ModelRecord("HoodieMetadataRecord", fields);
}

}  // namespace

std::string EncodeRecord(RecordType type, const char* field, Json content) {
  static const avro::SchemaPtr schema = avro::Schema::Parse(MetadataRecordSchema());
  std::string value;
  avro::EncodeDatum(*schema, {{"key", ""}, {"type", static_cast<int>(type)}, {field, std::move(content)}}, value);
  return value;
}

const std::string& MetadataRecordSchema() {
  static const std::string json = Schema().dump();
  return json;
}

}  // namespace lakedex::hudi
