#include "table/iceberg/metadata/manifest.h"

#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/table.h>

#include <nlohmann/json.hpp>
#include "base/bytes.h"
#include "base/errors.h"
#include "base/text.h"
#include "format/avro/column_decoder.h"
#include "format/avro/container.h"
#include "format/avro/datum.h"
#include "source/split_reader.h"

namespace lakedex::iceberg {
namespace {

using arrow::int64;
using arrow::utf8;

/// Avro records as columns, found by field id, or by name if they have none.
class Records {
 public:
  explicit Records(ArrayPtr records) : records_(std::move(records)), fields_(records_->type()->fields()) {}

  int64_t size() const { return records_->length(); }

  /// In its stored type.
  ArrayPtr Find(int32_t id, const std::string& name) const {
    const int index = fields_.Find({.id = id, .names = {name}});
    return index < 0 ? nullptr : std::static_pointer_cast<arrow::StructArray>(records_)->field(index);
  }

  Records Nested(int32_t id, const std::string& name) const {
    ArrayPtr found = Find(id, name);
    if (!found || found->type_id() != arrow::Type::STRUCT) Fail(ErrorKind::kCorrupt, "it lacks the record {}", name);
    return Records(std::move(found));
  }

  /// All null if it is absent.
  template <typename Array>
  std::shared_ptr<Array> Optional(int32_t id, const std::string& name, const TypePtr& type) const {
    const FieldPtr field = arrow::field(name, type);
    const ArrayPtr found = Find(id, name);
    const ColumnPtr column =
        found ? Adapt(AsColumn(found), *field, MappingByName({field})[0]) : NullColumn(type, size());
    return std::static_pointer_cast<Array>(column->chunk(0));
  }

  template <typename Array>
  std::shared_ptr<Array> Required(int32_t id, const std::string& name, const TypePtr& type) const {
    auto column = Optional<Array>(id, name, type);
    if (column->null_count() > 0) Fail(ErrorKind::kCorrupt, "an entry of it lacks its {}", name);
    return column;
  }

 private:
  ArrayPtr records_;
  StoredFields fields_;
};

struct AvroFile {
  std::map<std::string, std::string> metadata;
  Records records;
  Datums stored;
};

AvroFile ReadAvro(const std::string& location, const Options& options, std::optional<int64_t> listed_bytes) {
  const std::shared_ptr<InputFile> file = OpenListedFile(location, options);
  const BufferPtr stored = ReadRange(*file, 0, Unwrap(file->GetSize()));
  if (stored->size() < listed_bytes.value_or(0)) {
    Fail(ErrorKind::kCorrupt, "it has {} bytes, and is listed with {}", stored->size(), *listed_bytes);
  }
  avro::ContainerReader container{std::string_view(*stored)};
  if (container.schema()->kind != avro::Kind::kRecord) Fail(ErrorKind::kCorrupt, "it holds no records");
  std::string bytes;
  int64_t count = 0;
  while (!container.done()) {
    const avro::ContainerReader::Block block = container.Next();
    bytes += block.bytes;
    count += std::min<int64_t>(block.records, INT32_MAX);
  }
  const auto batch = Unwrap(avro::ColumnDecoder(container.schema()).Decode(bytes, count)->CombineChunksToBatch());
  return {container.metadata(), Records(Unwrap(batch->ToStructArray())), {container.schema(), std::move(bytes), count}};
}

std::vector<PartitionSummary> ReadSummaries(const arrow::ListArray& lists, int64_t row) {
  const auto& summaries = static_cast<const arrow::StructArray&>(*lists.values());
  const auto bound = [&](int field, int64_t item) {
    const std::optional<std::string_view> bytes = static_cast<const arrow::BinaryArray&>(*summaries.field(field))[item];
    return bytes ? std::optional(std::string(*bytes)) : std::nullopt;
  };
  std::vector<PartitionSummary> parsed;
  for (int64_t item = lists.value_offset(row); item < lists.value_offset(row + 1); ++item) {
    const bool has_null = static_cast<const arrow::BooleanArray&>(*summaries.field(0))[item].value_or(true);
    parsed.push_back({.has_null = has_null, .lower = bound(1, item), .upper = bound(2, item)});
  }
  return parsed;
}

ManifestList ReadManifestList(const TableMetadata& table, const std::string& location) {
  AvroFile file = ReadAvro(location, table.options(), std::nullopt);
  const Records& list = file.records;
  const auto first_row_ids = list.Optional<arrow::Int64Array>(520, "first_row_id", int64());
  const auto paths = list.Required<arrow::StringArray>(500, "manifest_path", utf8());
  const auto sizes = list.Required<arrow::Int64Array>(501, "manifest_length", int64());
  const auto specs = list.Required<arrow::Int64Array>(502, "partition_spec_id", int64());
  const auto sequences = list.Optional<arrow::Int64Array>(515, "sequence_number", int64());
  const TypePtr summary = arrow::struct_(
      {{"contains_null", arrow::boolean()}, {"lower_bound", arrow::binary()}, {"upper_bound", arrow::binary()}});
  const auto summaries = list.Optional<arrow::ListArray>(507, "partitions", arrow::list(summary));
  std::vector<ManifestFile> manifests;
  for (int64_t row = 0; row < list.size(); ++row) {
    manifests.push_back({.location = table.Relocate(paths->GetString(row)),
                         .spec_id = specs->Value(row),
                         .size_bytes = sizes->Value(row),
                         .sequence = (*sequences)[row].value_or(0),
                         .first_row_id = (*first_row_ids)[row],
                         .partitions = ReadSummaries(*summaries, row)});
  }
  return {std::move(manifests), std::move(file.stored)};
}

/// The value for a field id, in a column of maps from field ids.
template <typename Array>
auto Lookup(const arrow::MapArray& maps, int64_t row, int32_t field_id) {
  const auto& keys = static_cast<const arrow::Int32Array&>(*maps.keys());
  const auto& values = static_cast<const Array&>(*maps.items());
  for (int64_t entry = maps.value_offset(row); entry < maps.value_offset(row + 1); ++entry) {
    if (keys.Value(entry) == field_id) return values[entry];
  }
  return decltype(values[0])();
}

TypePtr ByFieldId(const TypePtr& value) { return arrow::map(arrow::int32(), value); }

}  // namespace

struct ManifestColumns {
  using Numbers = std::shared_ptr<arrow::Int64Array>;
  using Texts = std::shared_ptr<arrow::StringArray>;
  using Maps = std::shared_ptr<arrow::MapArray>;

