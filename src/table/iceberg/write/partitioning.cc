#include "table/iceberg/write/partitioning.h"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/table.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/java_text.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/hive_partitions.h"
#include "table/iceberg/write/values.h"
#include "write/files/key_text.h"

namespace lakedex::iceberg {
namespace {

using arrow::Type;
namespace chrono = std::chrono;

constexpr int64_t kNanosPerHour = kNanosPerDay / 24;

bool IsOfTime(const std::string& transform) {
  return transform == "year" || transform == "month" || transform == "day" || transform == "hour";
}

/// As Spark's SQL spells them too.
PartitionTerm ParseTerm(std::string_view text) {
  const size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return {std::string(text), "identity"};
  std::string name = Lower(Trim(text.substr(0, open)));
  if (name.ends_with('s')) name.pop_back();
  std::vector<std::string> arguments = SplitList(text.substr(open + 1, text.size() - open - 2));
  if ((IsOfTime(name) || name == "identity") && arguments.size() == 1) return {arguments[0], name};
  if ((name == "bucket" || name == "truncate") && arguments.size() == 2) {
    if (!IsDigits(arguments[0])) std::swap(arguments[0], arguments[1]);
    if (const int64_t size = ParseInteger(arguments[0]).value_or(0); size > 0 && size <= INT32_MAX)
      return {arguments[1], fmt::format("{}[{}]", name, size)};
  }
  Reject(
      "cannot partition by '{}'. Give a column, or year(c), month(c), day(c), hour(c), bucket(N, c) or truncate(W, c).",
      text);
}

bool Suits(const std::string& transform, const arrow::DataType& type) {
  const Type::type id = type.id();
  if (IsOfTime(transform)) return id == Type::TIMESTAMP || (id == Type::DATE32 && transform != "hour");
  if (transform == "bucket") return IsPlainType(type) && !arrow::is_floating(id) && id != Type::BOOL;
  if (transform == "truncate") return arrow::is_integer(id) || arrow::is_binary_like(id) || id == Type::DECIMAL128;
  return IsPlainType(type);
}

/// Null if none of the fields has that id, or holds one that has.
const Json* FindType(const Json& fields, int32_t id) {
  for (const Json& field : fields) {
    const Json& type = field.at("type");
    if (const Json* found = field.at("id") == id ? &type : FindType(Member(type, "fields"), id)) return found;
  }
  return nullptr;
}

struct Date {
  /// The calendar repeats every 400 years, which takes a date beyond the library's range into it.
  explicit Date(int64_t days) {
    constexpr int64_t kDaysPerCycle = 146'097;
    const auto cycles = static_cast<int64_t>(FloorDivide(days, kDaysPerCycle));
    const chrono::year_month_day date = chrono::sys_days(chrono::days(days - (cycles * kDaysPerCycle)));
    year = static_cast<int>(date.year()) + (cycles * 400);
    month = static_cast<unsigned>(date.month());
    day = static_cast<unsigned>(date.day());
  }
  std::string Text() const { return fmt::format("{:04}-{:02}-{:02}", year, month, day); }

