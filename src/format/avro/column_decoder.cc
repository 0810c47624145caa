// Each row has a cursor, and a field is read from all cursors before the next. So types are looked at once a column
// rather than once a value, and the processor overlaps rows, which do not depend on each other.
#include "format/avro/column_decoder.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include "base/errors.h"
#include "base/parallel.h"
#include "format/avro/arrow_types.h"
#include "format/avro/datum.h"

namespace lakedex::avro {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using DataPtr = std::shared_ptr<arrow::ArrayData>;

/// Few enough that their bytes stay in the cache from one field to the next.
constexpr size_t kBatchRows = 4096;
/// Nulls and empty records take no bytes, so the bytes alone do not bound their count.
constexpr size_t kMaxEmptyValues = 1 << 20;

struct Rows {
  std::span<ByteReader> cursors;
  std::vector<uint8_t> present;  ///< Which rows have a value to read; empty if all do.

  int64_t size() const { return std::ssize(cursors); }

  template <typename Function>
  void ForEach(const Function& read) const {
    const std::span<ByteReader> all = cursors;
    const uint8_t* mask = present.empty() ? nullptr : present.data();
    for (size_t row = 0; row < all.size(); ++row) {
      if (mask != nullptr && mask[row] == 0) continue;
      ByteReader in = all[row];
      read(row, in);
      all[row] = in;
    }
  }
};

BufferPtr Allocate(int64_t bytes, bool zeroed) {
  BufferPtr buffer = Unwrap(arrow::AllocateBuffer(bytes));
  if (zeroed) std::memset(buffer->mutable_data(), 0, bytes);
  return buffer;
}

/// Reads the branch of a union of null and one type, and gives the rows that have a value.
Rows ReadPresence(const Schema& schema, const Rows& rows) {
  Rows valid = {.cursors = rows.cursors, .present = std::vector<uint8_t>(rows.size())};
  const auto null_branch = static_cast<uint64_t>(schema.NullBranch());
  const uint64_t branches = schema.children.size();
  uint8_t* present = valid.present.data();
  rows.ForEach([=](size_t row, ByteReader& in) {
    const auto branch = static_cast<uint64_t>(in.ZigZag());
    if (branch >= branches) Fail(ErrorKind::kCorrupt, "an Avro union has no branch {}", branch);
    present[row] = static_cast<uint8_t>(branch != null_branch);
  });
  if (rows.size() > 0 && std::memchr(present, 0, valid.present.size()) == nullptr) valid.present.clear();
  return valid;
}

void Skip(const Schema& schema, const Rows& rows) {
  switch (schema.kind) {
    case Kind::kInt:
    case Kind::kLong:
      return rows.ForEach([](size_t, ByteReader& in) { in.Varint(); });
    case Kind::kDouble:
      return rows.ForEach([](size_t, ByteReader& in) { in.Take(sizeof(double)); });
    case Kind::kBytes:
    case Kind::kString:
      return rows.ForEach([](size_t, ByteReader& in) { ReadString(in); });
    default:
      if (&schema.NonNull() != &schema) return Skip(schema.NonNull(), ReadPresence(schema, rows));
      rows.ForEach([&](size_t, ByteReader& in) { SkipDatum(schema, in); });
  }
}

template <typename Function>
BufferPtr ReadNumbers(const Rows& rows, const Function& read) {
  using Number = std::invoke_result_t<Function, ByteReader&>;
  BufferPtr buffer = Allocate(rows.size() * sizeof(Number), !rows.present.empty());
  auto* values = buffer->mutable_data_as<Number>();
  rows.ForEach([&, values](size_t row, ByteReader& in) { values[row] = read(in); });
  return buffer;
}

int32_t ReadInt(ByteReader& in) {
  const int64_t value = in.ZigZag();
  if (!std::in_range<int32_t>(value)) Fail(ErrorKind::kCorrupt, "an Avro int is {}", value);
  return static_cast<int32_t>(value);
}

template <typename Function>
arrow::BufferVector ReadStrings(const Rows& rows, const Function& read) {
  std::vector<std::string_view> values(rows.size());
  int64_t bytes = 0;
  rows.ForEach([&](size_t row, ByteReader& in) { bytes += std::ssize(values[row] = read(in)); });
  if (bytes > INT32_MAX) Fail(ErrorKind::kUnsupported, "{} Avro strings hold over 2 GiB", rows.size());
  const BufferPtr offsets = Allocate((rows.size() + 1) * static_cast<int64_t>(sizeof(int32_t)), false);
  const BufferPtr data = Allocate(bytes, false);
  auto* offset = offsets->mutable_data_as<int32_t>();
  char* text = data->mutable_data_as<char>();
  int32_t end = *offset = 0;
  for (const std::string_view value : values) {
    end += static_cast<int32_t>(value.copy(text + end, value.size()));
    *++offset = end;
  }
  return {nullptr, offsets, data};
}

BufferPtr ReadFixed(int64_t size, const Rows& rows) {
  BufferPtr buffer = Allocate(rows.size() * size, !rows.present.empty());
  char* values = buffer->mutable_data_as<char>();
  rows.ForEach([=](size_t row, ByteReader& in) { in.Take(size).copy(values + (row * size), size); });
  return buffer;
}

BufferPtr ReadBooleans(const Rows& rows) {
  BufferPtr buffer = Unwrap(arrow::AllocateEmptyBitmap(rows.size()));
  rows.ForEach([bits = buffer->mutable_data()](size_t row, ByteReader& in) {
    arrow::bit_util::SetBitTo(bits, static_cast<int64_t>(row), in.Byte() != 0);
  });
  return buffer;
}

DataPtr Read(const Schema& schema, const TypePtr& type, const Rows& rows);

/// Finds where each item starts, and then reads the items as rows of their own.
DataPtr ReadItems(const Schema& schema, const TypePtr& type, const Rows& rows) {
  const Schema& item = *schema.children[0].schema;
  const bool is_map = schema.kind == Kind::kMap;
  std::vector<ByteReader> cursors;
  std::vector<int32_t> offsets(rows.size() + 1);
  size_t most_items = kMaxEmptyValues;
  rows.ForEach([&](size_t row, ByteReader& in) {
    while (int64_t count = ReadItemCount(in)) {
      for (; count > 0; --count) {
        cursors.push_back(in);
        if (is_map) ReadString(in);
        SkipDatum(item, in);
        if (in.rest().size() != cursors.back().rest().size()) ++most_items;
      }
      if (cursors.size() > std::min<size_t>(most_items, INT32_MAX)) {
        Fail(ErrorKind::kUnsupported, "Avro arrays hold {} items in {} rows", cursors.size(), rows.size());
      }
    }
    offsets[row + 1] = static_cast<int32_t>(cursors.size());
  });
  for (size_t row = 1; row < offsets.size(); ++row) offsets[row] = std::max(offsets[row], offsets[row - 1]);

  const Rows items = {.cursors = cursors};
  const TypePtr& item_type = type->field(0)->type();
  DataPtr values;
  if (is_map) {
    const DataPtr keys = Read({.kind = Kind::kString}, arrow::utf8(), items);
    values = arrow::ArrayData::Make(item_type, items.size(), {nullptr},
                                    {keys, Read(item, item_type->field(1)->type(), items)}, 0);
  } else {
    values = Read(item, item_type, items);
  }
  return arrow::ArrayData::Make(type, rows.size(), {nullptr, arrow::Buffer::FromVector(std::move(offsets))}, {values},
                                0);
}

arrow::BufferVector ReadFlat(const Schema& schema, const arrow::DataType& type, const Rows& rows) {
  if (type.id() == arrow::Type::DECIMAL128) {
    return {nullptr, ReadNumbers(rows, [&](ByteReader& in) {
              return ToDecimal(schema.kind == Kind::kFixed ? in.Take(schema.size) : ReadString(in));
            })};
  }
  switch (schema.kind) {
    case Kind::kBoolean:
      return {nullptr, ReadBooleans(rows)};
    case Kind::kInt:
      return {nullptr, ReadNumbers(rows, [](ByteReader& in) { return ReadInt(in); })};
    case Kind::kLong:
      return {nullptr, ReadNumbers(rows, [](ByteReader& in) { return in.ZigZag(); })};
    case Kind::kFloat:
      return {nullptr, ReadNumbers(rows, [](ByteReader& in) { return in.LittleEndian<float>(); })};
    case Kind::kDouble:
      return {nullptr, ReadNumbers(rows, [](ByteReader& in) { return in.LittleEndian<double>(); })};
    case Kind::kFixed:
      return {nullptr, ReadFixed(schema.size, rows)};
    case Kind::kEnum:
      return ReadStrings(rows, [&](ByteReader& in) -> std::string_view {
        const auto symbol = static_cast<uint64_t>(in.ZigZag());
        if (symbol >= schema.symbols.size()) Fail(ErrorKind::kCorrupt, "an Avro enum has no symbol {}", symbol);
        return schema.symbols[symbol];
      });
    default:
      return ReadStrings(rows, [](ByteReader& in) { return ReadString(in); });
  }
}

DataPtr ReadNullable(const Schema& schema, const TypePtr& type, const Rows& rows) {
  const Rows valid = ReadPresence(schema, rows);
  DataPtr data = Read(schema.NonNull(), type, valid);
  if (valid.present.empty() || schema.NullBranch() < 0 || type->id() == arrow::Type::NA) return data;
  data->buffers[0] = Unwrap(arrow::AllocateEmptyBitmap(rows.size()));
  uint8_t* bits = data->buffers[0]->mutable_data();
  for (int64_t row = 0; row < rows.size(); ++row) bits[row / 8] |= valid.present[row] << (row % 8);
  data->null_count = std::ranges::count(valid.present, 0);
  return data;
}

DataPtr Read(const Schema& schema, const TypePtr& type, const Rows& rows) {
  switch (schema.kind) {
    case Kind::kNull:
      return arrow::ArrayData::Make(type, rows.size(), {nullptr}, rows.size());
    case Kind::kUnion:
      return ReadNullable(schema, type, rows);
    case Kind::kArray:
    case Kind::kMap:
      return ReadItems(schema, type, rows);
    case Kind::kRecord: {
      arrow::ArrayDataVector fields;
      for (int i = 0; i < type->num_fields(); ++i) {
        fields.push_back(Read(*schema.children[i].schema, type->field(i)->type(), rows));
      }
      return arrow::ArrayData::Make(type, rows.size(), {nullptr}, std::move(fields), 0);
    }
    default:
      return arrow::ArrayData::Make(type, rows.size(), ReadFlat(schema, *type, rows), 0);
  }
}

}  // namespace

