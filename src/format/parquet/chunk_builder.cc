#include "format/parquet/chunk_builder.h"

#include <arrow/buffer.h>

#include <algorithm>

namespace lakedex::pq {
namespace {

constexpr int64_t kSampleRows = 512;
constexpr int64_t kSamples = 3;

/// A page may be half as large again as the target, so that one which grew a little is not split into a crumb.
int64_t PageCount(const LeafRows& rows, const WriterOptions& options) {
  const int64_t bytes = rows.values.PlainBytes(0, rows.values.size());
  const int64_t by_rows = (rows.rows + options.page_rows / 2) / options.page_rows;
  const int64_t by_bytes = (bytes + options.page_bytes / 2) / options.page_bytes;
  return std::min(std::max({by_rows, by_bytes, int64_t{1}}), rows.rows);
}

/// Whether the codec leaves less than `share` of some sample of the rows.
bool Shrinks(const LeafRows& rows, Encoding encoding, Codec codec, double share) {
  Compression compression(codec, /*is_hasty=*/true);
  for (int64_t i = 0; i < kSamples; ++i) {
    const Mark from = rows.Skip({}, (rows.rows - kSampleRows) * i / (kSamples - 1));
    const Page page = EncodeDataPage(rows, from, rows.Skip(from, kSampleRows), encoding, compression);
    if (static_cast<double>(page.bytes->size()) < static_cast<double>(page.raw_bytes) * share) return true;
  }
  return false;
}

/// Snappy barely compresses random keys and measurements, and leaving them raw spares every later reader and splice the
/// work. Gzip does shrink random text, such as UUIDs, and unlike Zstandard it is read by Hive 2.
Codec ChooseCodec(const LeafRows& rows, Encoding encoding, const WriterOptions& options) {
  if (options.codec) return *options.codec;
  if (UsesDictionary(encoding) || rows.rows < kSampleRows * kSamples * 2) return Codec::kSnappy;
  if (Shrinks(rows, encoding, Codec::kSnappy, 7.0 / 8)) return Codec::kSnappy;
  return options.is_far && Shrinks(rows, encoding, Codec::kGzip, 2.0 / 3) ? Codec::kGzip : Codec::kNone;
}

BuiltChunk Build(const LeafRows& rows, const Dictionary* dictionary, const WriterOptions& options) {
  const Encoding encoding = dictionary != nullptr ? Encoding::kRleDictionary : Encoding::kPlain;
  BuiltChunk chunk{.codec = ChooseCodec(rows, encoding, options)};
  Compression compression(chunk.codec, /*is_hasty=*/!options.codec);
  if (dictionary != nullptr)
    chunk.dictionary_page = EncodeDictionaryPage(dictionary->entries(), Encoding::kPlain, compression);
  chunk.AddPages(rows, encoding, dictionary, compression, options);
  return chunk;
}

}  // namespace

Statistics MeasurePage(const LeafRows& rows, Mark from, Mark to, const Dictionary* dictionary) {
  const int64_t values = to.value - from.value;
  Statistics stats;
  if (dictionary != nullptr) {
    const Values used = dictionary->Used(rows.values.As<int32_t>().subspan(from.value, values));
    stats = Measure(*rows.leaf, used, 0, used.size());
  } else {
    stats = Measure(*rows.leaf, rows.values, from.value, to.value);
  }
  stats.nulls = to.level - from.level - values;
  return stats;
}

void BuiltChunk::AddPages(const LeafRows& rows, Encoding encoding, const Dictionary* dictionary,
                          Compression& compression, const WriterOptions& options) {
  const int64_t count = PageCount(rows, options);
  for (Mark from; from.row < rows.rows;) {
    Mark to = rows.Skip(from, std::min((rows.rows + count - 1) / count, rows.rows - from.row));
    while (to.row - from.row > 1 && rows.values.PlainBytes(from.value, to.value) > 4 * options.page_bytes) {
      to = rows.Skip(from, (to.row - from.row) / 2);  // The long values are bunched here.
    }
    AddPage(EncodeDataPage(rows, from, to, encoding, compression), to.row - from.row,
            MeasurePage(rows, from, to, dictionary));
    from = to;
  }
}

void BuiltChunk::AddPage(Page page, int64_t rows, Statistics page_statistics) {
  pages.push_back(std::move(page));
  page_rows.push_back(rows);
  statistics.push_back(std::move(page_statistics));
}

BuiltChunk BuildChunk(const LeafRows& rows, const WriterOptions& options) {
  constexpr int64_t kUsesPerEntry = 4;
  if (options.use_dictionary && !rows.leaf->is_boolean && rows.values.size() >= kUsesPerEntry) {
    Dictionary dictionary{LeafRows(*rows.leaf)};
    const auto coded = dictionary.TryEncode(rows, rows.values.size() / kUsesPerEntry);
    if (coded && dictionary.entries().values.PlainBytes(0, dictionary.size()) <= options.dictionary_bytes) {
      return Build(*coded, &dictionary, options);
    }
  }
  return Build(rows, nullptr, options);
}

BuiltChunk BuildConstantChunk(const Leaf& leaf, std::string_view value, int64_t rows, const WriterOptions& options) {
  LeafRows entry(leaf);
  entry.rows = 1;
  entry.values.Append(value);
  LeafRows codes(leaf, Dictionary::kCodeWidth);
  codes.rows = std::min(rows, options.page_rows);
  codes.values.Extend<int32_t>(codes.rows);

  BuiltChunk chunk{.codec = options.codec.value_or(Codec::kNone)};
  Compression compression(chunk.codec);
  chunk.dictionary_page = EncodeDictionaryPage(entry, Encoding::kPlain, compression);
  const Statistics stats = Measure(leaf, entry.values, 0, 1);
  Page page;
  for (int64_t done = 0; done < rows; done += page.levels) {
    const int64_t count = std::min(codes.rows, rows - done);
    if (count != page.levels)
      page = EncodeDataPage(codes, {}, codes.Skip({}, count), Encoding::kRleDictionary, compression);
    chunk.AddPage(page, count, stats);
  }
  return chunk;
}

}  // namespace lakedex::pq
