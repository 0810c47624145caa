#include "format/parquet/bloom_filter.h"

#include <arrow/io/memory.h>
#include <parquet/bloom_filter.h>
#include <parquet/exception.h>
#include <parquet/properties.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/errors.h"
#include "format/parquet/spec.h"

namespace lakedex::pq {

bool HasBloomFilter(const thrift::Value& chunk) { return chunk[chunk::kMeta].NumberOr(chunk_meta::kBloomAt, 0) > 0; }

/// Older writers do not state the length.
std::string ReadBloomFilter(const File& file, const thrift::Value& chunk) {
  constexpr int64_t kMaxHeaderBytes = 256;
  if (!HasBloomFilter(chunk)) return "";
  const int64_t at = chunk[chunk::kMeta][chunk_meta::kBloomAt].number();
  int64_t length = chunk[chunk::kMeta].NumberOr(chunk_meta::kBloomBytes, 0);
  if (length <= 0) {
    const BufferPtr start = ReadRange(file.input(), at, std::min(kMaxHeaderBytes, Unwrap(file.input().GetSize()) - at));
    ByteReader in{std::string_view(*start)};
    length = std::clamp<int64_t>(thrift::Value::Parse(in)[bloom_header::kBytes].number(), 0, INT32_MAX);
    length += start->size() - std::ssize(in.rest());
  }
  return ReadRange(file.input(), at, length)->ToString();
}

std::string BuildBloomFilter(const Values& values) {
  constexpr double kErrorRate = 0.01;
  parquet::BlockSplitBloomFilter filter;
  filter.Init(parquet::BlockSplitBloomFilter::OptimalNumOfBytes(static_cast<uint32_t>(values.size()), kErrorRate));
  for (int64_t i = 0; i < values.size(); ++i) filter.InsertHash(filter.Hash(values[i]));
  filter.FoldToTargetFpp(kErrorRate);
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  filter.WriteTo(out.get());
  return Unwrap(out->Finish())->ToString();
}

bool MayHoldAny(const File& file, const thrift::Value& chunk, const Values& values) {
  const BufferPtr stored = arrow::Buffer::FromString(ReadBloomFilter(file, chunk));
  try {
    arrow::io::BufferReader in(stored);
    const auto filter =
        parquet::BlockSplitBloomFilter::Deserialize(parquet::default_reader_properties(), &in, stored->size());
    for (int64_t i = 0; i < values.size(); ++i) {
      if (filter.FindHash(filter.Hash(values[i]))) return true;
    }
    return false;
  } catch (const parquet::ParquetException&) {
    return true;  // It is of a kind that came later.
  }
}

}  // namespace lakedex::pq
