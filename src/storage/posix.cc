#include "storage/posix.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/errors.h"

namespace lakedex {

void FailWithErrno(std::string_view action, std::string_view target) {
  const int code = errno;
  Fail(code == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "cannot {} {}: {}", action, target,
       std::generic_category().message(code));
}

bool IsAbsent(int error) { return error == ENOENT || error == ENOTDIR; }

int MoveIfAbsent(const char* from, const char* to) {
  const int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
  return result != 0 && errno == EINVAL ? link(from, to) : result;  // NFS has only the older way.
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

}  // namespace lakedex
