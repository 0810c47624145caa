#pragma once

#include "base/errors.h"
#include "base/limits.h"
#include "storage/listed_folder.h"

namespace lakedex {

/// Runs a public call within `limits`: options, or what was made of them. Whatever a library under us throws, our
/// callers get an Error.
template <typename Given, typename Function>
auto Guarded(const Given& limits, const Function& function) {
  try {
    const LimitScope scope(limits);
    return function();
  } catch (...) {
    throw CurrentError(ErrorKind::kIo);
  }
}

/// The same for a call that reads a table without its lock, and is safe to repeat.
template <typename Function>
auto GuardedRead(const Options& options, const Function& function) {
  return Guarded(options, [&] { return RestartIfOvertaken(function); });
}

}  // namespace lakedex
