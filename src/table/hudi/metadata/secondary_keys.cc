#include "table/hudi/metadata/secondary_keys.h"

#include <arrow/array.h>
#include <arrow/table.h>

#include "base/errors.h"
#include "table/hudi/keys/key_text.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kOfNull{"\0$", 2};

void AppendEscaped(std::string_view text, std::string& out) {
  for (const char c : text) {
    if (c == '\\' || c == '$' || c == '\0') out += '\\';
    out += c;
  }
}

}  // namespace

bool HasSecondaryKeys(const arrow::DataType& type) {
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::TIMESTAMP)
    return static_cast<const arrow::TimestampType&>(type).unit() == arrow::TimeUnit::MICRO;
  return arrow::is_numeric(id) || id == arrow::Type::STRING || id == arrow::Type::DATE32 || id == arrow::Type::BOOL;
}

std::vector<std::string> SecondaryPrefixes(const ColumnPtr& values) {
  // A date counts as its days.
  const ColumnPtr texts =
      KeyText(values->type()->id() == arrow::Type::DATE32 ? Unwrap(values->View(arrow::int32())) : values);
  std::vector<std::string> prefixes;
  for (const ArrayPtr& chunk : texts->chunks()) {
    for (const std::optional<std::string_view> text : static_cast<const arrow::StringArray&>(*chunk)) {
      std::string& prefix = prefixes.emplace_back(text ? "" : kOfNull);
      if (!text) continue;
      AppendEscaped(*text, prefix);
      prefix += '$';
    }
  }
  return prefixes;
}

std::vector<std::string> SecondaryKeys(const IndexDefinition& index, const arrow::Table& rows,
                                       const arrow::ChunkedArray& record_keys) {
  std::vector<std::string> keys = SecondaryPrefixes(FindColumn(rows, index.columns[0]));
  std::vector<std::string_view> views;
  AppendViews(record_keys, views);
  for (size_t row = 0; row < keys.size(); ++row)
    keys[row] == kOfNull && !index.is_version_2 ? keys[row].clear() : AppendEscaped(views[row], keys[row]);
  return keys;
}

std::string_view PrefixOf(std::string_view key) {
  size_t end = 0;
  while (end < key.size() && key[end] != '$') end += key[end] == '\\' ? 2 : 1;
  return key.substr(0, end + 1);
}

std::string RecordKeyOf(std::string_view key) {
  std::string plain;
  for (size_t at = PrefixOf(key).size(); at < key.size(); ++at)
    plain += key[at] == '\\' && at + 1 < key.size() ? key[++at] : key[at];
  return plain;
}

}  // namespace lakedex::hudi
