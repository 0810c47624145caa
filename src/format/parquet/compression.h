#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "format/parquet/spec.h"
#include "storage/storage.h"

namespace arrow::util {
class Codec;
}

namespace lakedex::pq {

/// By Hudi's name for it, in lower case.
std::optional<Codec> FindCodec(std::string_view name);

/// For one thread at a time.
class Compression {
 public:
  explicit Compression(Codec codec);

  Codec codec() const { return codec_; }
  /// The result lasts until the next call, or as long as `raw`.
  std::string_view Compress(std::string_view raw);
  BufferPtr Decompress(const BufferPtr& stored, int64_t raw_bytes);

 private:
  Codec codec_;
  std::shared_ptr<arrow::util::Codec> implementation_;
  BufferPtr scratch_;
};

}  // namespace lakedex::pq
