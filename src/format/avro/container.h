#pragma once

#include <map>
#include <span>
#include <string>

#include "base/bytes.h"
#include "format/avro/schema.h"

namespace lakedex::avro {

/// Reads an Avro container file block by block. It views the file's bytes.
class ContainerReader {
 public:
  struct Block {
    int64_t records = 0;
    std::string_view bytes;  ///< Valid until the next block.
  };

  explicit ContainerReader(std::string_view file);

  const SchemaPtr& schema() const { return schema_; }
  /// The header's entries, such as Iceberg's "partition-spec".
  const std::map<std::string, std::string>& metadata() const { return metadata_; }
  bool done() const { return in_.done(); }
  Block Next();

 private:
  ByteReader in_;
  std::map<std::string, std::string> metadata_;
  SchemaPtr schema_;
  std::string_view sync_marker_;
  std::string codec_;
  std::string decompressed_;
};

bool IsContainer(std::string_view file);

/// The first record of a container file.
Json ReadRecordFile(std::string_view file);
/// A container file of the records, with more entries for its header.
std::string WriteContainer(const Json& schema, std::span<const Json> records,
                           const std::map<std::string, std::string>& metadata);
/// A container file of one record.
std::string WriteRecordFile(const Json& schema, const Json& record);

}  // namespace lakedex::avro
