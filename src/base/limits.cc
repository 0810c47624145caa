#include "base/limits.h"

#include <arrow/memory_pool.h>
#include <arrow/util/thread_pool.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <utility>

#include "base/errors.h"
#include "base/fork.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex {
namespace {

constexpr int64_t kMinMemoryBytes = 64'000'000;
/// About what a thread needs to decode or splice a row group.
constexpr int64_t kThreadBytes = 200'000'000;
constexpr int64_t kMaxThreads = 1024;

thread_local LimitsPtr current_limits;

/// The least of the machine's memory, and of the limits of this process's control group and those above it.
int64_t AllowedMemory() {
  int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    for (std::string group = line.substr(line.find('/')) + "/"; !group.empty(); group.resize(group.rfind('/') + 1)) {
      std::ifstream file(is_version_2 ? "/sys/fs/cgroup" + group + "memory.max"
                                      : "/sys/fs/cgroup/memory" + group + "memory.limit_in_bytes");
      if (int64_t limit = 0; file >> limit) bytes = std::min(bytes, limit);
      group.pop_back();
    }
  }
  return bytes;
}

std::optional<int64_t> SizeOption(const Options& options, std::string_view name) {
  static const std::map<std::string, double> kUnits = {
      {"", 1},         {"b", 1},        {"kb", 1e3},     {"mb", 1e6},   {"gb", 1e9},   {"tb", 1e12},  {"kib", 0x1p10},
      {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}, {"k", 0x1p10}, {"m", 0x1p20}, {"g", 0x1p30}, {"t", 0x1p40}};
  const std::optional<std::string> text = TextOption(options, name);
  if (!text) return std::nullopt;
  char* end = nullptr;
  const double number = std::strtod(text->c_str(), &end);
  const auto unit = kUnits.find(Lower(Trim(end)));
  const double bytes = unit == kUnits.end() ? 0 : number * unit->second;
  if (bytes >= 1 && bytes <= 0x1p60) return static_cast<int64_t>(bytes);
  Reject("{} is a size, such as 500MB or 2GiB, not '{}'", name, *text);
}

}  // namespace

Limits::Limits(const Options& options) {
  const LimitScope working(current_limits);  // A child forked while a static is being made would wait for it forever.
  static const int64_t kDefaultBytes = std::max(AllowedMemory() / 2, kMinMemoryBytes);
  const Options given =
      WithEnvironment(options, {kMemoryLimitOption, kThreadsOption, kSpillBytesOption, kSpillFolderOption});
  memory_bytes = SizeOption(given, kMemoryLimitOption).value_or(kDefaultBytes);
  if (memory_bytes < kMinMemoryBytes)
    Reject("a memory limit of {} bytes is too low. Give a unit, and at least 64MB.", memory_bytes);
  spill_bytes = SizeOption(given, kSpillBytesOption).value_or(memory_bytes * 2 / 5);
  const int64_t affordable = std::clamp<int64_t>(memory_bytes / kThreadBytes, 1, arrow::GetCpuThreadPoolCapacity());
  threads = std::min(IntegerOption(given, kThreadsOption, 1).value_or(affordable), kMaxThreads);
  const char* temporary = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  // Unlike /tmp, it is seldom in memory.
  spill_folder = TextOption(given, kSpillFolderOption)
                     .value_or(temporary != nullptr && *temporary != '\0' ? temporary : "/var/tmp");
}

const LimitsPtr& CurrentLimits() {
  if (current_limits) return current_limits;
  static const LimitsPtr kDefaults = std::make_shared<const Limits>(Options());
  return kDefaults;
}

LimitScope::LimitScope(LimitsPtr limits) : outer_(std::exchange(current_limits, std::move(limits))) { BeginWork(); }

LimitScope::~LimitScope() {
  current_limits = std::move(outer_);
  EndWork();
}

void ReleaseFreedMemory() {
  arrow::default_memory_pool()->ReleaseUnused();
  malloc_trim(0);
}

}  // namespace lakedex
