#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/option_values.h"
#include "storage/lock_wait.h"
#include "write/core/writable_table.h"

namespace lakedex {

/// How long a writer goes on planning again after lost races.
class Patience {
 public:
  explicit Patience(const Options& options) : limit_(IntegerOption(options, kLockWaitOption, 0).value_or(60'000)) {}

  bool has_lost() const { return first_loss_.has_value(); }
  /// From now on, a lost race is a conflict at once.
  void End() { limit_ = {}; }

  /// Throws a conflict if there has been too long since the first loss.
  void Lose(std::string_view table, const LostRace& race) {
    const auto now = std::chrono::steady_clock::now();
    if (!first_loss_) first_loss_ = now;
    if (std::chrono::floor<std::chrono::milliseconds>(now - *first_loss_) < limit_) return;
    Fail(ErrorKind::kConflict, "cannot write to {}: {}. Nothing was committed. Try again later, or raise {}.", table,
         race.cause, kLockWaitOption);
  }

  void Wait() { backoff_.Wait(); }

 private:
  std::chrono::milliseconds limit_;
  std::optional<std::chrono::steady_clock::time_point> first_loss_;
  Backoff backoff_{std::chrono::milliseconds(2), std::chrono::milliseconds(1000)};
};

}  // namespace lakedex
