#include "table/delta/log/file_split.h"

#include <arrow/scalar.h>

#include <cmath>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/text.h"
#include "base/time_zone.h"
#include "expr/literal.h"
#include "source/deletion_vector.h"
#include "storage/storage.h"
#include "write/files/live_file.h"

namespace lakedex::delta {
namespace {

using expr::Domain;

constexpr const char* kZoneOption = "lakedex.delta.partition.timezone";
constexpr std::string_view kZ85Digits =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

std::string DecodeZ85(std::string_view text) {
  if (text.size() % 5 != 0 || text.find_first_not_of(kZ85Digits) != std::string_view::npos) {
    Fail(ErrorKind::kCorrupt, "its deletion vector is not in Z85");
  }
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    // Rust's encoder puts a '#' before a short last group for each byte that it lacks.
    const size_t padding = text.size() == 5 ? std::min<size_t>(text.find_first_not_of('#'), 3) : 0;
    uint64_t word = 0;
    for (const char digit : text.substr(padding, 5 - padding)) word = word * 85 + kZ85Digits.find(digit);
    if (word >> (32 - 8 * padding) != 0) Fail(ErrorKind::kCorrupt, "its deletion vector is not in Z85");
    bytes += BytesOf(SwapBytes(static_cast<uint32_t>(word))).substr(padding);
  }
  return bytes;
}

std::vector<int64_t> ReadDeleted(const TableVersion& table, const DeletionVector& vector) {
  if (vector.storage == "i") return ParseDeletionVector(DecodeZ85(vector.text), vector.cardinality);
  constexpr int64_t kPastVersion = 1;
  return ReadDeletionVector(LocationOf(table.table(), vector), table.options(), vector.offset.value_or(kPastVersion),
                            vector.cardinality);
}

/// Writers cut a maximum short, and some then add a character that they take for the highest.
ScalarPtr TextBound(std::string_view text, bool is_upper) {
  for (const std::string_view mark : {"\x7f", "\xef\xbf\xbd", "\xf4\x8f\xbf\xbf"}) {
    if (is_upper && text.ends_with(mark)) text.remove_suffix(mark.size());
  }
  return std::make_shared<arrow::BinaryScalar>(std::string(text) + (is_upper ? "\xff" : ""));
}

/// Writers cut times to milliseconds, and drop the seconds of a zone's offset.
ScalarPtr TimeBound(const std::string& text, bool is_upper) {
  const std::optional<Int128> nanos = ParseTimestamp(text);
  if (!nanos) return nullptr;
  const bool has_offset = text.find_first_of("+-", text.find(':')) != std::string::npos;
  const int64_t slack = text.find(':') == std::string::npos ? 0 : has_offset ? 60'001'000 : 1'000;
  const auto micros = static_cast<int64_t>(FloorDivide(*nanos, 1000));
  return std::make_shared<arrow::TimestampScalar>(is_upper ? micros + slack : micros - slack, arrow::TimeUnit::MICRO);
}

/// Null if it cannot be trusted.
ScalarPtr ToBound(const Json& value, const arrow::DataType& type, bool is_upper) {
  const Domain domain = expr::DomainOf(type);
  if (value.is_string() && type.id() == arrow::Type::STRING) return TextBound(value.get<std::string>(), is_upper);
  if (value.is_string() && domain == Domain::kPointInTime) return TimeBound(value, is_upper);
  if (value.is_boolean() && domain == Domain::kBoolean) return arrow::MakeScalar(value.get<bool>());
  if (value.is_number_integer() && arrow::is_integer(type.id())) return arrow::MakeScalar(value.get<int64_t>());
  if (!value.is_number() || (domain != Domain::kExact && domain != Domain::kFloat)) return nullptr;
  // The digits may be those of a float that has since been widened, or of a decimal that went through a double.
  const double slack = std::abs(value.get<double>()) * 1e-6 + 1e-37;
  return arrow::MakeScalar(value.get<double>() + (is_upper ? slack : -slack));
}

/// Spark writes a partition's time as its session's clock shows it, and the table does not record that zone.
ScalarPtr InWritersZone(const ScalarPtr& value, const std::string& text, const Options& options) {
  const auto* type = dynamic_cast<const arrow::TimestampType*>(value->type.get());
  const std::optional<std::string> name = TextOption(options, kZoneOption);
  if (type == nullptr || type->timezone().empty() || !name ||
      text.find_first_of("+-Zz", text.find(':')) != std::string::npos)
    return value;
  const std::optional<TimeZone> zone = TimeZone::Named(*name);
  if (!zone) Reject("{} must be a zone such as Europe/Paris or GMT+8:00, not '{}'", kZoneOption, *name);
  constexpr int64_t kMicros = 1'000'000;
  const int64_t local = static_cast<const arrow::TimestampScalar&>(*value).value;
  const int64_t offset = zone->OffsetOfLocal(static_cast<int64_t>(FloorDivide(local, kMicros)));
  return std::make_shared<arrow::TimestampScalar>(local - offset * kMicros, value->type);
}

}  // namespace

