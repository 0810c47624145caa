#include "table/hudi/keys/key_generator.h"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/table.h>

#include <functional>
#include <map>
#include <numeric>
#include <unordered_map>

#include "base/errors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/hive_partitions.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kNullPart = "__null__";
constexpr std::string_view kEmptyPart = "__empty__";
constexpr int64_t kBlockRows = 1 << 17;

/// A stretch of rows, as the key text of some of their fields.
struct TextBlock {
  int64_t first_row = 0;
  int64_t rows = 0;
  std::vector<std::shared_ptr<arrow::StringArray>> fields;

  std::string_view At(size_t field, int64_t row) const {
    return fields[field]->IsNull(row) ? "" : fields[field]->GetView(row);
  }
};

std::vector<TextBlock> TextBlocks(const arrow::Table& rows, const std::vector<std::string>& names,
                                  const std::function<ColumnPtr(const std::string& name)>& text_of) {
  arrow::FieldVector fields;
  std::vector<ColumnPtr> columns;
  for (const std::string& name : names) {
    fields.push_back(arrow::field(name, arrow::utf8()));
    columns.push_back(text_of(name));
  }
  arrow::TableBatchReader reader(arrow::Table::Make(arrow::schema(fields), columns, rows.num_rows()));
  reader.set_chunksize(kBlockRows);
  std::vector<TextBlock> blocks;
  int64_t first_row = 0;
  while (const auto batch = Unwrap(reader.Next())) {
    TextBlock& block = blocks.emplace_back(TextBlock{first_row, batch->num_rows()});
    for (const ArrayPtr& column : batch->columns())
      block.fields.push_back(std::static_pointer_cast<arrow::StringArray>(column));
    first_row += batch->num_rows();
  }
  return blocks;
}

[[noreturn]] void RejectMissingKey(const std::vector<std::string>& fields, int64_t row) {
  Reject("row {} has no record key: '{}' is null or empty. Give every row a key.", row + 1, Join(fields, "', '"));
}

/// Hudi does not escape key values, so one that looks like the key's own syntax could merge two different rows.
void CheckUnambiguous(const std::vector<std::string>& fields, size_t field, std::string_view value, int64_t row) {
  bool is_ambiguous = value == kNullPart || value == kEmptyPart;
  if (field + 1 < fields.size() && value.find(',') != std::string_view::npos) {
    is_ambiguous = value.find("," + fields[field + 1] + ":") != std::string_view::npos;
  }
  if (!is_ambiguous) return;
  Reject(
      "column '{}', row {}: with the value '{}', Hudi's record key would be the same as that of other values. Change "
      "the value, or use a single key column.",
      fields[field], row + 1, value);
}

ArrayPtr CompositeKeys(const std::vector<std::string>& fields, const TextBlock& block) {
  arrow::StringBuilder keys;
  std::string key;
  for (int64_t row = 0; row < block.rows; ++row) {
    key.clear();
    bool has_value = false;
    for (size_t field = 0; field < fields.size(); ++field) {
      const std::string_view value = block.At(field, row);
      CheckUnambiguous(fields, field, value, block.first_row + row);
      has_value = has_value || !value.empty();
      key.append(field == 0 ? "" : ",").append(fields[field]).append(":");
      key.append(!value.empty() ? value : block.fields[field]->IsNull(row) ? kNullPart : kEmptyPart);
    }
    if (!has_value) RejectMissingKey(fields, block.first_row + row);
    Check(keys.Append(key));
  }
  return Unwrap(keys.Finish());
}

using RowsByPath = std::unordered_map<std::string, std::vector<int64_t>>;

RowsByPath PartitionBlock(const KeyGenerator& generator, const TextBlock& block) {
  RowsByPath by_path;
  std::vector<int64_t>* rows = nullptr;
  std::string path;
  for (int64_t row = 0; row < block.rows; ++row) {
    bool as_before = row > 0;
    for (size_t field = 0; as_before && field < block.fields.size(); ++field)
      as_before = block.At(field, row) == block.At(field, row - 1);
    if (!as_before) {
      path.clear();
      for (size_t field = 0; field < block.fields.size(); ++field) {
        const std::string_view value = block.At(field, row).empty() ? hive::kNullPartition : block.At(field, row);
        if (field > 0) path += '/';
        if (generator.hive_style) path.append(generator.partition_fields[field]).append("=");
        generator.url_encode ? path.append(hive::EscapePartitionValue(value)) : path.append(value);
      }
      if (generator.slashes_dates) std::ranges::replace(path, '-', '/');
      rows = &by_path[path];
    }
    rows->push_back(block.first_row + row);
  }
  return by_path;
}

}  // namespace

KeyGenerator KeyGenerator::ForKeys(const TableConfig& config) {
  KeyGenerator generator = {.key_fields = config.key_fields()};
  generator.has_two_forms =
      config.key_generator() == "COMPLEX" && generator.key_fields.size() == 1 && config.has_meta_fields();
  generator.names_key_fields = generator.key_fields.size() > 1 || (generator.has_two_forms && config.version() >= 9);
  return generator;
}

