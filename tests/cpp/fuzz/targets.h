#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// A target for each parser of ours. `make fuzz` runs them under libFuzzer, and the tests replay what it has found.
namespace lakedex::fuzz {

struct Target {
  /// It may throw anything. It must not crash, hang, or take memory out of proportion.
  std::function<void(std::string_view input)> run;
  /// Valid inputs, from our own writers or from tests/data.
  std::function<std::vector<std::string>()> seeds;
};

using Targets = std::map<std::string, Target>;

/// Those that take the bytes of one file or one piece of text.
Targets ParserTargets();
/// Those that replace one file of a table, which is then read. The input's first byte says which.
Targets TableTargets();

inline Targets AllTargets() {
  Targets targets = ParserTargets();
  targets.merge(TableTargets());
  return targets;
}

/// The tests' data file, or all under a folder of them.
std::vector<std::string> DataFiles(const std::string& path);

}  // namespace lakedex::fuzz
