#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace lakedex {

/// A part of a call that may take long; see ProgressBars. The terminal has one line for it, which goes to the first
/// step that has more than one thing to do. Thread-safe.
class Step {
 public:
  /// For a stream of rows, whose end is not known.
  static constexpr int64_t kSomeRows = INT64_MAX;

  /// `name` is a literal, such as "write files".
  Step(std::string_view name, int64_t total);
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step();

  void Advance(int64_t done = 1);

 private:
  using Clock = std::chrono::steady_clock;

  std::string_view name_;
  int64_t total_;
  bool has_line_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  int64_t done_ = 0;
  Clock::time_point drawn_at_;
};

}  // namespace lakedex
