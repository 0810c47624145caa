// Hive's bitmap index: for each key, file and block, the rows that hold it, as an early JavaEWAH bitmap. That is its
// size in bits, the words used, the words allotted, those words, and the place of the last marker. A marker word has a
// run's bit, 32 bits of the run's length in words, and then the count of literal words that follow it.

#include <arrow/array.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>

#include <algorithm>
#include <bit>

#include "base/errors.h"
#include "index/handlers/registry.h"

namespace lakedex {
namespace {

constexpr int kLiteralsShift = 33;
constexpr size_t kHeadWords = 3;

void EncodeBitmap(std::span<const RowPlace> places, arrow::Int64Builder& out) {
  std::vector<int64_t> words = {0};
  size_t marker = 0;
  int64_t next_word = 0;
  for (const RowPlace& place : places) {
    if (const int64_t gap = place.row / 64 - next_word; gap >= 0) {
      if (gap > 0 && words.size() > 1) {
        marker = words.size();
        words.push_back(0);
      }
      words[marker] += (gap << 1) + (int64_t{1} << kLiteralsShift);
      words.push_back(0);
      next_word += gap + 1;
    }
    words.back() |= static_cast<int64_t>(uint64_t{1} << place.row % 64);
  }
  const auto allotted = static_cast<int64_t>(std::max<size_t>(4, std::bit_ceil(words.size())));
  Check(out.AppendValues(std::vector<int64_t>{places.back().row + 1, std::ssize(words), allotted}));
  Check(out.AppendValues(words));
  Check(out.Append(static_cast<int64_t>(marker)));
}

void DecodeBitmap(std::span<const uint64_t> stored, int64_t block, std::vector<RowPlace>& places) {
  const auto fail = [] { Fail(ErrorKind::kCorrupt, "it has a bitmap that no build wrote"); };
  if (stored.size() <= kHeadWords || stored[1] != stored.size() - kHeadWords - 1) fail();
  int64_t row = 0;
  for (std::span words = stored.subspan(kHeadWords, stored[1]); !words.empty();) {
    const uint64_t literals = words[0] >> kLiteralsShift;
    if ((words[0] & 1) != 0 || literals >= words.size() || row > INT32_MAX) fail();
    row += 64 * static_cast<int64_t>(words[0] >> 1 & UINT32_MAX);
    for (uint64_t bits : words.subspan(1, literals)) {
      for (; bits != 0; bits &= bits - 1) places.push_back({block, row + std::countr_zero(bits)});
      row += 64;
    }
    words = words.subspan(1 + literals);
  }
}

class BitmapHandler final : public IndexHandler, public IndexTableColumns {
 public:
  const IndexTableColumns* TableColumns() const override { return this; }

  arrow::FieldVector fields() const override {
    return {arrow::field("_offset", arrow::int64()), arrow::field("_bitmaps", arrow::list(arrow::int64()))};
  }
  int64_t block_rows() const override { return 64 << 10; }

  void Append(std::span<const RowPlace> places, std::span<arrow::ArrayBuilder* const> columns) const override {
    auto& bitmaps = static_cast<arrow::ListBuilder&>(*columns[1]);
    for (auto first = places.begin(), end = first; first != places.end(); first = end) {
      end = std::find_if(first, places.end(), [&](const RowPlace& place) { return place.block != first->block; });
      lakedex::Check(static_cast<arrow::Int64Builder&>(*columns[0]).Append(first->block));
      lakedex::Check(bitmaps.Append());
      EncodeBitmap({first, end}, static_cast<arrow::Int64Builder&>(*bitmaps.value_builder()));
    }
  }

  void Read(const arrow::ArrayVector& columns, int64_t row, std::vector<RowPlace>& places) const override {
    const auto& bitmaps = static_cast<const arrow::ListArray&>(*columns[1]);
    const auto* words = bitmaps.values()->data()->GetValues<uint64_t>(1);
    DecodeBitmap({words + bitmaps.value_offset(row), words + bitmaps.value_offset(row + 1)},
                 columns[0]->data()->GetValues<int64_t>(1)[row], places);
  }
};

}  // namespace

std::shared_ptr<const IndexHandler> MakeBitmapHandler() { return std::make_shared<BitmapHandler>(); }

}  // namespace lakedex
