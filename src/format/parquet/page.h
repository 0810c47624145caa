#pragma once

#include <cstdint>

#include "format/parquet/compression.h"
#include "format/parquet/leaf_rows.h"

namespace lakedex::pq {

/// A page as it is stored, header first.
struct Page {
  BufferPtr bytes;
  PageType type = PageType::kData;
  Encoding encoding = Encoding::kPlain;
  int64_t levels = 0;     ///< Or a dictionary's entries.
  int64_t raw_bytes = 0;  ///< Before compression, with the header.
};

/// The page at the start of `bytes`.
Page ParsePage(const BufferPtr& bytes);

/// A dictionary-coded page gives its codes, checked to be under `dictionary_size`. A dictionary gives a row per entry.
/// A page that starts inside a row, as old writers allow, does not count that row.
LeafRows DecodePage(const Leaf& leaf, const Page& page, Compression& compression, int64_t dictionary_size);

/// A data page of the rows in [from, to), whose values are codes if the encoding uses a dictionary.
Page EncodeDataPage(const LeafRows& rows, Mark from, Mark to, Encoding encoding, Compression& compression);
Page EncodeDictionaryPage(const LeafRows& entries, Encoding encoding, Compression& compression);

}  // namespace lakedex::pq
