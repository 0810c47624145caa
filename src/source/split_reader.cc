#include "source/split_reader.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/table.h>

#include <numeric>

#include "base/errors.h"
#include "base/parallel.h"
#include "expr/prune.h"
#include "format/parquet/file.h"
#include "lakedex/scan.h"
#include "source/batch_file.h"
#include "source/type_names.h"
#include "storage/counted_file.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

BlockSequence OpenBatchBlocks(const std::shared_ptr<const SplitContext>& split, std::shared_ptr<InputFile> input) {
  const ReadRequest& request = *split->request;
  const auto file =
      OpenBatchFile(split->file.format, split->file.location, std::move(input), request.table, request.options);
  const bool is_text = !file->rows();
  const SchemaPtr stored = is_text ? request.table : file->ReadSchema(0);
  const StoredFields fields(stored->fields());
  split->CheckIds(fields);
  std::vector<std::string> names;
  for (const int column : request.NeededColumns()) {
    const int index = split->partition.contains(column) ? -1 : fields.Find(request.mapping[column]);
    if (index >= 0) names.push_back(stored->field(index)->name());
  }
  return [=]() -> BlockLoader {
    std::optional<BatchFile::Batch> batch = file->Next(names);
    while (batch && batch->first_row && !split->wanted.Overlaps(batch->first_row, *batch->first_row + batch->rows - 1))
      batch = file->Next(names);
    if (!batch && !is_text) split->CheckRowCount(*file->rows());
    if (!batch) return nullptr;
    return [split, file, batch] { return MakeTableBlock(split, *batch->decode(), batch->first_row, false); };
  };
}

/// The block's candidates that are at wanted positions.
IntervalRows WantedCandidates(Block& block, const IntervalRows& wanted) {
  if (wanted.is_all() || !block.first_row()) return block.Candidates();
  const int64_t first_row = *block.first_row();
  const IntervalRows candidates = block.Candidates();
  const std::vector<int64_t>& edges = wanted.edges();
  IntervalRows rows;
  size_t edge = (std::ranges::upper_bound(edges, first_row) - edges.begin()) / 2 * 2;
  for (; !candidates.empty() && edge < edges.size() && edges[edge] < first_row + candidates.edges().back(); edge += 2) {
    rows.Append(edges[edge] - first_row, edges[edge + 1] - first_row);
  }
  return rows & candidates;
}

TablePtr LiveKnownRows(const SplitPart& part, std::span<const int64_t> deleted) {
  if (!part.known || deleted.empty()) return part.known;
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < part.known->num_rows(); ++row) {
    if (!std::ranges::binary_search(deleted, part.known_positions[row])) rows.push_back(row);
  }
  return TakeRows(*part.known, rows);
}

/// At most `limit` of them.
expr::Rows LiveCandidates(Block& block, const IntervalRows& wanted, std::span<const int64_t> deleted, int64_t limit) {
  if (!deleted.empty() && !block.first_row()) Fail(ErrorKind::kUnsupported, "rows of a text file cannot be deleted");
  const int64_t first_row = block.first_row().value_or(0);
  const IntervalRows candidates = WantedCandidates(block, wanted);
  expr::Rows rows;
  const auto add_run = [&](int64_t begin, int64_t end) {
    const int64_t count = std::clamp<int64_t>(end - begin, 0, limit - std::ssize(rows));
    rows.resize(rows.size() + count);
    std::iota(rows.end() - count, rows.end(), static_cast<int32_t>(begin));
  };
  for (size_t i = 0; i < candidates.edges().size(); i += 2) {
    int64_t begin = candidates.edges()[i];
    const int64_t end = candidates.edges()[i + 1];
    if (i == 0) rows.reserve(std::min(end - begin, limit));
    for (const int64_t position : pq::Within(deleted, first_row + begin, end - begin)) {
      add_run(std::exchange(begin, position - first_row + 1), position - first_row);
    }
    add_run(begin, end);
  }
  return rows;
}

