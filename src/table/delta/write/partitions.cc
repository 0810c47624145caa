#include "table/delta/write/partitions.h"

#include <arrow/scalar.h>

#include "base/errors.h"
#include "base/java_text.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/unicode.h"
#include "source/hive_partitions.h"

namespace lakedex::delta {
namespace {

/// With a zone, it is ISO 8601 in UTC, which no reader can take for a local time.
std::string TimeText(const arrow::TimestampScalar& time) {
  const auto millis = static_cast<int64_t>(FloorDivide(time.value, 1000));
  std::string text = FormatMillis(millis);
  text.replace(text.size() - 1, 1, fmt::format("{:03}", time.value - millis * 1000));
  if (!static_cast<const arrow::TimestampType&>(*time.type).timezone().empty()) return text + "Z";
  return text.replace(text.find('T'), 1, " ");
}

std::string TextOf(const arrow::Scalar& value, const std::string& column) {
  if (!value.is_valid) return "";
  switch (value.type->id()) {
    case arrow::Type::TIMESTAMP:
      return TimeText(static_cast<const arrow::TimestampScalar&>(value));
    case arrow::Type::FLOAT:
      return JavaText(static_cast<const arrow::FloatScalar&>(value).value);
    case arrow::Type::DOUBLE:
      return JavaText(static_cast<const arrow::DoubleScalar&>(value).value);
    case arrow::Type::BINARY: {
      const std::string_view bytes = static_cast<const arrow::BinaryScalar&>(value).view();
      if (!IsUtf8(bytes))
        Reject("the partition column '{}' has bytes that are not UTF-8, and a Delta log holds its values as text",
               column);
      return std::string(bytes);
    }
    default:
      return value.ToString();
  }
}

}  // namespace

std::string PartitionName(std::span<const std::string> columns, std::span<const ScalarPtr> values) {
  std::string name;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string text = TextOf(*values[i], columns[i]);
    const std::string escaped =
        text.empty() ? hive::kNullPartition : hive::EscapePartitionValue(text, text == hive::kNullPartition ? "_" : "");
    name = JoinPath(name, hive::EscapePartitionValue(columns[i]) + "=" + escaped);
  }
  return name;
}

std::vector<std::string> PartitionTexts(std::string_view partition) {
  std::vector<std::string> texts;
  for (const std::string_view part : partition.empty() ? std::vector<std::string_view>() : Split(partition, '/')) {
    const std::string_view text = part.substr(part.find('=') + 1);
    texts.push_back(text == hive::kNullPartition ? "" : hive::UnescapePartitionValue(text));
  }
  return texts;
}

}  // namespace lakedex::delta