ColumnDecoder::ColumnDecoder(SchemaPtr record, const std::optional<std::vector<std::string>>& columns)
    : record_(std::move(record)) {
  if (record_->kind != Kind::kRecord) Fail(ErrorKind::kUnsupported, "its Avro schema is not a record");
  Schema wanted = {.kind = Kind::kRecord};
  for (const Field& field : record_->children) {
    is_wanted_.push_back(!columns || std::ranges::find(*columns, field.name) != columns->end());
    if (is_wanted_.back()) wanted.children.push_back(field);
  }
  while (!is_wanted_.empty() && !is_wanted_.back()) is_wanted_.pop_back();
  schema_ = ToArrowSchema(wanted);
}

std::shared_ptr<arrow::RecordBatch> ColumnDecoder::DecodeBatch(std::span<const std::string_view> datums) const {
  std::vector<ByteReader> cursors(datums.begin(), datums.end());
  const Rows rows = {.cursors = cursors};
  arrow::ArrayDataVector columns;
  for (size_t i = 0; i < is_wanted_.size(); ++i) {
    const Schema& field = *record_->children[i].schema;
    if (is_wanted_[i]) {
      columns.push_back(Read(field, schema_->field(static_cast<int>(columns.size()))->type(), rows));
    } else {
      Skip(field, rows);
    }
  }
  if (is_wanted_.size() == record_->children.size() && !std::ranges::all_of(cursors, &ByteReader::done)) {
    Fail(ErrorKind::kCorrupt, "an Avro record is longer than its schema allows");
  }
  return arrow::RecordBatch::Make(schema_, rows.size(), std::move(columns));
}

TablePtr ColumnDecoder::Decode(std::span<const std::string_view> datums) const {
  arrow::RecordBatchVector batches((datums.size() + kBatchRows - 1) / kBatchRows);
  ParallelFor(batches.size(), [&](size_t i) {
    const auto rest = datums.subspan(i * kBatchRows);
    batches[i] = DecodeBatch(rest.first(std::min(rest.size(), kBatchRows)));
  });
  return Unwrap(arrow::Table::FromRecordBatches(schema_, batches));
}

TablePtr ColumnDecoder::Decode(std::string_view bytes, int64_t count) const {
  if (static_cast<uint64_t>(count) > bytes.size() + kMaxEmptyValues) {
    Fail(ErrorKind::kCorrupt, "an Avro block of {} bytes claims {} records", bytes.size(), count);
  }
  std::vector<std::string_view> datums(count);
  ByteReader in(bytes);
  for (std::string_view& datum : datums) {
    datum = in.rest();
    SkipDatum(*record_, in);
    datum.remove_suffix(in.rest().size());
  }
  if (!in.done()) Fail(ErrorKind::kCorrupt, "an Avro block is longer than its records");
  return Decode(datums);
}

}  // namespace lakedex::avro
