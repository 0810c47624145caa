// Two passes over the columns, with the same code: the first measures each row, the second writes it in its place.
#include "format/avro/column_encoder.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/util/bit_util.h>

#include "base/bytes.h"
#include "base/columns.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "format/avro/arrow_types.h"

namespace lakedex::avro {
namespace {

/// Few enough that their bytes stay in the cache from one column to the next.
constexpr int64_t kBatchRows = 2048;

struct Measurer {
  void Bytes(std::string_view bytes) { at += bytes.size(); }
  void Long(int64_t value) { at += (std::bit_width(ToZigZag(value) | 1) + 6) / 7; }
  size_t at = 0;
};

struct Writer {
  void Bytes(std::string_view bytes) { at += bytes.copy(at, bytes.size()); }
  void Long(int64_t value) {
    uint64_t rest = ToZigZag(value);
    for (; rest >= 0x80; rest >>= 7) *at++ = static_cast<char>(rest | 0x80);
    *at++ = static_cast<char>(rest);
  }
  char* at = nullptr;
};

template <typename Sink>
struct Rows {
  std::span<Sink> sinks;
  std::vector<uint8_t> present;  ///< Which rows have a value to write; empty if all do.

  template <typename Function>
  void ForEach(const Function& write) const {
    const std::span<Sink> all = sinks;
    const uint8_t* mask = present.empty() ? nullptr : present.data();
    for (int64_t row = 0; row < std::ssize(all); ++row) {
      if (mask != nullptr && mask[row] == 0) continue;
      Sink out = all[row];
      write(row, out);
      all[row] = out;
    }
  }
};

template <typename Sink>
void Encode(const Field& field, const arrow::Array& array, const Rows<Sink>& rows);

template <typename Sink>
void EncodeFields(const Schema& record, const arrow::StructArray& array, const Rows<Sink>& rows) {
  for (const Field& field : record.children) {
    const ArrayPtr column = array.GetFieldByName(field.name);
    Encode(field, column ? *column : static_cast<const arrow::Array&>(arrow::NullArray(array.length())), rows);
  }
}

/// The items are rows of their own, whose places lie inside those of their lists.
template <typename Sink>
void EncodeItems(const Field& field, const Schema& schema, const arrow::ListArray& lists, const Rows<Sink>& rows) {
  const int32_t* offsets = lists.raw_value_offsets();
  const int32_t first = offsets[0];
  const ArrayPtr items = lists.values()->Slice(first, offsets[lists.length()] - first);
  std::vector<uint8_t> present(items->length());
  rows.ForEach(
      [&](int64_t row, Sink&) { std::fill_n(present.begin() + (offsets[row] - first), lists.value_length(row), 1); });
  const auto encode = [&]<typename ItemSink>(std::vector<ItemSink>& sinks) {
    const Rows<ItemSink> item_rows = {.sinks = sinks, .present = present};
    const Field item = {.name = field.name, .schema = schema.children[0].schema};
    if (schema.kind == Kind::kArray) return Encode(item, *items, item_rows);
    static const auto text = std::make_shared<const Schema>(Schema{.kind = Kind::kString});
    const auto& entries = static_cast<const arrow::StructArray&>(*items);
    Encode({.name = field.name, .schema = text}, *entries.field(0), item_rows);
    Encode(item, *entries.field(1), item_rows);
  };

  std::vector<Measurer> sizes(items->length());
  encode(sizes);
  std::vector<Sink> places(items->length());
  rows.ForEach([&](int64_t row, Sink& out) {
    if (lists.value_length(row) > 0) out.Long(lists.value_length(row));
    for (int32_t item = offsets[row] - first; item < offsets[row + 1] - first; ++item) {
      places[item] = out;
      out.at += sizes[item].at;
    }
    out.Long(0);
  });
  if constexpr (std::is_same_v<Sink, Writer>) encode(places);
}

template <typename Sink>
void EncodeDecimals(const Schema& schema, const arrow::Decimal128Array& array, const Rows<Sink>& rows) {
  constexpr size_t kWidth = 16;
  rows.ForEach([&](int64_t row, Sink& out) {
    std::array<char, kWidth> bytes{};
    std::ranges::reverse_copy(array.GetView(row), bytes.begin());
    const char sign = static_cast<int8_t>(bytes[0]) < 0 ? '\xff' : '\0';
    size_t size = kWidth;
    while (size > 1 && bytes[kWidth - size] == sign && ((bytes[kWidth - size + 1] ^ sign) & 0x80) == 0) --size;
    if (schema.kind == Kind::kBytes) {
      out.Long(static_cast<int64_t>(size));
    } else if (std::cmp_greater(size, schema.size)) {
      Reject("the decimal {} has more than {} digits", array.FormatValue(row), schema.precision);
    }
    for (size_t padded = size; schema.kind == Kind::kFixed && std::cmp_less(padded, schema.size); ++padded) {
      out.Bytes({&sign, 1});
    }
    out.Bytes({bytes.data() + kWidth - size, size});
  });
}

template <typename Sink>
void EncodeStrings(const Field& field, const Schema& schema, const arrow::Array& array, const Rows<Sink>& rows) {
  const auto encode = [&](const auto& value_of) {
    if (schema.kind != Kind::kEnum) {
      return rows.ForEach([=](int64_t row, Sink& out) {
        const std::string_view value = value_of(row);
        out.Long(std::ssize(value));
        out.Bytes(value);
      });
    }
    rows.ForEach([&](int64_t row, Sink& out) {
      const auto symbol = std::ranges::find(schema.symbols, value_of(row));
      if (symbol == schema.symbols.end()) {
        Reject("'{}' takes one of {}, and not '{}'", field.name, fmt::join(schema.symbols, ", "), value_of(row));
      }
      out.Long(symbol - schema.symbols.begin());
    });
  };
  if (array.type_id() == arrow::Type::DICTIONARY) {
    const auto& entries = *static_cast<const arrow::DictionaryArray&>(array).dictionary();
    return encode([value = static_cast<const arrow::StringArray&>(entries).GetView(0)](int64_t) { return value; });
  }
  const auto& strings = static_cast<const arrow::BinaryArray&>(array);
  encode([text = reinterpret_cast<const char*>(strings.raw_data()), offsets = strings.raw_value_offsets()](
             int64_t row) { return std::string_view(text + offsets[row], offsets[row + 1] - offsets[row]); });
}

template <typename Number, typename Sink>
void EncodeNumbers(const arrow::Array& array, const Rows<Sink>& rows) {
  rows.ForEach([values = array.data()->GetValues<Number>(1)](int64_t row, Sink& out) {
    if constexpr (std::is_integral_v<Number>) {
      out.Long(values[row]);
    } else {
      out.Bytes(BytesOf(values[row]));
    }
  });
}

template <typename Sink>
void EncodeValues(const Field& field, const arrow::Array& array, const Rows<Sink>& rows) {
  const Schema& schema = field.schema->NonNull();
  if (array.type_id() == arrow::Type::DECIMAL128) {
    return EncodeDecimals(schema, static_cast<const arrow::Decimal128Array&>(array), rows);
  }
  switch (schema.kind) {
    case Kind::kBoolean:
      return rows.ForEach([&](int64_t row, Sink& out) {
        out.Bytes(BytesOf(static_cast<const arrow::BooleanArray&>(array).Value(row)));
      });
    case Kind::kInt:
      return EncodeNumbers<int32_t>(array, rows);
    case Kind::kLong:
      return EncodeNumbers<int64_t>(array, rows);
    case Kind::kFloat:
      return EncodeNumbers<float>(array, rows);
    case Kind::kDouble:
      return EncodeNumbers<double>(array, rows);
    case Kind::kFixed:
      return rows.ForEach([&](int64_t row, Sink& out) {
        out.Bytes(static_cast<const arrow::FixedSizeBinaryArray&>(array).GetView(row));
      });
    case Kind::kArray:
    case Kind::kMap:
      return EncodeItems(field, schema, static_cast<const arrow::ListArray&>(array), rows);
    case Kind::kRecord:
      return EncodeFields(schema, static_cast<const arrow::StructArray&>(array), rows);
    default:
      return EncodeStrings(field, schema, array, rows);
  }
}

template <typename Sink>
void Encode(const Field& field, const arrow::Array& array, const Rows<Sink>& rows) {
  const int null_branch = field.schema->NullBranch();
  const int value_branch = null_branch == 0 ? 1 : 0;
  const bool is_union = field.schema->kind == Kind::kUnion;
  if (field.schema->kind == Kind::kNull || array.length() == 0) return;
  if (array.null_count() == 0) {
    if (is_union) rows.ForEach([=](int64_t, Sink& out) { out.Long(value_branch); });
    return EncodeValues(field, array, rows);
  }
  Rows<Sink> valid = {.sinks = rows.sinks, .present = std::vector<uint8_t>(array.length())};
  rows.ForEach([&](int64_t row, Sink& out) {
    const bool is_valid = array.IsValid(row);
    if (!is_valid && null_branch < 0) Reject("the table allows no null in '{}'", field.name);
    if (is_union) out.Long(is_valid ? value_branch : null_branch);
    valid.present[row] = static_cast<uint8_t>(is_valid);
  });
  if (array.null_count() < array.length()) EncodeValues(field, array, valid);
}

/// Whether values of type `actual` can be read as `expected`. Names of list items and nullability may differ.
bool Fits(const arrow::DataType& actual, const arrow::DataType& expected) {
  if (actual.id() == arrow::Type::NA) return true;
  if (actual.id() != expected.id() || actual.num_fields() != expected.num_fields()) return false;
  for (int i = 0; i < actual.num_fields(); ++i) {
    if (!Fits(*actual.field(i)->type(), *expected.field(i)->type())) return false;
  }
  return arrow::is_nested(actual.id()) || actual.Equals(expected);
}

std::shared_ptr<arrow::Buffer> EncodeBatch(const Schema& record, const arrow::RecordBatch& batch) {
  arrow::FieldVector fields;
  for (int i = 0; i < batch.num_columns(); ++i)
    fields.push_back(arrow::field(batch.column_name(i), batch.column(i)->type()));
  const arrow::StructArray columns(arrow::struct_(fields), batch.num_rows(), batch.columns());
  std::vector<Measurer> sizes(batch.num_rows());
  EncodeFields(record, columns, Rows<Measurer>{.sinks = sizes});
  size_t bytes = 0;
  for (const Measurer& size : sizes) bytes += sizeof(int32_t) + size.at;

  std::shared_ptr<arrow::Buffer> buffer = Unwrap(arrow::AllocateBuffer(static_cast<int64_t>(bytes)));
  std::vector<Writer> places;
  places.reserve(sizes.size());
  Writer out = {buffer->mutable_data_as<char>()};
  for (const Measurer& size : sizes) {
    if (size.at > INT32_MAX) Reject("a row takes over 2 GiB");
    out.Bytes(BytesOf(SwapBytes(static_cast<int32_t>(size.at))));
    places.push_back(out);
    out.at += size.at;
  }
  EncodeFields(record, columns, Rows<Writer>{.sinks = places});
  return buffer;
}

}  // namespace

arrow::BufferVector EncodeSizedDatums(const Schema& record, const arrow::Table& rows) {
  for (const Field& field : record.children) {
    const ColumnPtr column = rows.GetColumnByName(field.name);
    if (!column || column->length() == 0) continue;
    const TypePtr actual = ConstantOf(*column) ? arrow::utf8() : column->type();
    const TypePtr expected = ToArrowField(field.name, *field.schema)->type();
    if (!Fits(*actual, *expected)) {
      Reject("column '{}' is {}, and its Avro schema says {}", field.name, actual->ToString(), expected->ToString());
    }
  }
  arrow::TableBatchReader reader(rows);
  reader.set_chunksize(kBatchRows);
  const arrow::RecordBatchVector batches = Unwrap(reader.ToRecordBatches());
  return ParallelMap(batches, [&](const auto& batch) { return EncodeBatch(record, *batch); });
}

}  // namespace lakedex::avro
