#include "index/segment_file.h"

#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>
#include <xxhash.h>

#include <utility>

#include <arrow/type_traits.h>
#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "format/parquet/file.h"
#include "source/data/split_reader.h"
#include "source/data/stored_fields.h"

namespace lakedex {
namespace {

class StorageStream final : public arrow::io::OutputStream {
 public:
  explicit StorageStream(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  arrow::Status Write(const void* data, int64_t bytes) override {
    const std::string_view piece(static_cast<const char*>(data), bytes);
    size_ += bytes;
    return Guard([&] { file_->Write({&piece, 1}); });
  }
  arrow::Status Close() override {
    return Guard([&] { std::exchange(file_, nullptr)->Close(); });
  }
  arrow::Result<int64_t> Tell() const override { return size_; }
  bool closed() const override { return !file_; }

 private:
  template <typename Function>
  static arrow::Status Guard(const Function& function) {
    try {
      function();
    } catch (const Error& error) {
      return ToStatus(error);
    }
    return arrow::Status::OK();
  }

  std::unique_ptr<OutputFile> file_;
  int64_t size_ = 0;
};

/// Only the indexed columns are in any order, so the others' bounds would skip nothing and their numbers hardly
/// compress.
std::shared_ptr<parquet::WriterProperties> PropertiesFor(const IndexLayout& layout) {
  parquet::WriterProperties::Builder properties;
  properties.disable_dictionary()
      ->compression(arrow::Compression::SNAPPY)
      ->enable_page_checksum()
      ->enable_write_page_index();
  properties.max_rows_per_page(kSegmentPageRows)->max_row_group_length(kSegmentGroupRows);
  properties.set_size_statistics_level(parquet::SizeStatisticsLevel::None)->disable_statistics();
  for (int column = 0; const FieldPtr& field : layout.entry_schema->fields()) {
    if (layout.keeps_rows() && column++ < layout.indexed_count) {
      properties.enable_statistics(field->name());
    } else if (arrow::is_primitive(field->type()->id())) {
      properties.compression(field->name(), arrow::Compression::UNCOMPRESSED);
    }
  }
  return properties.build();
}

/// Arrow's writer rather than ours, since an index may hold any type that any source has.
void Encode(const std::shared_ptr<arrow::io::OutputStream>& out, const IndexLayout& layout, const RowSource& entries) {
  const auto writer = Unwrap(
      parquet::arrow::FileWriter::Open(*layout.entry_schema, arrow::default_memory_pool(), out, PropertiesFor(layout)),
      ErrorKind::kUnsupported);
  for (TablePtr next = entries(); next;) {
    const TablePtr rows = next;
    BackgroundTask read_ahead([&] { next = entries(); });
    for (const auto& batch : Unwrap(arrow::TableBatchReader(*rows).ToRecordBatches()))
      Check(writer->WriteRecordBatch(*batch));
    read_ahead.Wait();
  }
  Check(writer->Close());
}

uint64_t TailChecksum(InputFile& file, const Segment& segment) {
  const BufferPtr tail = ReadRange(file, segment.size_bytes - segment.tail_bytes, segment.tail_bytes);
  return XXH3_64bits(tail->data(), tail->size());
}

std::shared_ptr<ReadRequest> RequestFor(const Storage& folder, const SchemaPtr& schema) {
  return ReadRequest::ForAll(schema, MappingByName(schema->fields()), folder.options());
}

SourceSplit VerifiedSplit(const Storage& folder, const Segment& segment) {
  VerifySegment(folder, segment);
  return SourceSplit({.location = folder.Locate(segment.name), .size_bytes = segment.size_bytes});
}

}  // namespace

Segment WriteSegment(Storage& folder, const IndexLayout& layout, const RowSource& entries) {
  // Not ".parquet", which other engines' globs would take for the table's rows.
  Segment segment = {.name = RandomUuid() + ".segment"};
  try {
    const auto out = std::make_shared<StorageStream>(folder.Create(segment.name));
    Encode(out, layout, entries);
    segment.size_bytes = Unwrap(out->Tell());
    if (!out->closed()) Check(out->Close());
    folder.Sync({&segment.name, 1});
  } catch (...) {
    folder.Delete(segment.name);
    throw;
  }
  const pq::File file(folder, segment.name);
  const pq::ByteRange last =
      file.row_groups().empty() ? pq::ByteRange() : pq::RangeOf(file.row_groups().back().chunks.back());
  segment.tail_bytes = segment.size_bytes - last.offset - last.length;
  segment.tail_checksum = TailChecksum(file.input(), segment);
  return segment;
}

int64_t MeasureSegment(const IndexLayout& layout, const RowSource& entries) {
  const auto out = std::make_shared<arrow::io::MockOutputStream>();
  Encode(out, layout, entries);
  return out->GetExtentBytesWritten();
}

void VerifySegment(const Storage& folder, const Segment& segment) {
  Reading(folder.Locate(segment.name), [&] {
    const std::shared_ptr<InputFile> file = folder.Open(segment.name);
    if (Unwrap(file->GetSize()) != segment.size_bytes || TailChecksum(*file, segment) != segment.tail_checksum)
      Fail(ErrorKind::kCorrupt, "it does not match its checksum");
  });
}

std::vector<std::unique_ptr<Block>> OpenSegment(const Storage& folder, const Segment& segment, const SchemaPtr& schema,
                                                const expr::PredicatePtr& filter, std::vector<int> columns) {
  const std::shared_ptr<ReadRequest> request = RequestFor(folder, schema);
  request->filter = filter;
  request->columns = std::move(columns);
  return OpenRowGroups(request, VerifiedSplit(folder, segment));
}

RowSource ReadSegment(const Storage& folder, const Segment& segment, const SchemaPtr& schema) {
  return [reader = std::make_shared<SplitReader>(RequestFor(folder, schema), VerifiedSplit(folder, segment))] {
    const SplitReader::Task task = reader->Next();
    return task ? task() : nullptr;
  };
}

}  // namespace lakedex
