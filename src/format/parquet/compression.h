#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <string>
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
  /// Gzip has Hadoop's level, unless `is_hasty`.
  explicit Compression(Codec codec, bool is_hasty = false);

  Codec codec() const { return codec_; }
  /// The result lasts until the next call, or as long as `raw`.
  std::string_view Compress(std::string_view raw);
  BufferPtr Decompress(const BufferPtr& stored, int64_t raw_bytes);

 private:
  Codec codec_;
  int gzip_level_;
  std::string gzipped_;
  std::shared_ptr<arrow::util::Codec> implementation_;
  BufferPtr scratch_;
};

}  // namespace lakedex::pq