std::set<std::string> TimePartitionFields(const TableConfig& config) {
  const std::string type = config.key_generator();
  const std::vector<std::string> typed = SplitList(config.Get(property::kPartitionFields));
  std::set<std::string> fields;
  for (size_t i = 0; const std::string& field : config.partition_fields()) {
    if (type == "TIMESTAMP" || (type != "NON_PARTITION" && Upper(typed[i]).ends_with(":TIMESTAMP")))
      fields.insert(field);
    ++i;
  }
  return fields;
}

KeyGenerator KeyGenerator::Of(const TableConfig& config, TimeZone jvm_zone) {
  KeyGenerator generator = ForKeys(config);
  if (config.key_generator() != "NON_PARTITION") generator.partition_fields = config.partition_fields();
  generator.hive_style = config.IsOn(property::kHiveStyle);
  generator.url_encode = config.IsOn(property::kUrlEncode);
  generator.time_fields = TimePartitionFields(config);
  generator.slashes_dates = config.IsOn(property::kSlashDates) && generator.may_slash_dates();
  if (!generator.time_fields.empty()) generator.time_partitions = std::make_shared<TimePartitions>(config, jvm_zone);
  return generator;
}

ColumnPtr KeyGenerator::RecordKeys(const arrow::Table& rows) const {
  const auto text_of = [&](const std::string& name) { return KeyText(FindColumn(rows, name), key_times); };
  if (names_key_fields) {
    const std::vector<TextBlock> blocks = TextBlocks(rows, key_fields, text_of);
    return std::make_shared<arrow::ChunkedArray>(
        ParallelMap(blocks, [&](const TextBlock& block) { return CompositeKeys(key_fields, block); }), arrow::utf8());
  }
  ColumnPtr keys = text_of(key_fields[0]);
  if (const auto row = FirstNull(*keys)) RejectMissingKey(key_fields, *row);
  int64_t first_row = 0;
  for (const ArrayPtr& chunk : keys->chunks()) {
    const auto& strings = static_cast<const arrow::StringArray&>(*chunk);
    for (int64_t row = 0; row < strings.length(); ++row) {
      if (strings.value_length(row) == 0) RejectMissingKey(key_fields, first_row + row);
    }
    first_row += strings.length();
  }
  return keys;
}

std::vector<PartitionRows> KeyGenerator::Partition(const arrow::Table& rows) const {
  if (rows.num_rows() == 0) return {};
  if (partition_fields.empty()) {
    std::vector<PartitionRows> whole = {{"", std::vector<int64_t>(rows.num_rows())}};
    std::iota(whole[0].rows.begin(), whole[0].rows.end(), 0);
    return whole;
  }
  const std::vector<TextBlock> blocks = TextBlocks(rows, partition_fields, [&](const std::string& name) {
    const ColumnPtr column = FindColumn(rows, name);
    if (!time_fields.contains(name)) return KeyText(column, partition_times);
    return time_partitions->Format(column, name, partition_times.form != TimestampText::Form::kNumber);
  });
  const auto by_block = ParallelMap(blocks, [&](const TextBlock& block) { return PartitionBlock(*this, block); });
  std::map<std::string_view, std::vector<const std::vector<int64_t>*>> pieces;
  for (const RowsByPath& block : by_block) {
    for (const auto& [path, piece] : block) pieces[path].push_back(&piece);
  }
  const std::vector<decltype(pieces)::value_type> ordered(pieces.begin(), pieces.end());
  return ParallelMap(ordered, [](const auto& entry) {
    PartitionRows partition = {std::string(entry.first)};
    size_t count = 0;
    for (const auto* piece : entry.second) count += piece->size();
    partition.rows.reserve(count);
    for (const auto* piece : entry.second) partition.rows.insert(partition.rows.end(), piece->begin(), piece->end());
    return partition;
  });
}

std::vector<ColumnPtr> KeyGenerator::PartitionValues(const std::string& path, const arrow::Schema& schema) const {
  std::string whole = path;
  if (slashes_dates) std::ranges::replace(whole, '/', '-');
  const std::vector<std::string_view> names =
      partition_fields.size() == 1 ? std::vector<std::string_view>{whole} : Split(path, '/');
  if (names.size() != partition_fields.size()) {
    Fail(ErrorKind::kUnsupported, "cannot tell the values of '{}' from the partition '{}'",
         Join(partition_fields, "', '"), path);
  }
  std::vector<ColumnPtr> values;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string_view name = hive_style ? names[i].substr(names[i].find('=') + 1) : names[i];
    const FieldPtr field = FindField(schema, partition_fields[i]);
    values.push_back(name == hive::kNullPartition ? NullColumn(field->type(), 1)
                                                  : ParseKeyText(url_encode ? hive::UnescapePartitionValue(name) : name,
                                                                 *field, partition_times));
  }
  return values;
}

}  // namespace lakedex::hudi
