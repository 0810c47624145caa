// libFuzzer's way in. LAKEDEX_FUZZ_TARGET names the target, and without it the names are listed. The seeds go to the
// folder that LAKEDEX_FUZZ_CORPUS names.

#include <arrow/util/thread_pool.h>

#include <cstdlib>
#include <fstream>
#include <iostream>

#include "fuzz/targets.h"

namespace {

lakedex::fuzz::Target target;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const lakedex::fuzz::Targets targets = lakedex::fuzz::AllTargets();
  const char* name = std::getenv("LAKEDEX_FUZZ_TARGET");
  if (name == nullptr) {
    for (const auto& entry : targets) std::cout << entry.first << std::endl;
    std::_Exit(0);
  }
  target = targets.at(name);
  if (const char* corpus = std::getenv("LAKEDEX_FUZZ_CORPUS")) {
    for (int number = 0; const std::string& seed : target.seeds())
      std::ofstream(std::string(corpus) + "/seed-" + std::to_string(number++), std::ios::binary) << seed;
  }
  return arrow::SetCpuThreadPoolCapacity(1).ok() ? 0 : 1;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    target.run({reinterpret_cast<const char*>(data), size});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): refusing the input is a right answer.
  }
  return 0;
}
