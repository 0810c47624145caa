#include "write/core/find_faults.h"

#include "write/core/event_log.h"

namespace lakedex {
namespace {

void FindFaults(std::span<const std::string_view> lines, int64_t first, int64_t count,
                const std::function<void(int64_t, int64_t)>& check, BadLines::Faults& faults) {
  try {
    check(first, count);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidArgument) throw;
    if (count == 1) faults.emplace(lines[first], error.what());
    if (count <= 1) return;
    FindFaults(lines, first, count / 2, check, faults);
    FindFaults(lines, first + (count / 2), count - (count / 2), check, faults);
  }
}

}  // namespace

void BlameLines(std::span<const std::string_view> lines, const std::function<void(int64_t, int64_t)>& check) {
  try {
    check(0, std::ssize(lines));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidArgument) throw;
    BadLines::Faults faults;
    FindFaults(lines, 0, std::ssize(lines), check, faults);
    if (faults.empty()) throw;
    throw BadLines(std::move(faults));
  }
}

}  // namespace lakedex
