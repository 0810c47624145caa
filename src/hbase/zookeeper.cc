#include "hbase/zookeeper.h"

#include "base/bytes.h"
#include "base/errors.h"
#include "base/text.h"
#include "format/protobuf.h"

namespace lakedex::hbase {
namespace {

constexpr int32_t kGetData = 4;
constexpr int32_t kCloseSession = -11;
constexpr int32_t kNoNode = -101;
constexpr int32_t kSessionMillis = 10'000;

void PutSized(std::string& out, std::string_view bytes) {
  PutBigEndian(out, static_cast<int32_t>(bytes.size()));
  out.append(bytes);
}

std::string RequestHeader(int32_t id, int32_t operation) {
  std::string header;
  PutBigEndian(header, id);
  PutBigEndian(header, operation);
  return header;
}

void OpenSession(Socket& socket) {
  std::string request;
  PutBigEndian<int32_t>(request, 0);  // Protocol version
  PutBigEndian<int64_t>(request, 0);  // Last transaction seen
  PutBigEndian(request, kSessionMillis);
  PutBigEndian<int64_t>(request, 0);  // No session to resume, and so a blank password
  PutSized(request, std::string(16, '\0'));
  socket.Send(request);
  socket.Receive();
}

std::string ReadNode(Socket& socket, const std::string& path) {
  OpenSession(socket);
  std::string request = RequestHeader(1, kGetData);
  PutSized(request, path);
  socket.Send(request + '\0');  // No watch
  const std::string reply = socket.Receive();
  socket.Send(RequestHeader(2, kCloseSession));
  socket.Receive();

  ByteReader in(reply);
  in.Take(sizeof(int32_t) + sizeof(int64_t));  // Request and transaction ids
  const auto error = in.BigEndian<int32_t>();
  if (error == kNoNode) {
    throw Setback(fmt::format("{} has no node {}: HBase is not up, or hoodie.index.hbase.zknode.path is wrong",
                              socket.address().ToString(), path));
  }
  if (error != 0) throw Setback(fmt::format("{} gave error {} for {}", socket.address().ToString(), error, path));
  return std::string(in.Take(in.BigEndian<uint32_t>()));
}

/// A node is 0xFF and its writer's name, then "PBUF" and a message that starts with a server's host and port.
Address ServerIn(std::string_view node) {
  ByteReader in(node);
  if (node.starts_with('\xff')) {
    in.Byte();
    in.Take(in.BigEndian<uint32_t>());
  }
  if (in.Take(4) != "PBUF") Fail(ErrorKind::kCorrupt, "the node is not one of HBase's");
  const protobuf::Message server = protobuf::Message(in.rest()).Child(1);
  return {.host = std::string(server.Bytes(1)), .port = static_cast<int64_t>(server.Number(2))};
}

}  // namespace

Address FindServer(std::span<const Address> quorum, const std::string& root, const std::string& role,
                   std::chrono::milliseconds timeout) {
  std::vector<std::string> failures;
  for (const Address& member : quorum) {
    try {
      Socket socket(member, timeout);
      return ServerIn(ReadNode(socket, root + (root.ends_with('/') ? "" : "/") + role));
    } catch (const Setback& setback) {
      failures.emplace_back(setback.what());
    } catch (const Error& error) {
      failures.push_back(fmt::format("{}: {}", member.ToString(), error.what()));
    }
  }
  throw Setback("ZooKeeper at " + Join(failures, "; "));
}

}  // namespace lakedex::hbase
