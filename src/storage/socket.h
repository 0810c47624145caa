#pragma once

#include <chrono>
#include <compare>
#include <span>
#include <string>
#include <string_view>

#include "lakedex/error.h"
#include "storage/posix.h"

namespace lakedex {

/// A failure that may pass: a lost connection, a timeout, a busy server, a region on the move.
class Setback : public Error {
 public:
  explicit Setback(const std::string& message) : Error(ErrorKind::kIo, message) {}
};

/// Who we say we are to a server, as Hadoop's clients choose it.
std::string HadoopUserName();

struct Address {
  std::string host;
  int64_t port = 0;

  /// "host", "host:port" or "[::1]:port".
  static Address Parse(std::string_view text, int64_t default_port);
  std::string ToString() const;
  auto operator<=>(const Address&) const = default;
};

/// A TCP connection. It can carry frames, each after its big-endian 32-bit length, as ZooKeeper and HBase both do.
/// Every call throws a Setback if it fails or takes longer than `timeout`; the socket is then of no more use.
class Socket {
 public:
  Socket(Address address, std::chrono::milliseconds timeout);

  const Address& address() const { return address_; }
  void SendRaw(std::string_view bytes);
  void Send(std::string_view frame);
  std::string Receive();
  /// What has come, once that is at least one byte.
  std::string ReceiveSome();

 private:
  using Deadline = std::chrono::steady_clock::time_point;

  Deadline NewDeadline() const { return std::chrono::steady_clock::now() + timeout_; }
  /// Returns 0 once the socket is ready, else an errno.
  int Await(int16_t event, Deadline deadline) const;
  size_t ReceiveInto(std::span<char> room, Deadline deadline);
  std::string ReceiveRaw(size_t size, Deadline deadline);
  [[noreturn]] void FailWith(int error_number) const;

  Address address_;
  std::chrono::milliseconds timeout_;
  Descriptor descriptor_;
};

}  // namespace lakedex
