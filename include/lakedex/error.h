#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lakedex {

enum class ErrorKind : uint8_t {
  kInvalidArgument,  ///< The rows or the options are at fault.
  kNotFound,         ///< No such table, file or version.
  kUnsupported,      ///< The table or the request uses a feature that lakedex lacks.
  kCorrupt,          ///< A stored file is damaged or missing.
  kIo,               ///< Storage or a service failed.
  kConflict,         ///< Another writer is in the way; the same call may succeed later.
  kCommitUnknown,    ///< The commit may have landed. Look at the history before writing again.
  kInterrupted,      ///< The caller asked to stop; see Interruptible.
};

/// A stable name for scripts, such as "invalid_argument".
std::string_view Name(ErrorKind kind);

/// Every failure in lakedex. Unless the kind is kCommitUnknown, the table's rows are as they were.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// " Did you mean 'x'?" for the candidate closest to `name`, or nothing if none is close.
std::string DidYouMean(std::string_view name, std::span<const std::string> candidates);

}  // namespace lakedex
