#pragma once

#include <arrow/result.h>
#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "lakedex/error.h"

namespace lakedex {

template <typename... Args>
[[noreturn]] void Fail(ErrorKind kind, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(kind, fmt::format(message, std::forward<Args>(args)...));
}

/// Refuses the user's rows or options.
template <typename... Args>
[[noreturn]] void Reject(fmt::format_string<Args...> message, Args&&... args) {
  Fail(ErrorKind::kInvalidArgument, message, std::forward<Args>(args)...);
}

/// Throws a failed status; one made by ToStatus() keeps its kind.
void Check(const arrow::Status& status, ErrorKind kind = ErrorKind::kIo);

template <typename T>
T Unwrap(arrow::Result<T> result, ErrorKind kind = ErrorKind::kIo) {
  Check(result.status(), kind);
  return std::move(result).ValueUnsafe();
}

/// The exception being handled, as an Error. One from another library gets `kind`.
Error CurrentError(ErrorKind kind);

/// Carries an Error through one of Arrow's interfaces.
arrow::Status ToStatus(const Error& error);

/// Runs `read`, and names `file` in whatever it throws.
template <typename Function>
auto Reading(std::string_view file, Function&& read, ErrorKind kind = ErrorKind::kCorrupt) {
  try {
    return std::forward<Function>(read)();
  } catch (...) {
    const Error error = CurrentError(kind);
    if (std::string_view(error.what()).find(file) != std::string_view::npos) throw Error(error);
    Fail(error.kind(), "cannot read {}: {}", file, error.what());
  }
}

/// Runs `work` on a piece of some rows, whose errors count from the start of the piece.
template <typename Function>
auto AfterRows(int64_t rows_before, Function&& work) {
  try {
    return std::forward<Function>(work)();
  } catch (const Error& error) {
    if (rows_before == 0 || error.kind() != ErrorKind::kInvalidArgument) throw;
    Reject("after the first {} rows: {}", rows_before, error.what());
  }
}

}  // namespace lakedex
