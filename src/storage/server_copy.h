#pragma once

#include <cstdint>

#include "storage/storage.h"

namespace lakedex {

/// A new file whose Copy() may leave a range on the server, if the range is long enough. Ranges that follow each other
/// in the source count as one.
class ServerCopyingFile : public OutputFile {
 public:
  /// The length from which a range is copied there; 0 if none is.
  virtual int64_t least_copy_bytes() const = 0;
};

/// The same for any file.
inline int64_t LeastServerCopyBytes(const OutputFile& file) {
  const auto* copying = dynamic_cast<const ServerCopyingFile*>(&file);
  return copying != nullptr ? copying->least_copy_bytes() : 0;
}

}  // namespace lakedex
