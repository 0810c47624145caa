#include "storage/posix.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/errors.h"

namespace lakedex {

void FailWithErrno(std::string_view action, std::string_view target) {
  const int code = errno;
  Fail(code == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "cannot {} {}: {}", action, target,
       std::generic_category().message(code));
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

}  // namespace lakedex