  ManifestColumns(const Records& entries, const Records& files, PartitionSpec partition_spec, int64_t sequence)
      : spec(std::move(partition_spec)),
        manifest_sequence(sequence),
        sequences(entries.Optional<arrow::Int64Array>(3, "sequence_number", int64())),
        contents(files.Optional<arrow::Int64Array>(134, "content", int64())),
        paths(files.Required<arrow::StringArray>(100, "file_path", utf8())),
        formats(files.Required<arrow::StringArray>(101, "file_format", utf8())),
        rows(files.Required<arrow::Int64Array>(103, "record_count", int64())),
        sizes(files.Required<arrow::Int64Array>(104, "file_size_in_bytes", int64())),
        null_counts(files.Optional<arrow::MapArray>(110, "null_value_counts", ByFieldId(int64()))),
        nan_counts(files.Optional<arrow::MapArray>(137, "nan_value_counts", ByFieldId(int64()))),
        lower_bounds(files.Optional<arrow::MapArray>(125, "lower_bounds", ByFieldId(arrow::binary()))),
        upper_bounds(files.Optional<arrow::MapArray>(128, "upper_bounds", ByFieldId(arrow::binary()))),
        equality_ids(files.Optional<arrow::ListArray>(135, "equality_ids", arrow::list(arrow::int32()))),
        referenced_paths(files.Optional<arrow::StringArray>(143, "referenced_data_file", utf8())),
        content_offsets(files.Optional<arrow::Int64Array>(144, "content_offset", int64())),
        first_row_ids(files.Optional<arrow::Int64Array>(142, "first_row_id", int64())) {
    for (const PartitionField& field : spec.fields) {
      partition.push_back(files.Nested(102, "partition").Find(field.id, field.name));
      const bool is_flat = partition.back() && !arrow::is_nested(partition.back()->type_id());
      if (!is_flat) Fail(ErrorKind::kCorrupt, "it lacks the partition field {}", field.name);
    }
  }

