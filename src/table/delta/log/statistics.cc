#include "table/delta/log/statistics.h"

#include <arrow/array.h>
#include <arrow/scalar.h>
#include <arrow/type_traits.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/unicode.h"
#include "format/json_tree.h"

namespace lakedex::delta {
namespace {

using arrow::Type;

enum Statistic : uint8_t { kMin, kMax, kNulls };
constexpr std::array<const char*, 3> kStatisticNames = {"minValues", "maxValues", "nullCount"};

/// Builds a JSON object from the texts of its members. An empty text is left out, as is then an empty object.
class ObjectText {
 public:
  void Add(std::string_view name, const std::string& text) {
    if (!text.empty()) members_.push_back(Json(name).dump() + ":" + text);
  }
  std::string Text() const { return members_.empty() ? "" : "{" + Join(members_, ",") + "}"; }

 private:
  std::vector<std::string> members_;
};

bool HasBounds(const arrow::DataType& type) {
  return arrow::is_numeric(type.id()) || arrow::is_temporal(type.id()) || arrow::is_decimal(type.id()) ||
         type.id() == Type::STRING;
}

/// A long text is cut, and an upper bound then ends in the highest character.
std::string TextBoundText(std::string_view text, bool is_upper) {
  constexpr size_t kMaxBytes = 48;
  constexpr std::string_view kHighest = "\xf4\x8f\xbf\xbf";
  size_t length = std::min(text.size(), kMaxBytes);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;
  const bool is_raised = is_upper && length < text.size();
  const std::string bound = std::string(text.substr(0, length)).append(is_raised ? kHighest : "");
  const bool is_sound = IsUtf8(bound) && (!is_raised || bound > text);
  return is_sound ? Json(bound).dump() : "";
}

/// Readers parse the years 1 to 9999.
std::string TimeBoundText(Int128 millis, size_t characters) {
  constexpr int64_t kFirstMillis = -62'135'596'800'000;
  constexpr int64_t kLastMillis = 253'402'300'799'999;
  if (millis < kFirstMillis || millis > kLastMillis) return "";
  return Json(FormatMillis(static_cast<int64_t>(millis)).substr(0, characters)).dump();
}

/// Empty if JSON has no such bound.
std::string BoundText(const ScalarPtr& value, bool is_upper) {
  if (!value || !value->is_valid || !HasBounds(*value->type)) return "";
  const auto real = [](double number) { return std::isfinite(number) ? Json(number).dump() : ""; };
  switch (value->type->id()) {
    case Type::STRING:
      return TextBoundText(static_cast<const arrow::StringScalar&>(*value).view(), is_upper);
    case Type::FLOAT:
      return real(static_cast<const arrow::FloatScalar&>(*value).value);
    case Type::DOUBLE:
      return real(static_cast<const arrow::DoubleScalar&>(*value).value);
    case Type::DATE32:
      return TimeBoundText(Int128{static_cast<const arrow::Date32Scalar&>(*value).value} * 86'400'000, 10);
    case Type::TIMESTAMP: {
      const Int128 micros = static_cast<const arrow::TimestampScalar&>(*value).value;
      const bool has_zone = !static_cast<const arrow::TimestampType&>(*value->type).timezone().empty();
      return TimeBoundText(FloorDivide(micros + (is_upper ? 999 : 0), 1000), has_zone ? 24 : 23);
    }
    default:
      return value->ToString();
  }
}

/// Walks the fields of a file along with its leaves.
class Describer {
 public:
  Describer(const pq::Writer& writer, const std::function<bool(const std::string&)>& wants)
      : writer_(writer), wants_(wants) {}

  std::array<std::string, 3> Describe(const arrow::FieldVector& fields, const std::string& prefix) {
    std::array<ObjectText, 3> objects;
    for (const FieldPtr& field : fields) {
      const std::array<std::string, 3> texts = Describe(*field->type(), prefix + field->name());
      for (size_t i = 0; i < texts.size(); ++i) objects[i].Add(field->name(), texts[i]);
    }
    return {objects[kMin].Text(), objects[kMax].Text(), objects[kNulls].Text()};
  }

