#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "table/delta/log/table_version.h"
#include "write/files/file_options.h"

namespace lakedex::delta {

namespace property {
inline constexpr const char* kVectors = "delta.enableDeletionVectors";
inline constexpr const char* kMaxColumnId = "delta.columnMapping.maxColumnId";
inline constexpr const char* kFileRetention = "delta.deletedFileRetentionDuration";
inline constexpr const char* kLogRetention = "delta.logRetentionDuration";
inline constexpr const char* kStatisticsColumns = "delta.dataSkippingStatsColumns";
inline constexpr const char* kRowIdColumn = "delta.rowTracking.materializedRowIdColumnName";
inline constexpr const char* kRowVersionColumn = "delta.rowTracking.materializedRowCommitVersionColumnName";
inline constexpr std::string_view kConstraintPrefix = "delta.constraints.";
}  // namespace property

/// What a table's protocol and properties ask of a writer.
class Features {
 public:
  Features(const Json& protocol, const Json& metadata);
  explicit Features(const TableVersion& table) : Features(table.protocol(), table.metadata()) {}

  /// Throws, naming it, for a writer feature that we lack.
  void CheckWritable(const std::string& table) const;

  const Options& properties() const { return properties_; }
  bool Has(const std::string& feature) const { return listed_.contains(feature); }
  bool IsOn(std::string_view property, bool by_default = false) const;

  bool is_ours() const { return properties_.contains(kOursProperty); }
  bool is_append_only() const { return IsOn("delta.appendOnly"); }
  bool is_mapped() const;
  bool uses_vectors() const { return Has("deletionVectors") && IsOn(property::kVectors); }
  bool records_changes() const { return Has("changeDataFeed") && IsOn("delta.enableChangeDataFeed"); }
  bool numbers_rows() const { return Has("rowTracking") && !IsOn("delta.rowTrackingSuspended"); }
  bool tracks_rows() const { return numbers_rows() && IsOn("delta.enableRowTracking"); }
  bool stamps_commits() const { return Has("inCommitTimestamp") && IsOn("delta.enableInCommitTimestamps"); }

  /// The protocol with this feature too.
  /// Null if the table can have these properties as it is. Throws for one that would need its rows looked at.
  Json ProtocolToSet(const Options& properties) const;
  Json ProtocolWith(const std::string& feature) const;

 private:
  int writer_version_;
  std::set<std::string> listed_;  ///< With those that an older protocol implies.
  Options properties_;
};

/// The least protocol that a new table with these properties needs. Throws for a property that lakedex does not set.
Json ProtocolFor(const Options& properties);

/// The milliseconds of a text such as "interval 7 days"; absent if the property is.
std::optional<int64_t> DurationOf(const Options& properties, std::string_view name);

/// The physical names of the columns by which the table is clustered, with dots between those of a struct.
std::vector<std::string> ClusteringColumnsOf(const TableVersion& table);

}  // namespace lakedex::delta
