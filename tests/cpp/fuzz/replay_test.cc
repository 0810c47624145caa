#include <gmock/gmock.h>

#include "fuzz/targets.h"

namespace lakedex::fuzz {
namespace {

class FuzzTarget : public testing::TestWithParam<std::string> {
 protected:
  const Target target_ = AllTargets().at(GetParam());
};

/// Or the fuzzer would start from inputs that get nowhere.
TEST_P(FuzzTarget, AcceptsItsFirstSeed) { EXPECT_NO_THROW(target_.run(target_.seeds().at(0))); }

/// Each input in tests/data/fuzz once crashed, hung or took too much memory.
TEST(FuzzFindings, AreRefusedOrRead) {
  size_t findings = 0;
  for (const auto& [name, target] : AllTargets()) {
    for (const std::string& input : DataFiles("fuzz/" + name)) {
      ++findings;
      try {
        target.run(input);
      } catch (const std::exception& error) {
        EXPECT_STRNE(error.what(), std::bad_alloc().what()) << name;
      }
    }
  }
  EXPECT_GT(findings, 0);
}

std::vector<std::string> TargetNames() {
  std::vector<std::string> names;
  for (const auto& [name, target] : AllTargets()) names.push_back(name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Every, FuzzTarget, testing::ValuesIn(TargetNames()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace lakedex::fuzz
