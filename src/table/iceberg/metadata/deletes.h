#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "table/iceberg/metadata/manifest.h"

namespace lakedex::iceberg {

/// A snapshot's delete files, and what they do to each data file. Thread-safe.
class Deletes {
 public:
  /// `table` outlives it.
  Deletes(const TableMetadata& table, const std::vector<Entry>& files);
  Deletes(const Deletes&) = delete;
  Deletes& operator=(const Deletes&) = delete;
  ~Deletes();

  /// Ascending positions.
  std::vector<int64_t> RowsDeletedFrom(const Entry& data) const;
  /// An estimate, which is 0 only if no row is. It reads nothing.
  int64_t MostRowsDeletedFrom(const Entry& data) const;
  /// Text that changes whenever those rows may. It reads nothing.
  std::string Describe(const Entry& data) const;

 private:
  class EqualityGroup;

  std::vector<const Entry*> PositionDeletesOf(const Entry& data) const;
  std::vector<EqualityGroup*> EqualitiesOf(const Entry& data) const;
  std::vector<int64_t> ReadPositionDeletes(const Entry& data) const;

  const TableMetadata& table_;
  std::multimap<std::string, Entry, std::less<>> by_data_path_;  ///< Vectors, and position deletes for one file.
  std::multimap<std::string, Entry> by_partition_;               ///< The other position deletes.
  /// By partition, empty for all of them; then by the columns that they match.
  std::map<std::string, std::map<std::vector<int32_t>, std::unique_ptr<EqualityGroup>>> equalities_;
};

}  // namespace lakedex::iceberg
