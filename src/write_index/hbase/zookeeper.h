#pragma once

#include <span>

#include "write_index/hbase/socket.h"

namespace lakedex::hbase {

/// The server of `hbase:meta`, from the first member of the quorum that answers. `root` is HBase's node, as "/hbase".
Address FindMetaServer(std::span<const Address> quorum, const std::string& root, std::chrono::milliseconds timeout);

}  // namespace lakedex::hbase
