#pragma once

#include <arrow/status.h>

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// A target for each parser of ours. `make fuzz` runs them under libFuzzer, and the tests replay what it has found.
namespace lakedex::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  /// It may throw anything. It must not crash, hang, or take memory out of proportion.
  std::function<void(std::string_view input)> run;
  /// Valid inputs, from our own writers or from tests/data.
  std::function<Seeds()> seeds;
};

using Targets = std::map<std::string, Target>;

/// Those that take the bytes of one file or one piece of text.
Targets ParserTargets();
/// Those for what Hive has: its files, types and statements, and its metastore's answers.
Targets HiveTargets();
/// Those for the files and streams that users write from.
Targets InputTargets();
/// Those that replace one file of a table, which is then read. The input's first byte says which.
Targets TableTargets();

inline Targets AllTargets() {
  Targets targets = ParserTargets();
  for (Targets more : {HiveTargets(), InputTargets(), TableTargets()}) targets.merge(more);
  return targets;
}

inline std::function<Seeds()> Texts(const Seeds& seeds) {
  return [=] { return seeds; };
}

/// What a parser accepts must be safe for Arrow to read.
inline void Require(const arrow::Status& is_valid) {
  if (!is_valid.ok()) is_valid.Abort();
}

/// The tests' data file, or all under a folder of them.
std::vector<std::string> DataFiles(const std::string& path);

}  // namespace lakedex::fuzz