/// The block's rows have consecutive positions in the file `address`, unless `positions` lists them.
TablePtr ReadBlock(Block& block, const ReadRequest& request, const IntervalRows& wanted,
                   std::span<const int64_t> deleted, const std::string& address,
                   std::span<const int64_t> positions = {}) {
  const int64_t limit = request.limit.value_or(INT64_MAX);
  expr::Rows rows = LiveCandidates(block, wanted, deleted, request.filter->is_always() ? limit : INT64_MAX);
  if (!rows.empty()) block.Prefetch(rows);
  rows = expr::Evaluate(*request.filter, block, std::move(rows));
  rows.resize(std::min(std::ssize(rows), limit));
  const auto columns = ParallelMap(request.columns, [&](int column) {
    const FieldPtr& field = request.table->field(column);
    if (rows.empty()) return std::make_shared<arrow::ChunkedArray>(arrow::ArrayVector(), field->type());
    return block.Read({{column}, field->type(), field->name()}, rows);
  });
  TablePtr result = arrow::Table::Make(request.OutputSchema(), columns, std::ssize(rows));
  if (!request.gives_addresses) return result;
  if (!block.first_row()) Fail(ErrorKind::kUnsupported, "rows of a text file have no addresses");
  std::vector<int64_t> given;
  for (const int32_t row : rows) given.push_back(positions.empty() ? *block.first_row() + row : positions[row]);
  return WithAddresses(*result, address, std::move(given));
}

std::shared_ptr<const ReadRequest> RequestFor(const SourceSplit& split, std::shared_ptr<const ReadRequest> request) {
  const std::vector<FieldMapping>* mapping = split.Mapping();
  if (mapping == nullptr) return request;
  const auto own = std::make_shared<ReadRequest>(*request);
  own->mapping = *mapping;
  return own;
}

std::map<int, ScalarPtr> PartitionOf(const SourceSplit& split, const ReadRequest& request) {
  std::map<int, ScalarPtr> values;
  for (const int column : request.NeededColumns()) {
    const FieldPtr& field = request.table->field(column);
    CheckReadable(*field);
    ScalarPtr value = split.PartitionValue(column);
    if (value && !value->type->Equals(field->type())) {
      Reject("the source gives '{}' a partition value of type {}, not {}", field->name(), value->type->ToString(),
             field->type()->ToString());
    }
    if (value) values.emplace(column, std::move(value));
  }
  return values;
}

}  // namespace

bool MayMatch(const expr::Predicate& filter, const SourceSplit& split) {
  return expr::MayMatch(filter, [&](const expr::Predicate& leaf) {
    if (leaf.columns().size() != 1) return true;
    const expr::Column& column = leaf.columns()[0];
    const ScalarPtr value = column.path.size() == 1 ? split.PartitionValue(column.path[0]) : nullptr;
    if (value && value->type->Equals(column.type)) return expr::Passes(leaf, *value);
    return leaf.kind() == expr::Predicate::Kind::kTest || expr::MayPass(leaf, split.Statistics(column.path));
  });
}

TablePtr WithAddresses(const arrow::Table& rows, const std::string& file, std::vector<int64_t> positions) {
  const ColumnPtr files = AsColumn(Unwrap(arrow::MakeArrayFromScalar(arrow::StringScalar(file), rows.num_rows())));
  return WithColumn(*WithColumn(rows, kFileColumn, files), kPositionColumn, NumberColumn(std::move(positions)));
}

