#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lakedex/check.h"
#include "table/hudi/metadata/records.h"

namespace lakedex::hudi::check {

namespace kind {
inline constexpr const char *kMissingFile = "missing_file", *kMissingMarker = "missing_marker",
                            *kDamagedFile = "damaged_file", *kDoubledKey = "doubled_key",
                            *kWrongBucket = "wrong_bucket", *kKeyFooter = "key_footer", *kFileList = "file_list",
                            *kRecordIndex = "record_index", *kIndexEntry = "index_entry";
}

/// A row, by its place among the live rows of its file group. With no logs, that is its position in the base file.
struct RowPlace {
  GroupId group;
  int64_t position = 0;
};

/// What a survey of a table found: the report, and the details that a repair needs.
struct Findings {
  /// Counts one more fault. `describe` is called for the first of its kind at `path`.
  void Add(const char* kind, const std::string& path, const std::function<std::string()>& describe);
  bool Has(std::string_view kind) const;

  CheckReport report;
  std::map<std::pair<std::string, std::string>, std::vector<RowPlace>> doubled;  ///< By scope of uniqueness and key.
  std::map<GroupId, std::vector<int64_t>> misplaced;
  std::set<GroupId> bad_footers;
  std::map<GroupId, std::vector<std::string>> unindexed;  ///< Keys that the index does not lead to their group.

 private:
  std::map<std::pair<std::string_view, std::string>, size_t> problem_numbers_;
};

}  // namespace lakedex::hudi::check
