#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/table.h"

/// A table of a few rows on a SimulatedDisk, with the text columns `id`, `part` and `value`.
namespace lakedex::small_table {

inline constexpr const char* kTable = "disk://table";
inline constexpr const char* kIndex = "by_value";

struct Kind {
  std::string table_type;
  std::string index;
  int version = 9;
  std::string format = "hudi";

  std::string ToString() const;
};

std::vector<Kind> Kinds();
std::vector<Kind> DeltaKinds();
std::vector<Kind> IcebergKinds();

inline const Options kNoServices = {{"hoodie.table.services.enabled", "false"}};
/// Whatever can follow a write does, but for archiving.
inline const Options kAllServices = {{"hoodie.compact.inline.max.delta.commits", "1"},
                                     {"hoodie.clean.fileversions.retained", "1"},
                                     {"hoodie.metadata.compact.max.delta.commits", "2"}};

inline Options NoRetention(const Kind& kind) {
  if (kind.format == "iceberg") return {{"history.expire.max-snapshot-age-ms", "0"}};
  return {{"delta.deletedFileRetentionDuration", "interval 0 seconds"}};
}

/// `rows` is a JSON array of arrays.
Commit Put(const Kind& kind, std::string_view rows, const std::string& operation = "upsert",
           Options options = kNoServices);
Table Open(const Options& options = kNoServices);

/// The value of each row, which no other row has.
using Rows = std::multiset<std::string>;

Rows ValuesOf(const Scan& scan);

}  // namespace lakedex::small_table