  PartitionSpec spec;
  int64_t manifest_sequence;
  Numbers sequences;
  Numbers contents;
  Texts paths;
  Texts formats;
  Numbers rows;
  Numbers sizes;
  Maps null_counts;
  Maps nan_counts;
  Maps lower_bounds;
  Maps upper_bounds;
  std::shared_ptr<arrow::ListArray> equality_ids;
  Texts referenced_paths;
  Numbers content_offsets;
  Numbers first_row_ids;
  arrow::ArrayVector partition;
};

std::vector<Json> Datums::Decode() const {
  ByteReader in(bytes);
  std::vector<Json> records;
  for (int64_t i = 0; i < count; ++i) records.push_back(avro::DecodeDatum(*schema, in));
  return records;
}

ManifestList ListManifests(const TableMetadata& table, const Json& snapshot) {
  ManifestList manifests;
  if (!snapshot.contains("manifest-list")) {
    for (const Json& path : snapshot.at("manifests")) manifests.files.push_back({.location = table.Relocate(path)});
    return manifests;
  }
  const std::string location = table.Relocate(snapshot.at("manifest-list"));
  return Reading(location, [&] {
    manifests = ReadManifestList(table, location);
    // An Avro file that ends after its header is well formed.
    const std::string stated = snapshot.value("summary", Json::object()).value("total-data-files", "0");
    if (manifests.files.empty() && stated != "0")
      Fail(ErrorKind::kCorrupt, "it is empty, and its snapshot has {} data files", stated);
    return manifests;
  });
}

Manifest ReadManifest(const TableMetadata& table, const ManifestFile& manifest) {
  constexpr int64_t kDeleted = 2;
  return Reading(manifest.location, [&] {
    AvroFile file = ReadAvro(manifest.location, table.options(), manifest.size_bytes);
    const int64_t spec_id = manifest.spec_id.value_or(ParseInteger(file.metadata["partition-spec-id"]).value_or(0));
    const auto columns =
        std::make_shared<const ManifestColumns>(file.records, file.records.Nested(2, "data_file"),
                                                PartitionSpec(spec_id, table.Spec(spec_id)), manifest.sequence);
    const auto statuses = file.records.Required<arrow::Int64Array>(0, "status", int64());
    std::vector<Entry> entries;
    for (int64_t row = 0; row < statuses->length(); ++row) {
      const int64_t content = (*columns->contents)[row].value_or(0);
      if (content < 0 || content > 2)
        Fail(ErrorKind::kUnsupported, "it lists a file with the content type {}", content);
      if (statuses->Value(row) != kDeleted) entries.emplace_back(columns, row);
    }
    return Manifest{std::move(entries), std::move(file.stored)};
  });
}

Content Entry::content() const { return static_cast<Content>((*columns_->contents)[row_].value_or(0)); }
std::string_view Entry::path() const { return columns_->paths->GetView(row_); }
int64_t Entry::sequence() const { return (*columns_->sequences)[row_].value_or(columns_->manifest_sequence); }
const PartitionSpec& Entry::spec() const { return columns_->spec; }
ArrayPtr Entry::PartitionValue(size_t field) const { return columns_->partition[field]->Slice(row_, 1); }
int64_t Entry::rows() const { return columns_->rows->Value(row_); }
int64_t Entry::size_bytes() const { return columns_->sizes->Value(row_); }
bool Entry::is_vector() const { return Lower(columns_->formats->GetView(row_)) == "puffin"; }
std::optional<int64_t> Entry::first_row_id() const { return (*columns_->first_row_ids)[row_]; }
std::optional<int64_t> Entry::content_offset() const { return (*columns_->content_offsets)[row_]; }

std::string_view Entry::referenced_path() const {
  if (const std::optional<std::string_view> stated = (*columns_->referenced_paths)[row_]) return *stated;
  const auto first = Lookup<arrow::BinaryArray>(*columns_->lower_bounds, row_, kPathId);
  return first == Lookup<arrow::BinaryArray>(*columns_->upper_bounds, row_, kPathId) ? first.value_or("") : "";
}

SplitFile Entry::File(const TableMetadata& table) const {
  const int64_t rows = columns_->rows->Value(row_);  // Early imports of Avro files recorded -1.
  return {.location = table.Relocate(std::string(path())),
          .format = Lower(columns_->formats->GetView(row_)),
          .size_bytes = columns_->sizes->Value(row_),
          .rows = rows < 0 ? std::nullopt : std::optional(rows)};
}

std::string Entry::PartitionKey() const {
  std::string key(BytesOf(columns_->spec.id));
  for (const ArrayPtr& values : columns_->partition) expr::AppendKey(*values, row_, key);
  return key;
}

ColumnStatistics Entry::Statistics(int32_t field_id, const TypePtr& type) const {
  const std::optional<int64_t> nulls = Lookup<arrow::Int64Array>(*columns_->null_counts, row_, field_id);
  return {.min = DecodeBound(Lookup<arrow::BinaryArray>(*columns_->lower_bounds, row_, field_id), type),
          .max = DecodeBound(Lookup<arrow::BinaryArray>(*columns_->upper_bounds, row_, field_id), type),
          .may_hold_null = nulls != 0,
          .may_hold_value = nulls != columns_->rows->Value(row_),
          .may_hold_nan = Lookup<arrow::Int64Array>(*columns_->nan_counts, row_, field_id) != 0};
}

std::vector<int32_t> Entry::EqualityIds() const {
  const auto ids = std::static_pointer_cast<arrow::Int32Array>(columns_->equality_ids->value_slice(row_));
  if (ids->length() == 0) Fail(ErrorKind::kCorrupt, "the equality deletes {} are listed with no columns", path());
  return {ids->raw_values(), ids->raw_values() + ids->length()};
}

}  // namespace lakedex::iceberg
