#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/value.h"
#include "lakedex/source.h"
#include "table/iceberg/metadata/partition_spec.h"
#include "table/iceberg/metadata/table_metadata.h"

namespace lakedex::iceberg {

/// The records of an Avro file, still encoded.
struct Datums {
  std::vector<Json> Decode() const;

  avro::SchemaPtr schema;
  std::string bytes;
  int64_t count = 0;
};

/// An entry of a manifest list.
struct ManifestFile {
  std::string location;
  std::optional<int64_t> spec_id;  ///< These two are absent if a version 1 snapshot lists its manifests itself.
  std::optional<int64_t> size_bytes;
  int64_t sequence = 0;
  std::optional<int64_t> first_row_id;
  std::vector<PartitionSummary> partitions;  ///< By partition field; may be empty.
};

struct ManifestList {
  std::vector<ManifestFile> files;
  Datums stored;  ///< One for each, unless the snapshot lists them itself.
};

ManifestList ListManifests(const TableMetadata& table, const Json& snapshot);

/// The field ids of the two columns of position deletes.
inline constexpr int32_t kPathId = 2147483546;
inline constexpr int32_t kPositionId = 2147483545;

enum class Content : uint8_t { kData, kPositionDeletes, kEqualityDeletes };

/// The columns of a manifest, which its entries share.
struct ManifestColumns;

/// A live file in a manifest.
class Entry {
 public:
  Entry(std::shared_ptr<const ManifestColumns> columns, int64_t row) : columns_(std::move(columns)), row_(row) {}

  auto operator<=>(const Entry&) const = default;

  /// Its place in its manifest.
  int64_t row() const { return row_; }
  Content content() const;
  /// As written, which is how delete files refer to it.
  std::string_view path() const;
  SplitFile File(const TableMetadata& table) const;
  int64_t sequence() const;
  int64_t rows() const;
  int64_t size_bytes() const;
  bool is_vector() const;
  /// Absent if it inherits one.
  std::optional<int64_t> first_row_id() const;

  const PartitionSpec& spec() const;
  /// One row.
  ArrayPtr PartitionValue(size_t field) const;
  /// Equal for two entries if their specs and their partition values are.
  std::string PartitionKey() const;

  ColumnStatistics Statistics(int32_t field_id, const TypePtr& type) const;

  std::vector<int32_t> EqualityIds() const;
  /// Empty unless position deletes are all for one data file, and their entry shows it.
  std::string_view referenced_path() const;
  /// Of a deletion vector within its Puffin file.
  std::optional<int64_t> content_offset() const;

 private:
  std::shared_ptr<const ManifestColumns> columns_;
  int64_t row_;
};

struct Manifest {
  std::vector<Entry> entries;
  Datums stored;  ///< With the entries of deleted files.
};

Manifest ReadManifest(const TableMetadata& table, const ManifestFile& manifest);

}  // namespace lakedex::iceberg
