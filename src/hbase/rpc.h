#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "format/protobuf.h"
#include "storage/socket.h"

namespace lakedex::hbase {

/// Calls one service of servers, with simple authentication, over connections that it keeps open. Thread-safe.
class Rpc {
 public:
  Rpc(std::string service, std::chrono::milliseconds timeout) : service_(std::move(service)), timeout_(timeout) {}

  /// The bytes of the response message. Throws a Setback if the same call may yet succeed.
  std::string Call(const Address& server, std::string_view method, const protobuf::Builder& request);

 private:
  Socket Borrow(const Address& server);

  std::string service_;
  std::chrono::milliseconds timeout_;
  std::mutex mutex_;
  std::multimap<Address, Socket> idle_;
  std::atomic<uint32_t> calls_ = 0;
};

/// Throws what a server reported: a Setback, unless trying again is of no use.
[[noreturn]] void ThrowFailure(const Address& server, const protobuf::Message& failure);

}  // namespace lakedex::hbase
