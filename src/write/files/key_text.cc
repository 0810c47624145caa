#include "write/files/key_text.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/compute/cast.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"

namespace lakedex {
namespace {

using arrow::Type;

/// No UTF-8 has this byte.
constexpr std::string_view kNullKey = "\xff";

ArrayPtr TextsOf(const ArrayPtr& values) {
  const Type::type type = values->type_id();
  if (type == Type::STRING) return values;
  if (type == Type::TIMESTAMP || type == Type::TIME64) return TextsOf(Unwrap(values->View(arrow::int64())));
  if (type == Type::FIXED_SIZE_BINARY) return TextsOf(Unwrap(arrow::compute::Cast(*values, arrow::binary())));
  if (type != Type::BINARY) return Unwrap(arrow::compute::Cast(*values, arrow::utf8()));
  arrow::StringBuilder texts;
  for (const std::optional<std::string_view> bytes : static_cast<const arrow::BinaryArray&>(*values))
    Check(bytes ? texts.Append(arrow::HexEncode(*bytes)) : texts.AppendNull());
  return Unwrap(texts.Finish());
}

/// Commas part the values. A backslash comes before a comma or a backslash in one, and \N stands for null.
void AppendPart(const arrow::StringArray& texts, int64_t row, std::string& key) {
  if (texts.IsNull(row)) key += "\\N";
  for (const char c : texts.IsNull(row) ? std::string_view() : texts.GetView(row)) {
    if (c == ',' || c == '\\') key += '\\';
    key += c;
  }
}

ArrayPtr SpellBatch(const arrow::RecordBatch& parts) {
  if (parts.num_columns() == 1 && parts.column(0)->null_count() == 0) return TextsOf(parts.column(0));
  std::vector<std::shared_ptr<arrow::StringArray>> texts;
  for (const ArrayPtr& part : parts.columns())
    texts.push_back(std::static_pointer_cast<arrow::StringArray>(TextsOf(part)));
  arrow::StringBuilder keys;
  std::string key;
  for (int64_t row = 0; row < parts.num_rows(); ++row, key.clear()) {
    if (std::ranges::all_of(texts, [&](const auto& part) { return part->IsNull(row); })) {
      key = kNullKey;
    } else if (texts.size() == 1) {
      key = texts[0]->GetView(row);
    } else {
      for (const auto& part : texts) AppendPart(*part, row, &part == texts.data() ? key : key += ',');
    }
    Check(keys.Append(key));
  }
  return Unwrap(keys.Finish());
}

}  // namespace

bool IsPlainType(const arrow::DataType& type) {
  const Type::type id = type.id();
  return arrow::is_numeric(id) || arrow::is_binary_like(id) || arrow::is_temporal(id) || id == Type::BOOL ||
         id == Type::DECIMAL128 || id == Type::FIXED_SIZE_BINARY;
}

ColumnPtr SpellKeys(const arrow::Table& rows, std::span<const std::string> fields) {
  std::vector<ColumnPtr> columns;
  for (const std::string& field : fields) columns.push_back(FindColumn(rows, field));
  return SpellValues(std::move(columns));
}

ColumnPtr SpellValues(std::vector<ColumnPtr> columns) {
  constexpr int64_t kRowsPerTask = 1 << 17;
  if (columns.size() == 1 && columns[0]->type()->id() == Type::STRING && columns[0]->null_count() == 0)
    return columns[0];
  arrow::TableBatchReader reader(TableOf(std::move(columns)));
  reader.set_chunksize(kRowsPerTask);
  const arrow::RecordBatchVector batches = Unwrap(reader.ToRecordBatches());
  return std::make_shared<arrow::ChunkedArray>(
      ParallelMap(batches, [](const auto& parts) { return SpellBatch(*parts); }), arrow::utf8());
}

bool IsNullKey(std::string_view key) { return key == kNullKey; }

ColumnPtr SpellNewKeys(const arrow::Table& rows, std::span<const std::string> fields) {
  ColumnPtr keys = SpellKeys(rows, fields);
  if (FindColumn(rows, fields[0])->null_count() == 0) return keys;
  std::vector<std::string_view> views;
  AppendViews(*keys, views);
  const auto blank = std::ranges::find(views, kNullKey);
  if (blank == views.end()) return keys;
  Reject("row {} has no value in the key column '{}'. Give every row a key.", blank - views.begin() + 1,
         Join(fields, "', '"));
}

ColumnPtr MakeUpKeys(int64_t count) {
  const auto first = static_cast<int64_t>(Load<uint64_t>(RandomBytes(sizeof(uint64_t)).data()) / 4);
  return AsColumn(TextsOf(Contiguous(*NumberColumn(Sequence(count, first)))));
}

}  // namespace lakedex
