#pragma once

#include <optional>
#include <string_view>

#include "storage/storage.h"

namespace lakedex::hadoop {

/// One of Hadoop's compression codecs, for reading. Thread-safe.
class Codec {
 public:
  /// Throws, listing the known ones, if there is no such class.
  static Codec OfClass(std::string_view java_class);
  /// The one that a file's extension names.
  static std::optional<Codec> OfFile(std::string_view name);

  BufferPtr Decompress(std::string_view stored) const;

 private:
  explicit Codec(size_t index) : index_(index) {}

  size_t index_;
};

}  // namespace lakedex::hadoop
