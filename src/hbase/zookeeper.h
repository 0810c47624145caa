#pragma once

#include <span>

#include "storage/socket.h"

namespace lakedex::hbase {

/// The server that has a `role`, "meta-region-server" or "master", from the first member of the quorum that answers.
/// `root` is HBase's node, as "/hbase".
Address FindServer(std::span<const Address> quorum, const std::string& root, const std::string& role,
                   std::chrono::milliseconds timeout);

}  // namespace lakedex::hbase