  int64_t year;
  int64_t month;
  int64_t day;
};

int64_t NumberOfTime(const std::string& transform, const arrow::Array& times, int64_t row) {
  const auto* type = dynamic_cast<const arrow::TimestampType*>(times.type().get());
  const int64_t unit = type == nullptr ? kNanosPerDay : type->unit() == arrow::TimeUnit::NANO ? 1 : 1000;
  const Int128 nanos = std::get<Int128>(expr::ValueAt(times, row)) * unit;
  if (transform == "hour") return static_cast<int32_t>(FloorDivide(nanos, kNanosPerHour));
  const auto days = static_cast<int64_t>(FloorDivide(nanos, kNanosPerDay));
  if (transform == "day") return days;
  const Date date(days);
  return transform == "year" ? date.year - 1970 : ((date.year - 1970) * 12) + date.month - 1;
}

template <typename Builder, typename Function>
ArrayPtr MapValues(const arrow::Array& values, Builder builder, const Function& value_of) {
  for (int64_t row = 0; row < values.length(); ++row)
    Check(values.IsNull(row) ? builder.AppendNull() : builder.Append(value_of(row)));
  return Unwrap(builder.Finish());
}

ArrayPtr Truncated(const arrow::Array& values, int64_t width) {
  if (arrow::is_binary_like(values.type_id())) {
    return MapValues(values, arrow::BinaryBuilder(), [&](int64_t row) {
      const std::string_view bytes = static_cast<const arrow::BinaryArray&>(values).GetView(row);
      return values.type_id() == Type::STRING ? FirstCharacters(bytes, width) : bytes.substr(0, width);
    });
  }
  const auto floor = [&](int64_t row) {
    return FloorDivide(std::get<Int128>(expr::ValueAt(values, row)), width) * width;
  };
  if (values.type_id() == Type::DECIMAL128) {
    return MapValues(values, arrow::Decimal128Builder(values.type()), [&](int64_t row) {
      return arrow::Decimal128(static_cast<int64_t>(floor(row) >> 64), static_cast<uint64_t>(floor(row)));
    });
  }
  // Below the least integer it wraps round, as it does in Java.
  return MapValues(values, arrow::Int64Builder(), [&](int64_t row) {
    return values.type_id() == Type::INT32 ? static_cast<int32_t>(floor(row)) : static_cast<int64_t>(floor(row));
  });
}

ArrayPtr Transformed(const PartitionField& field, const ArrayPtr& values) {
  if (field.transform == "identity") return values;
  if (field.transform == "truncate") return Truncated(*values, field.argument);
  return MapValues(*values, arrow::Int64Builder(), [&](int64_t row) {
    return field.transform == "bucket" ? BucketOf(*values, row, field.argument)
                                       : NumberOfTime(field.transform, *values, row);
  });
}

std::string TimeText(int64_t count, int64_t per_second) {
  const auto seconds = static_cast<int64_t>(FloorDivide(count, per_second));
  const auto days = static_cast<int64_t>(FloorDivide(seconds, 86'400));
  const chrono::hh_mm_ss time(chrono::seconds(seconds - (days * 86'400)));
  return fmt::format("{}T{:02}:{:02}:{:02}.{:0{}}", Date(days).Text(), time.hours().count(), time.minutes().count(),
                     time.seconds().count(), static_cast<int64_t>(count - (Int128{seconds} * per_second)),
                     per_second == kNanosPerSecond ? 9 : 6);
}

std::string NumberText(int64_t number, const std::string& transform, const std::string& type) {
  const auto whole = [&](int64_t parts) { return static_cast<int64_t>(FloorDivide(number, parts)); };
  if (transform == "year") return std::to_string(1970 + number);
  if (transform == "month") return fmt::format("{:04}-{:02}", 1970 + whole(12), number - (whole(12) * 12) + 1);
  if (transform == "hour") return fmt::format("{}-{:02}", Date(whole(24)).Text(), number - (whole(24) * 24));
  if (type == "date") return Date(number).Text();
  if (type.starts_with("timestamp")) return TimeText(number, type.ends_with("_ns") ? kNanosPerSecond : 1'000'000);
  return std::to_string(number);
}

std::string TextOf(const Json& datum, const std::string& transform, const std::string& type) {
  if (datum.is_number_float()) return JavaText(datum.get<double>());
  if (datum.is_number()) return NumberText(datum, transform, type);
  if (!datum.is_string()) return datum.dump();
  if (!IsDecimal(type)) return type == "string" ? datum.get<std::string>() : arrow::HexEncode(datum.get<std::string>());
  const Int128 unscaled = UnscaledOf(datum);
  return arrow::Decimal128(static_cast<int64_t>(unscaled >> 64), static_cast<uint64_t>(unscaled))
      .ToString(static_cast<const arrow::DecimalType&>(*PrimitiveType(type)).scale());
}

}  // namespace

std::vector<PartitionTerm> PartitionTerm::ParseList(std::string_view text) {
  std::vector<PartitionTerm> terms;
  std::string term;
  for (const std::string& piece : SplitList(text)) {
    term += term.empty() ? piece : "," + piece;
    if (std::ranges::count(term, '(') <= std::ranges::count(term, ')'))
      terms.push_back(ParseTerm(std::exchange(term, "")));
  }
  if (!term.empty()) Reject("cannot partition by '{}': it lacks a closing bracket", term);
  return terms;
}

Json NewSpec(const std::vector<PartitionTerm>& terms, const IcebergSchema& schema) {
  constexpr int32_t kFirstId = 1000;
  Json fields = Json::array();
  std::set<std::pair<std::string, std::string>> seen;
  for (const auto& [column, transform] : terms) {
    const std::optional<int32_t> id = schema.FindId(column);
    if (!id) Reject("the partition column '{}' is missing.{}", column, DidYouMean(column, schema.arrow->field_names()));
    const std::string kind = transform.substr(0, transform.find('['));
    if (const arrow::DataType& type = *schema.FieldOf(schema.paths.at(*id))->type(); !Suits(kind, type)) {
      Reject("the partition column '{}' is {}, which does not suit the transform {}. Cast it, or use another column.",
             column, type.ToString(), kind);
    }
    if (!seen.emplace(column, IsOfTime(kind) ? "time" : kind).second)
      Reject("the partition column '{}' is named twice", column);
    const std::string name = kind == "identity" ? column : column + "_" + (kind == "truncate" ? "trunc" : kind);
    if (name != column && schema.FindId(name))
      Reject("the partition field '{}' would have the name of a column. Rename that column.", name);
    fields.push_back(
        {{"name", name}, {"transform", transform}, {"source-id", *id}, {"field-id", kFirstId + fields.size()}});
  }
  return fields;
}

Partitioning::Partitioning(int64_t id, Json fields, const std::vector<const Json*>& schemas)
    : spec_(id, fields), stored_(std::move(fields)) {
  for (const PartitionField& field : spec_.fields) {
    const Json* source = nullptr;
    for (size_t i = 0; i < schemas.size() && source == nullptr; ++i)
      source = FindType(schemas[i]->at("fields"), field.source_id);
    types_.push_back(field.transform == "day"                                   ? "date"
                     : IsOfTime(field.transform) || field.transform == "bucket" ? "int"
                     : source != nullptr && source->is_string()                 ? source->get<std::string>()
                                                                                : "");
  }
}

void Partitioning::CheckKnown() const {
  for (size_t i = 0; i < types_.size(); ++i) {
    const PartitionField& field = spec_.fields[i];
    const bool is_sized = (field.transform == "bucket" || field.transform == "truncate") && field.argument > 0;
    if (!types_[i].empty() && field.source_id >= 0 &&
        (is_sized || IsOfTime(field.transform) || field.transform == "identity" || field.transform == "void"))
      continue;
    Fail(ErrorKind::kUnsupported,
         "the partition field '{}' has the transform '{}', which lakedex cannot compute. Change the table with the "
         "engine that writes it.",
         field.name, stored_[i].value("transform", ""));
  }
}

std::vector<ColumnPtr> Partitioning::ValuesOf(const arrow::Table& rows, const IcebergSchema& schema) const {
  return ParallelMap(spec_.fields, [&](const PartitionField& field) {
    if (field.transform == "void") return NullColumn(arrow::int64(), rows.num_rows());
    const ColumnPtr source = FindColumn(rows, schema.NameOf(field.source_id));
    if (!source) Fail(ErrorKind::kCorrupt, "the table has no column for its partition field '{}'", field.name);
    return std::make_shared<arrow::ChunkedArray>(ParallelMap(source->chunks(), std::bind_front(Transformed, field)));
  });
}

std::string Partitioning::NameOf(const Json& values) const {
  std::string name;
  for (size_t i = 0; i < types_.size(); ++i) {
    const PartitionField& field = spec_.fields[i];
    if (field.transform == "void") continue;
    const std::string text = values[i].is_null() ? "" : TextOf(values[i], field.transform, types_[i]);
    const std::string escaped = values[i].is_null() ? hive::kNullPartition
                                : text.empty()
                                    ? text
                                    : hive::EscapePartitionValue(text, text == hive::kNullPartition ? "_" : "");
    name = JoinPath(name, hive::EscapePartitionValue(field.name) + "=" + escaped);
  }
  return name;
}

}  // namespace lakedex::iceberg
