#pragma once

#include "base/errors.h"

namespace lakedex {

/// Whatever a library under us throws, our callers get an Error.
template <typename Function>
auto Guarded(const Function& function) {
  try {
    return function();
  } catch (...) {
    throw CurrentError(ErrorKind::kIo);
  }
}

}  // namespace lakedex
