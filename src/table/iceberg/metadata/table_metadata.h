#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "format/avro/schema.h"
#include "lakedex/commit.h"
#include "lakedex/options.h"

namespace lakedex::iceberg {

inline constexpr const char* kFormat = "iceberg";
inline constexpr std::string_view kMetadataFolder = "metadata";
inline constexpr const char* kMainBranch = "main";
/// The folders from which the table was moved or copied before lakedex wrote to it, as a JSON list.
inline constexpr const char* kFormerFoldersProperty = "lakedex.former.folders.1";

struct StoredMetadata {
  /// Plain or gzipped.
  static StoredMetadata Read(const std::string& file, const Options& options);

  std::string file;  ///< Empty for a table that is yet to be created.
  Json json;
};

/// One metadata file of a table. Its accessors throw whatever the JSON library does; see Reading().
class TableMetadata {
 public:
  struct Chosen {
    const Json* snapshot = nullptr;  ///< Null if the table has none yet.
    const Json* schema = nullptr;
  };

  TableMetadata(StoredMetadata stored, Options options);
  TableMetadata(const TableMetadata&) = delete;
  TableMetadata& operator=(const TableMetadata&) = delete;

  const std::string& file() const { return stored_.file; }
  /// With the members that format version 1 may leave out.
  const Json& json() const { return stored_.json; }
  const Options& options() const { return options_; }
  const Options& properties() const { return properties_; }
  int format_version() const { return json().at("format-version"); }
  std::string uuid() const { return json().value("table-uuid", ""); }
  /// Where the table is now, which is not where it says if it was moved or copied.
  const std::string& folder() const { return folder_; }
  bool has_moved() const { return has_moved_; }

  /// Null if there is none.
  const Json* FindSnapshot(const Json& id) const;
  const Json* HeadOf(const std::string& reference) const;
  /// The snapshot, if there is one, and then its parent and so on, for as long as they have not expired.
  std::vector<const Json*> Ancestry(const Json* snapshot) const;
  Chosen Choose(const std::optional<Version>& as_of) const;
  /// With no snapshot, the current one.
  const Json& SchemaOf(const Json* snapshot) const;
  /// Newest first.
  std::vector<const Json*> Schemas() const;
  /// The list of a partition spec's fields.
  const Json& Spec(int64_t id) const;
  /// Null if the table has none.
  Json NameMapping() const;
  std::vector<HistoryEntry> History() const;

  /// Where a file is now, given the path that the table wrote before it was moved or copied.
  std::string Relocate(const std::string& path) const;

 private:
  void FindFolder();
  const Json& SnapshotAt(int64_t millis) const;

  StoredMetadata stored_;
  Options options_;
  Options properties_;
  std::unordered_map<int64_t, const Json*> snapshots_;
  std::vector<std::string> stated_folders_;  ///< Those that its paths start with.
  std::string folder_;
  bool has_moved_ = false;
};

/// Whether an entry of a snapshot's summary is one that engines write by themselves.
bool IsEnginesEntry(std::string_view name);

}  // namespace lakedex::iceberg