FileSplit::FileSplit(const TableVersion& version, const FileAction& add)
    : SourceSplit({.location = ResolveUri(version.table(), add.path), .size_bytes = add.size_bytes}),
      version_(version),
      schema_(version.schema()),
      add_(add) {}

std::optional<int64_t> FileSplit::RecordedRows() const {
  const Json& rows = Find("numRecords", {});
  return rows.is_number_integer() ? std::optional(rows.get<int64_t>()) : std::nullopt;
}

std::string FileSplit::Fingerprint() const {
  return fmt::format("{}@{}{}", add_.size_bytes, add_.modified_millis,
                     TextOption(version_.options(), kZoneOption).value_or(""));
}

std::string FileSplit::Address() const { return FileIdOf(version_.table(), file().location); }

ScalarPtr FileSplit::PartitionValue(int column) const {
  if (!schema_.partition_columns.contains(column)) return nullptr;
  const arrow::Field& field = *schema_.arrow->field(column);
  const std::string name = Lower(schema_.physical[column].names[0]);
  const auto found =
      std::ranges::find_if(add_.partition, [&](const auto& entry) { return Lower(entry.first) == name; });
  if (found == add_.partition.end() || found->second.empty()) return arrow::MakeNullScalar(field.type());
  if (ScalarPtr value = expr::ParseScalar(found->second, field.type()))
    return InWritersZone(value, found->second, version_.options());
  Fail(ErrorKind::kCorrupt, "the log gives {} the value '{}' for '{}', which is no {}", file().location, found->second,
       field.name(), field.type()->ToString());
}

ColumnStatistics FileSplit::Statistics(const ColumnPath& column) const {
  const arrow::DataType& type = *Unwrap(arrow::FieldPath(column).Get(*schema_.arrow))->type();
  if (arrow::is_nested(type.id())) return {};
  const Json& nulls = Find("nullCount", column);
  const bool is_counted = nulls.is_number_integer();
  return {.min = ToBound(Find("minValues", column), type, /*is_upper=*/false),
          .max = ToBound(Find("maxValues", column), type, /*is_upper=*/true),
          // Writers differ on whether a null struct counts for its fields.
          .may_hold_null = !is_counted || nulls != 0 || column.size() > 1,
          .may_hold_value = !is_counted || nulls != Find("numRecords", {})};
}

RowChanges FileSplit::ReadChanges(const SchemaPtr& /*columns*/) const {
  if (!add_.vector.exists()) return {};
  return {.deleted = Reading(file().location, [&] { return ReadDeleted(version_, add_.vector); })};
}

const Json& FileSplit::Find(const char* statistic, const ColumnPath& column) const {
  std::call_once(parsed_, [&] { statistics_ = TryParseJson(add_.statistics); });
  const Json* value = &Member(statistics_, statistic);
  const std::vector<FieldMapping>* fields = &schema_.physical;
  for (const int index : column) {
    value = &Member(*value, (*fields)[index].names[0]);
    fields = &(*fields)[index].children;
  }
  return *value;
}

std::string LocationOf(const std::string& table, const DeletionVector& vector) {
  constexpr size_t kUuidDigits = 20;
  if (!vector.exists() || vector.storage == "i") return "";
  if (vector.storage == "p") return ResolveUri(table, vector.text);
  if (vector.storage != "u")
    Fail(ErrorKind::kUnsupported, "its deletion vector has the storage type '{}'", vector.storage);
  if (vector.text.size() < kUuidDigits) Fail(ErrorKind::kCorrupt, "its deletion vector has no UUID");
  const size_t uuid_at = vector.text.size() - kUuidDigits;
  return JoinPath(JoinPath(table, vector.text.substr(0, uuid_at)),
                  VectorFileName(DecodeZ85(vector.text.substr(uuid_at))));
}

std::string VectorFileName(std::string_view id) { return fmt::format("deletion_vector_{}.bin", FormatUuid(id)); }

std::string ToZ85(std::string_view bytes) {
  constexpr uint32_t kBase = kZ85Digits.size();
  std::string text;
  for (ByteReader in(bytes); !in.done();) {
    const auto word = in.BigEndian<uint32_t>();
    for (uint32_t unit = kBase * kBase * kBase * kBase; unit > 0; unit /= kBase)
      text += kZ85Digits[word / unit % kBase];
  }
  return text;
}

}  // namespace lakedex::delta
