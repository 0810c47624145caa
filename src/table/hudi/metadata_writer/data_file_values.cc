#include "table/hudi/metadata_writer/data_file_values.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/table.h>
#include <parquet/schema.h>

#include <ranges>
#include "base/errors.h"
#include "format/parquet/spec.h"
#include "format/parquet/stored_bounds.h"
#include "table/hudi/log/data_block.h"
#include "table/hudi/snapshot/stored_columns.h"

namespace lakedex::hudi::metadata {
namespace {

int LeafNamed(const pq::File& file, const std::string& name) {
  const std::vector<pq::Leaf>& leaves = file.layout()->leaves();
  const auto leaf =
      std::ranges::find(leaves, name, [](const pq::Leaf& some) { return some.descriptor->path()->ToDotString(); });
  return leaf == leaves.end() ? -1 : static_cast<int>(leaf - leaves.begin());
}

ColumnSummary SizesOf(const pq::File& file, int leaf) {
  ColumnSummary summary;
  for (const pq::RowGroup& group : file.row_groups()) {
    summary.size_bytes += group.chunks[leaf][pq::chunk::kMeta][pq::chunk_meta::kStoredBytes].number();
    summary.raw_bytes += group.chunks[leaf][pq::chunk::kMeta][pq::chunk_meta::kRawBytes].number();
  }
  return summary;
}

/// Absent unless the footer has all of it.
std::optional<ColumnSummary> FromFooter(const pq::File& file, int leaf) {
  ColumnSummary summary = SizesOf(file, leaf);
  const pq::Leaf& described = file.layout()->leaves()[leaf];
  if (described.calendar || !described.is_writable) return std::nullopt;
  for (const pq::RowGroup& group : file.row_groups()) {
    const pq::LeafSummary chunk = pq::SummarizeChunks(described, std::array{&group.chunks[leaf][pq::chunk::kMeta]});
    if (!chunk.nulls || (!chunk.min && *chunk.nulls < group.rows)) return std::nullopt;
    summary.rows += group.rows;
    summary.nulls += *chunk.nulls;
    for (const ScalarPtr& bound : {chunk.min, chunk.max}) {
      if (bound) summary.Include(expr::ValueAt(*Unwrap(arrow::MakeArrayFromScalar(*bound, 1)), 0));
    }
    // Hudi takes the bounds of a chunk of numbers that are all null for zero, and its validator expects the same.
    const parquet::Type::type stored = described.descriptor->physical_type();
    if (!chunk.min && stored != parquet::Type::BYTE_ARRAY && stored != parquet::Type::FIXED_LEN_BYTE_ARRAY)
      summary.Include(Int128{0});
  }
  return summary;
}

}  // namespace

DataFileValues::DataFileValues(const Snapshot& table, std::string path) : table_(table), path_(std::move(path)) {
  if (!NameOf(path_).starts_with('.')) {
    base_ = OpenBaseFile(table, path_);
    return;
  }
  blocks_ = ReadLogFile(table.storage(), path_, [](int64_t /*offset*/) { return false; });
  std::erase_if(blocks_, [](const LogBlock& block) {
    return block.type == BlockType::kDelete || block.type == BlockType::kCommand;
  });
}

void DataFileValues::Visit(const SchemaPtr& columns, const std::function<void(const arrow::Table&)>& visit) const {
  for (size_t group = 0; base_ && group < base_->row_groups().size(); ++group) visit(*base_->Read(group, columns));
  for (const LogBlock& block : blocks_)
    visit(*ReadDataBlock(block, columns, StoredColumns::Of(table_, std::string(ParentOf(path_)), block.instant())));
}

std::vector<std::optional<ColumnSummary>> DataFileValues::Summarize(const arrow::Schema& schema,
                                                                    std::span<const std::string> names) const {
  std::vector<std::optional<ColumnSummary>> summaries(names.size());
  std::map<std::string, ColumnSummary*> to_read;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool has_footer = base_ && !base_->has_renamed_columns();
    const int leaf = has_footer ? LeafNamed(*base_, names[i]) : -1;
    if (has_footer && leaf < 0) continue;
    if (has_footer && base_->layout()->leaves()[leaf].path.back()->type()->Equals(FindField(schema, names[i])->type()))
      summaries[i] = FromFooter(*base_, leaf);
    if (!summaries[i]) to_read[names[i]] = &summaries[i].emplace(has_footer ? SizesOf(*base_, leaf) : ColumnSummary());
  }
  if (to_read.empty()) return summaries;
  const auto read_names = std::views::keys(to_read);
  Visit(arrow::schema(ColumnsHolding(schema, std::vector<std::string>(read_names.begin(), read_names.end()))),
        [&](const arrow::Table& rows) {
          for (const auto& [name, summary] : to_read) summary->Add(*FindColumn(rows, name));
        });
  return summaries;
}

}  // namespace lakedex::hudi::metadata
