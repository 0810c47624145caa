#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/remote_object.h"

namespace lakedex::s3 {

struct ObjectRange {
  /// Removes the first `count` bytes, or all if there are fewer, and gives them.
  ObjectRange TakeFront(int64_t count);

  std::shared_ptr<RemoteObject> object;
  int64_t offset = 0;
  int64_t length = 0;
};

/// The body of one put. Ranges of other objects are fetched only when it is about to be sent, and then all together.
class PartBuffer {
 public:
  int64_t size_bytes() const { return std::ssize(bytes_); }

  void Reserve(int64_t size_bytes) { bytes_.reserve(size_bytes); }
  void Append(std::string_view bytes) { bytes_ += bytes; }
  void Append(ObjectRange range);
  /// Fetches the ranges, and gives the whole body.
  std::string_view Fill();

 private:
  struct Hole {
    int64_t at = 0;
    ObjectRange source;
  };

  std::string bytes_;
  std::vector<Hole> holes_;
};

}  // namespace lakedex::s3
