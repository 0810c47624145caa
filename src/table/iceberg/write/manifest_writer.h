#pragma once

#include <string>
#include <vector>

#include "table/iceberg/metadata/manifest.h"
#include "table/iceberg/write/partitioning.h"

/// Manifests and their lists, from records that go by the names that the specification gives their fields.
namespace lakedex::iceberg {

enum Status : uint8_t { kExisting, kAdded, kDeleted };

/// One manifest in the making.
class ManifestWriter {
 public:
  ManifestWriter(int format_version, Partitioning partitioning, bool holds_deletes);

  /// `file` has its partition as a list of datums. It inherits its snapshot and its sequence numbers.
  void AddNew(Json file);
  /// The entries of another manifest of the same spec, in the form that Add() takes.
  std::vector<Json> EntriesOf(const Manifest& manifest) const;
  void Add(Json entry) { entries_.push_back(std::move(entry)); }

  /// Sets `listed` to the manifest's record in a list, short of its path and its first row id.
  std::string Encode(const Json& table_schema, int64_t snapshot_id, int64_t sequence, Json& listed) const;

 private:
  Json Summaries() const;

  int format_version_;
  Partitioning partitioning_;
  bool holds_deletes_;
  Json schema_;
  avro::SchemaPtr parsed_;
  std::vector<Json> entries_;
};

std::vector<Json> RecordsOf(const ManifestList& list, int format_version);
/// `snapshot` is as the table's metadata is to have it.
std::string EncodeManifestList(const std::vector<Json>& records, const Json& snapshot, int format_version);

}  // namespace lakedex::iceberg