SplitReader::SplitReader(std::shared_ptr<const ReadRequest> request, const SourceSplit& split, SplitPart part) {
  const SplitFile& file = split.file();
  if (const std::vector<int64_t>* positions = split.MatchingPositions()) {
    IntervalRows matching;
    for (const int64_t position : *positions) matching.Append(position, position + 1);
    part.rows = part.rows & matching;
  }
  const auto context = std::make_shared<SplitContext>(
      SplitContext{RequestFor(split, request), file, PartitionOf(split, *request), std::move(part.rows)});
  context_ = context;
  if (!file.location.empty() && !context_->wanted.empty()) {
    blocks_ = Reading(file.location, [&] {
      auto input =
          CountReads(OpenListedFile(file.location, request->options), {request->counters, &request->counters->bytes});
      if (IsHiveFormat(file.format)) return OpenHiveBlocks(context_, input);
      return file.format == "parquet" ? OpenParquetBlocks(context_, input) : OpenBatchBlocks(context_, input);
    });
  }
  changes_ = split.ReadChanges(request->NeededSchema());
  if (!std::ranges::is_sorted(changes_.deleted))
    Reject("the source lists the deleted rows of {} out of order", file.location);
  if (!changes_.deleted.empty()) context->last_deleted = changes_.deleted.back();
  if (context->counted_rows) Reading(file.location, [&] { context->CheckRowCount(*context->counted_rows); });
  deleted_ = std::make_shared<std::vector<int64_t>>(std::move(changes_.deleted));
  known_ = LiveKnownRows(part, *deleted_);
  if (!request->gives_addresses) return;
  address_ = split.Address();
  std::erase_if(part.known_positions,
                [&](int64_t position) { return std::ranges::binary_search(*deleted_, position); });
  if (known_) known_ = WithAddresses(*known_, address_, std::move(part.known_positions));
}

SplitReader::Task SplitReader::Next(Placement* placement) {
  if (known_) return [rows = std::move(known_)] { return rows; };
  if (const BlockLoader load = blocks_ ? Reading(context_->file.location, [&] { return blocks_(); }) : nullptr) {
    return [load, placement, context = context_, deleted = deleted_, address = address_] {
      return Reading(context->file.location, [&] {
        const std::unique_ptr<Block> block = load();
        if (placement != nullptr) *placement = std::move(block->placement);
        return ReadBlock(*block, *context->request, context->wanted, *deleted, address);
      });
    };
  }
  blocks_ = nullptr;
  if (!changes_.added) return nullptr;
  return [context = context_, changes = std::move(changes_), address = address_] {
    return ReadBlock(*MakeTableBlock(context, *changes.added, 0, /*is_adapted=*/true), *context->request,
                     IntervalRows::All(), {}, address, changes.added_positions);
  };
}

std::vector<std::unique_ptr<Block>> OpenRowGroups(std::shared_ptr<const ReadRequest> request,
                                                  const SourceSplit& split) {
  return Reading(split.file().location, [&] {
    const auto context = std::make_shared<SplitContext>(
        SplitContext{RequestFor(split, request), split.file(), PartitionOf(split, *request)});
    const BlockSequence sequence = OpenParquetBlocks(context, OpenListedFile(split.file().location, request->options));
    std::vector<std::unique_ptr<Block>> blocks;
    while (const BlockLoader load = sequence()) blocks.push_back(load());
    return blocks;
  });
}

TablePtr ReadSplit(std::shared_ptr<const ReadRequest> request, const SourceSplit& split) {
  const SchemaPtr schema = request->OutputSchema();
  SplitReader reader(std::move(request), split);
  std::vector<SplitReader::Task> tasks;
  while (SplitReader::Task task = reader.Next()) tasks.push_back(std::move(task));
  if (tasks.empty()) return Unwrap(arrow::Table::MakeEmpty(schema));
  return Unwrap(arrow::ConcatenateTables(ParallelMap(tasks, [](const SplitReader::Task& task) { return task(); })));
}

std::optional<int64_t> CountFileRows(const SourceSplit& split, const Options& options) {
  const SplitFile& file = split.file();
  if (file.location.empty()) return 0;
  if (const std::optional<int64_t> rows = split.RecordedRows(); rows || file.format != "parquet") return rows;
  return pq::CountRows(OpenListedFile(file.location, options), file.location);
}

std::shared_ptr<InputFile> OpenListedFile(const std::string& location, const Options& options) {
  try {
    return OpenAsListed(location, options);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    Fail(ErrorKind::kCorrupt,
         "{} is missing, though this version of the table lists it. If old files were cleaned up, read a later "
         "version; if not, restore it from a copy.",
         location);
  }
}

}  // namespace lakedex
