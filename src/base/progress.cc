#include "base/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "lakedex/progress.h"

namespace lakedex {
namespace {

constexpr std::chrono::milliseconds kPatience(400);
constexpr std::chrono::milliseconds kRedrawPeriod(100);
constexpr int kBarWidth = 30;
constexpr const char* kEraseLine = "\r\033[K";

thread_local int open_progress_scopes = 0;
std::atomic<bool> is_line_taken = false;

bool VariableIs(const char* name, std::string_view value) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set one.
  return text != nullptr && text == value;
}

bool TakeLine() {
  return open_progress_scopes > 0 && isatty(STDERR_FILENO) != 0 && !VariableIs("LAKEDEX_PROGRESS", "0") &&
         !VariableIs("TERM", "dumb") && !is_line_taken.exchange(true);
}

std::string Describe(int64_t done, int64_t total, std::chrono::duration<double> taken) {
  if (total == Step::kSomeRows) return fmt::format(": {} so far", done);
  const double share = std::min(static_cast<double>(done) / static_cast<double>(total), 1.0);
  const std::string bar(static_cast<size_t>(share * kBarWidth), '#');
  return fmt::format(" [{:.<{}}] {:.0f}%, {:.0f} s left", bar, kBarWidth, 100 * share, taken.count() * (1 / share - 1));
}

}  // namespace

ProgressBars::ProgressBars() { ++open_progress_scopes; }

ProgressBars::~ProgressBars() { --open_progress_scopes; }

Step::Step(std::string_view name, int64_t total) : name_(name), total_(total), has_line_(total > 1 && TakeLine()) {}

Step::~Step() {
  if (drawn_at_ > start_) std::fputs(kEraseLine, stderr);
  if (has_line_) is_line_taken = false;
}

void Step::Advance(int64_t done) {
  if (!has_line_) return;
  const std::scoped_lock lock(mutex_);
  done_ += done;
  const Clock::time_point now = Clock::now();
  if (done_ == 0 || now < start_ + kPatience || now < drawn_at_ + kRedrawPeriod) return;
  drawn_at_ = now;
  std::fputs(fmt::format("{}{}{}", kEraseLine, name_, Describe(done_, total_, now - start_)).c_str(), stderr);
}

}  // namespace lakedex
