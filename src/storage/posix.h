#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace lakedex {

/// Throws "cannot <action> <target>: <errno's text>".
[[noreturn]] void FailWithErrno(std::string_view action, std::string_view target);

/// Whether an errno means that there is no such file.
bool IsAbsent(int error);

/// As rename(), but it fails with EEXIST rather than replace a file. `from` may remain.
int MoveIfAbsent(const char* from, const char* to);

/// Owns a file descriptor; -1 is none.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

}  // namespace lakedex