 private:
  std::array<std::string, 3> Describe(const arrow::DataType& type, const std::string& path) {
    if (type.id() == Type::STRUCT) return Describe(type.fields(), path + ".");
    const int leaf = next_leaf_;
    Skip(type);
    if (arrow::is_nested(type.id()) || !wants_(path)) return {};
    const pq::LeafSummary summary = writer_.Summarize(leaf);
    return {BoundText(summary.min, /*is_upper=*/false), BoundText(summary.max, /*is_upper=*/true),
            summary.nulls ? std::to_string(*summary.nulls) : ""};
  }

  void Skip(const arrow::DataType& type) {
    for (const FieldPtr& field : type.fields()) Skip(*field->type());
    if (!arrow::is_nested(type.id())) ++next_leaf_;
  }

  const pq::Writer& writer_;
  const std::function<bool(const std::string&)>& wants_;
  int next_leaf_ = 0;
};

/// Null if none of the fields has that statistic.
TypePtr TypeOfStatistic(const arrow::FieldVector& fields, Statistic statistic) {
  arrow::FieldVector members;
  for (const FieldPtr& field : fields) {
    const TypePtr& type = field->type();
    const TypePtr member = type->id() == Type::STRUCT ? TypeOfStatistic(type->fields(), statistic)
                           : statistic == kNulls      ? arrow::int64()
                           : HasBounds(*type)         ? type
                                                      : nullptr;
    if (member) members.push_back(arrow::field(field->name(), member));
  }
  return members.empty() ? nullptr : arrow::struct_(members);
}

std::string ParsedText(const arrow::Array& values, int64_t row, bool is_upper) {
  if (values.IsNull(row)) return "";
  if (values.type_id() == Type::BOOL) return Unwrap(values.GetScalar(row))->ToString();
  if (values.type_id() != Type::STRUCT) return BoundText(Unwrap(values.GetScalar(row)), is_upper);
  ObjectText object;
  for (int i = 0; const FieldPtr& field : values.type()->fields()) {
    object.Add(field->name(), ParsedText(*static_cast<const arrow::StructArray&>(values).field(i++), row,
                                         is_upper || field->name() == kStatisticNames[kMax]));
  }
  return object.Text();
}

Json WithNumbersAsText(const JsonNode& node) {
  if (node.kind != JsonNode::Kind::kObject)
    return node.is_null() || node.kind == JsonNode::Kind::kArray ? Json() : Json(node.text);
  Json members = Json::object();
  for (const JsonNode& member : node) members[std::string(member.name)] = WithNumbersAsText(member);
  return members;
}

}  // namespace

std::string DescribeFile(const pq::Writer& writer, int64_t rows, const std::function<bool(const std::string&)>& wants) {
  const std::array<std::string, 3> texts = Describer(writer, wants).Describe(writer.layout().schema()->fields(), "");
  ObjectText statistics;
  statistics.Add("numRecords", std::to_string(rows));
  for (size_t i = 0; i < texts.size(); ++i) statistics.Add(kStatisticNames[i], texts[i]);
  return statistics.Text();
}

std::string Loosened(const std::string& statistics, int64_t rows) {
  ObjectText loose;
  loose.Add("numRecords", std::to_string(rows));
  const JsonTree stored(TryParseJson(statistics).is_object() ? statistics : "{}");
  for (const JsonNode& member : stored.root()) {
    std::string text;
    if (member.name != "numRecords" && member.name != "tightBounds") member.AppendJson(text);
    loose.Add(member.name, text);
  }
  loose.Add("tightBounds", "false");
  return loose.Text();
}

TypePtr ParsedStatisticsType(const DeltaSchema& schema) {
  arrow::FieldVector columns;
  for (int i = 0; i < schema.arrow->num_fields(); ++i) {
    if (!schema.partition_columns.contains(i)) columns.push_back(schema.StoredField(i));
  }
  arrow::FieldVector fields = {arrow::field("numRecords", arrow::int64())};
  for (const Statistic statistic : {kMin, kMax, kNulls}) {
    if (const TypePtr type = TypeOfStatistic(columns, statistic))
      fields.push_back(arrow::field(kStatisticNames[statistic], type));
  }
  fields.push_back(arrow::field("tightBounds", arrow::boolean()));
  return arrow::struct_(fields);
}

std::string StatisticsText(const arrow::Array& parsed, int64_t row) {
  return ParsedText(parsed, row, /*is_upper=*/false);
}

Json StatisticsAsJson(const std::string& statistics) {
  return TryParseJson(statistics).is_object() ? WithNumbersAsText(JsonTree(statistics).root()) : Json();
}

}  // namespace lakedex::delta
