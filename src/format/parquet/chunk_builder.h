#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/parquet/dictionary.h"
#include "format/parquet/page.h"
#include "format/parquet/statistics.h"

namespace lakedex::pq {

/// Small pages are what a splice skips, and a reader too.
struct WriterOptions {
  std::optional<Codec> codec;  ///< If absent, Snappy for the chunks that it makes noticeably smaller.
  bool is_far = false;  ///< The file goes to an object store, where bytes cost more time than compressing them does.
  int64_t page_rows = 8192;
  int64_t page_bytes = 64 << 10;
  int64_t row_group_rows = 256 << 10;
  int64_t row_group_bytes = 120 << 20;  ///< In memory.
  bool use_dictionary = true;
  int64_t dictionary_bytes = 1 << 20;
};

/// A column chunk in memory, ready to be written.
struct BuiltChunk {
  /// Encodes `rows` as evenly sized pages at the end. `dictionary` is null unless their values are its codes.
  void AddPages(const LeafRows& rows, Encoding encoding, const Dictionary* dictionary, Compression& compression,
                const WriterOptions& options);
  void AddPage(Page page, int64_t rows, Statistics page_statistics);

  Codec codec = Codec::kNone;
  std::optional<Page> dictionary_page;
  std::vector<Page> pages;
  std::vector<int64_t> page_rows;
  std::vector<Statistics> statistics;
  int64_t copied_bytes = 0;  ///< Of pages taken as they were from another file.
  std::string bloom_filter;  ///< Only a chunk that succeeds one with a filter has one.
};

/// Encodes a chunk from scratch, with a dictionary if that pays.
BuiltChunk BuildChunk(const LeafRows& rows, const WriterOptions& options);
/// The same for one string in every row, in time that does not grow with the rows.
BuiltChunk BuildConstantChunk(const Leaf& leaf, std::string_view value, int64_t rows, const WriterOptions& options);

Statistics MeasurePage(const LeafRows& rows, Mark from, Mark to, const Dictionary* dictionary);

}  // namespace lakedex::pq
