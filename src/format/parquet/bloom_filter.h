#pragma once

#include <string>

#include "format/parquet/file.h"
#include "format/parquet/leaf_rows.h"

/// The bloom filters that a writer may give column chunks.
namespace lakedex::pq {

bool HasBloomFilter(const thrift::Value& chunk);
/// With its header; empty if the chunk has none.
std::string ReadBloomFilter(const File& file, const thrift::Value& chunk);
std::string BuildBloomFilter(const Values& values);
/// False only if the chunk, which has a filter, holds none of the values.
bool MayHoldAny(const File& file, const thrift::Value& chunk, const Values& values);

}  // namespace lakedex::pq
