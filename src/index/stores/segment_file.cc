#include "index/stores/segment_file.h"

#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "format/hadoop/serde.h"
#include "format/hadoop/table_file.h"
#include "format/parquet/file.h"
#include "source/split_reader.h"
#include "source/stored_fields.h"
#include "storage/prefetch.h"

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
std::shared_ptr<parquet::WriterProperties> PropertiesFor(const SegmentFormat& format, const arrow::Schema& stored) {
  parquet::WriterProperties::Builder properties;
  properties.disable_dictionary()
      ->compression(format.hive ? hadoop::ParquetCompression(*format.hive) : arrow::Compression::SNAPPY)
      ->enable_page_checksum()
      ->enable_write_page_index();
  properties.max_rows_per_page(kSegmentPageRows)->max_row_group_length(kSegmentGroupRows);
  properties.set_size_statistics_level(parquet::SizeStatisticsLevel::None)->disable_statistics();
  for (int column = 0; const FieldPtr& field : stored.fields()) {
    if (column++ < format.sorted_columns) {
      properties.enable_statistics(field->name());
    } else if (format.is_table) {
      properties.enable_dictionary(kBucketColumn);
    } else if (arrow::is_primitive(field->type()->id())) {
      properties.compression(field->name(), arrow::Compression::UNCOMPRESSED);
    }
  }
  return properties.build();
}

/// Arrow's writer rather than ours, since an index may hold any type that any source has.
void Encode(const std::shared_ptr<arrow::io::OutputStream>& out, const SegmentFormat& format,
            const RowSource& entries) {
  if (format.name != "parquet") return hadoop::WriteTableFile(format.name, *format.hive, entries, out);
  const SchemaPtr stored = format.hive ? hadoop::SchemaOf(*format.hive) : format.schema;
  const auto writer =
      Unwrap(parquet::arrow::FileWriter::Open(
                 *stored, arrow::default_memory_pool(), out, PropertiesFor(format, *stored),
                 format.hive ? hadoop::ParquetTypesForHive() : parquet::default_arrow_writer_properties()),
             ErrorKind::kUnsupported);
  for (TablePtr next = entries(); next;) {
    const TablePtr rows = format.hive ? hadoop::AsStored(*next, stored) : next;
    BackgroundTask read_ahead([&] { next = entries(); });
    if (format.is_table) Check(writer->NewBufferedRowGroup());
    for (const auto& batch : Unwrap(arrow::TableBatchReader(*rows).ToRecordBatches()))
      Check(writer->WriteRecordBatch(*batch));
    read_ahead.Wait();
  }
  Check(writer->Close());
}

uint64_t TailChecksum(InputFile& file, const Segment& segment) {
  constexpr int64_t kStepBytes = 4 << 20;
  const auto fetched = Prefetch(file, std::array{arrow::io::ReadRange{segment.size_bytes - segment.tail_bytes,
                                                                      std::min(segment.tail_bytes, 8 * kStepBytes)}});
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (int64_t left = segment.tail_bytes; left > 0; left -= kStepBytes) {
    const BufferPtr bytes = ReadRange(file, segment.size_bytes - left, std::min(left, kStepBytes));
    XXH3_64bits_update(&state, bytes->data(), bytes->size());
  }
  return XXH3_64bits_digest(&state);
}

/// Only Parquet's pages have checksums of their own.
int64_t CheckedBytes(const Storage& folder, const Segment& segment, const SegmentFormat& format) {
  if (format.name != "parquet") return 0;
  const pq::File file(folder, segment.name);
  const pq::ByteRange last =
      file.row_groups().empty() ? pq::ByteRange() : pq::RangeOf(file.row_groups().back().chunks.back());
  return last.offset + last.length;
}

std::shared_ptr<ReadRequest> RequestFor(const Storage& folder, const SegmentFormat& format) {
  std::vector<FieldMapping> mapping = MappingByName(format.schema->fields());
  if (format.hive) mapping = MappingByName(hadoop::SchemaOf(*format.hive)->fields());
  return ReadRequest::ForAll(format.schema, std::move(mapping), folder.options());
}

SourceSplit VerifiedSplit(const Storage& folder, const Segment& segment, const SegmentFormat& format) {
  VerifySegment(folder, segment);
  return SourceSplit({.location = folder.Locate(segment.name),
                      .format = format.name,
                      .size_bytes = segment.size_bytes,
                      .properties = format.hive});
}

}  // namespace

SegmentFormat SegmentFormat::Of(const IndexLayout& layout) {
  return {layout.segment_schema, layout.keeps_summaries() ? 0 : layout.indexed_count, layout.table_columns != nullptr};
}

Segment WriteSegment(Storage& folder, const SegmentFormat& format, const RowSource& entries) {
  Segment segment = {.name = RandomUuid() + kSegmentExtension};
  try {
    const auto out = std::make_shared<StorageStream>(folder.Create(segment.name));
    Encode(out, format, entries);
    segment.size_bytes = Unwrap(out->Tell());
    if (!out->closed()) Check(out->Close());
    folder.Sync({&segment.name, 1});
  } catch (...) {
    folder.Delete(segment.name);
    throw;
  }
  segment.tail_bytes = segment.size_bytes - CheckedBytes(folder, segment, format);
  segment.tail_checksum = TailChecksum(*folder.Open(segment.name), segment);
  return segment;
}

int64_t MeasureSegment(const SegmentFormat& format, const RowSource& entries) {
  const auto out = std::make_shared<arrow::io::MockOutputStream>();
  Encode(out, format, entries);
  return out->GetExtentBytesWritten();
}

void VerifySegment(const Storage& folder, const Segment& segment) {
  Reading(folder.Locate(segment.name), [&] {
    const std::shared_ptr<InputFile> file = folder.Open(segment.name);
    if (Unwrap(file->GetSize()) != segment.size_bytes || TailChecksum(*file, segment) != segment.tail_checksum)
      Fail(ErrorKind::kCorrupt, "it does not match its checksum");
  });
}

std::vector<std::unique_ptr<Block>> OpenSegment(const Storage& folder, const Segment& segment,
                                                const SegmentFormat& format, const expr::PredicatePtr& filter,
                                                std::vector<int> columns) {
  const std::shared_ptr<ReadRequest> request = RequestFor(folder, format);
  request->filter = filter;
  if (format.name != "parquet") return BlocksOf(*ReadSplit(request, VerifiedSplit(folder, segment, format)));
  request->columns = std::move(columns);
  return OpenRowGroups(request, VerifiedSplit(folder, segment, format));
}

RowSource ReadSegment(const Storage& folder, const Segment& segment, const SegmentFormat& format) {
  return [reader = std::make_shared<SplitReader>(RequestFor(folder, format), VerifiedSplit(folder, segment, format))] {
    const SplitReader::Task task = reader->Next();
    return task ? task() : nullptr;
  };
}

std::vector<std::unique_ptr<Block>> BlocksOf(const arrow::Table& rows) {
  const auto context = std::make_shared<SplitContext>(
      SplitContext{ReadRequest::ForAll(rows.schema(), MappingByName(rows.schema()->fields()), {})});
  std::vector<std::unique_ptr<Block>> blocks;
  blocks.push_back(MakeTableBlock(context, rows, 0, /*is_adapted=*/true));
  return blocks;
}

}  // namespace lakedex
