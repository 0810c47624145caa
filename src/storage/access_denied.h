#pragma once

#include <string>

#include "lakedex/error.h"

namespace lakedex {

/// The store knows who asks, and does not allow it. Code that only looks around may go on without the answer.
class AccessDenied : public Error {
 public:
  explicit AccessDenied(const std::string& message) : Error(ErrorKind::kIo, message) {}
};

}  // namespace lakedex
