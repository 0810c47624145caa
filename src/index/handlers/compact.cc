// Hive's compact index: for each key and file, the offsets of the blocks that hold it.

#include <arrow/array.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>

#include "base/errors.h"
#include "index/handlers/registry.h"

namespace lakedex {
namespace {

class CompactHandler final : public IndexHandler, public IndexTableColumns {
 public:
  const IndexTableColumns* TableColumns() const override { return this; }

  arrow::FieldVector fields() const override { return {arrow::field("_offsets", arrow::list(arrow::int64()))}; }
  int64_t block_rows() const override { return 1024; }

  void Append(std::span<const RowPlace> places, std::span<arrow::ArrayBuilder* const> columns) const override {
    auto& list = static_cast<arrow::ListBuilder&>(*columns[0]);
    auto& offsets = static_cast<arrow::Int64Builder&>(*list.value_builder());
    lakedex::Check(list.Append());
    lakedex::Check(offsets.Reserve(std::ssize(places)));
    for (size_t i = 0; i < places.size(); ++i) {
      if (i == 0 || places[i].block != places[i - 1].block) offsets.UnsafeAppend(places[i].block);
    }
  }

  void Read(const arrow::ArrayVector& columns, int64_t row, std::vector<RowPlace>& places) const override {
    const auto& list = static_cast<const arrow::ListArray&>(*columns[0]);
    const auto* offsets = list.values()->data()->GetValues<int64_t>(1);
    for (int64_t i = list.value_offset(row); i < list.value_offset(row + 1); ++i)
      places.push_back({offsets[i], RowPlace::kWholeBlock});
  }
};

}  // namespace

std::shared_ptr<const IndexHandler> MakeCompactHandler() { return std::make_shared<CompactHandler>(); }

}  // namespace lakedex
