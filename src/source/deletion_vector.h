#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/options.h"

/// The bitmaps of deleted rows that Delta and Iceberg share. Each throws unless it finds `cardinality` positions.
namespace lakedex {

/// A magic number, then a Roaring bitmap.
std::vector<int64_t> ParseDeletionVector(std::string_view bytes, int64_t cardinality);

/// The reverse.
std::string ToDeletionVector(std::span<const int64_t> positions);
/// Adds a vector to a file's bytes, between its length and its checksum.
void AppendFramedVector(std::string_view vector, std::string& file);

/// Parses a vector in a file, between its length and its checksum.
std::vector<int64_t> ReadDeletionVector(const std::string& location, const Options& options, int64_t offset,
                                        int64_t cardinality);

}  // namespace lakedex
