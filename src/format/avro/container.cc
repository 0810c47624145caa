#include "format/avro/container.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/random.h"
#include "format/avro/datum.h"

namespace lakedex::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr size_t kSyncBytes = 16;

const Schema& MetadataSchema() {
  static const SchemaPtr schema = Schema::FromJson(MapOf("bytes"));
  return *schema;
}

}  // namespace

bool IsContainer(std::string_view file) { return file.starts_with(kMagic); }

ContainerReader::ContainerReader(std::string_view file) : in_(file) {
  if (!IsContainer(file)) Fail(ErrorKind::kCorrupt, "it is not an Avro file");
  in_.Take(kMagic.size());
  metadata_ = DecodeDatum(MetadataSchema(), in_).get<std::map<std::string, std::string>>();
  sync_marker_ = in_.Take(kSyncBytes);
  schema_ = Schema::Parse(metadata_["avro.schema"]);
  if (const std::string& codec = metadata_["avro.codec"]; !codec.empty() && codec != "null") {
    Fail(ErrorKind::kUnsupported, "it uses the Avro codec '{}'", codec);
  }
}

ContainerReader::Block ContainerReader::Next() {
  const Block block = {.records = in_.ZigZag(), .bytes = ReadString(in_)};
  if (block.records < 0 || in_.Take(kSyncBytes) != sync_marker_) Fail(ErrorKind::kCorrupt, "an Avro block is damaged");
  return block;
}

Json ReadRecordFile(std::string_view file) {
  ContainerReader reader(file);
  ByteReader in(reader.Next().bytes);
  return DecodeDatum(*reader.schema(), in);
}

std::string WriteRecordFile(const Json& schema, const Json& record) {
  const std::string sync_marker = RandomBytes(kSyncBytes);
  std::string datum;
  EncodeDatum(*Schema::FromJson(schema), record, datum);
  std::string file(kMagic);
  EncodeDatum(MetadataSchema(), {{"avro.schema", schema.dump()}}, file);
  file += sync_marker;
  PutZigZag(file, 1);
  PutString(file, datum);
  return file + sync_marker;
}

}  // namespace lakedex::avro
