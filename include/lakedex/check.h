#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lakedex {

/// One kind of fault in one place.
struct Problem {
  std::string kind;     ///< A stable name, such as "doubled_key". See docs/check.md.
  std::string path;     ///< The file or folder, relative to the table.
  int64_t count = 0;    ///< Of the keys or files at fault.
  std::string message;  ///< Describes the first of them.
  bool repaired = false;
};

struct CheckReport {
  bool ok = true;  ///< Whether the table is sound now: there was no problem, or each one was repaired.
  int64_t files_checked = 0;
  int64_t keys_checked = 0;
  std::vector<Problem> problems;
};

}  // namespace lakedex
