#include "table/delta/file_split.h"

#include <arrow/scalar.h>

#include <cmath>
#include <mutex>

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

namespace lakedex::delta {
namespace {

using expr::Domain;

constexpr const char* kZoneOption = "lakedex.delta.partition.timezone";

std::string DecodeZ85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(kDigits) != std::string_view::npos) {
    Fail(ErrorKind::kCorrupt, "its deletion vector is not in Z85");
  }
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    // Rust's encoder puts a '#' before a short last group for each byte that it lacks.
    const size_t padding = text.size() == 5 ? std::min<size_t>(text.find_first_not_of('#'), 3) : 0;
    uint64_t word = 0;
    for (const char digit : text.substr(padding, 5 - padding)) word = word * 85 + kDigits.find(digit);
    if (word >> (32 - 8 * padding) != 0) Fail(ErrorKind::kCorrupt, "its deletion vector is not in Z85");
    bytes += BytesOf(SwapBytes(static_cast<uint32_t>(word))).substr(padding);
  }
  return bytes;
}

std::vector<int64_t> ReadDeleted(const std::string& table, const Options& options, const Json& vector) {
  constexpr size_t kUuidDigits = 20;
  const std::string storage = vector.at("storageType");
  const std::string text = vector.at("pathOrInlineDv");
  const int64_t cardinality = vector.at("cardinality");
  if (storage == "i") return ParseDeletionVector(DecodeZ85(text), cardinality);
  if (storage != "p" && storage != "u")
    Fail(ErrorKind::kUnsupported, "its deletion vector has the storage type '{}'", storage);
  if (storage == "u" && text.size() < kUuidDigits) Fail(ErrorKind::kCorrupt, "its deletion vector has no UUID");
  const size_t uuid_at = text.size() - kUuidDigits;
  const std::string location = storage == "p"
                                   ? ResolveUri(table, text)
                                   : fmt::format("{}/deletion_vector_{}.bin", JoinPath(table, text.substr(0, uuid_at)),
                                                 FormatUuid(DecodeZ85(text.substr(uuid_at))));
  const Json offset = vector.value("offset", Json());
  return ReadDeletionVector(location, options, offset.is_null() ? 1 : offset.get<int64_t>(),
                            cardinality);  // 1 is past the version.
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

class FileSplit final : public SourceSplit {
 public:
  FileSplit(const std::string& table, const Options& options, const TableSchema& schema, FileAction add)
      : SourceSplit({.location = ResolveUri(table, add.path), .size_bytes = add.size_bytes}),
        table_(table),
        options_(options),
        schema_(schema),
        add_(std::move(add)) {}

  std::string Fingerprint() const override {
    return fmt::format("{}@{}{}", add_.size_bytes, add_.modified_millis,
                       TextOption(options_, kZoneOption).value_or(""));
  }

  std::string Name() const override {
    return SourceSplit::Name() + (add_.deletion_vector.is_null() ? "" : add_.deletion_vector.dump());
  }

  bool MayAddRows() const override { return false; }

  ScalarPtr PartitionValue(int column) const override {
    if (!schema_.partition_columns.contains(column)) return nullptr;
    const arrow::Field& field = *schema_.arrow->field(column);
    const std::string name = Lower(schema_.physical[column].names[0]);
    const auto found =
        std::ranges::find_if(add_.partition, [&](const auto& entry) { return Lower(entry.first) == name; });
    if (found == add_.partition.end() || found->second.empty()) return arrow::MakeNullScalar(field.type());
    if (ScalarPtr value = expr::ParseScalar(found->second, field.type()))
      return InWritersZone(value, found->second, options_);
    Fail(ErrorKind::kCorrupt, "the log gives {} the value '{}' for '{}', which is no {}", file().location,
         found->second, field.name(), field.type()->ToString());
  }

  ColumnStatistics Statistics(const ColumnPath& column) const override {
    std::call_once(parsed_, [&] { statistics_ = TryParseJson(add_.statistics); });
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

  RowChanges ReadChanges(const SchemaPtr& /*columns*/) const override {
    if (add_.deletion_vector.is_null()) return {};
    return {.deleted = Reading(file().location, [&] { return ReadDeleted(table_, options_, add_.deletion_vector); })};
  }

 private:
  const Json& Find(const char* statistic, const ColumnPath& column) const {
    static const Json kAbsent;
    const Json* value = statistics_.contains(statistic) ? &statistics_.at(statistic) : &kAbsent;
    const std::vector<FieldMapping>* fields = &schema_.physical;
    for (const int index : column) {
      const std::string& name = (*fields)[index].names[0];
      value = value->contains(name) ? &value->at(name) : &kAbsent;
      fields = &(*fields)[index].children;
    }
    return *value;
  }

  const std::string& table_;
  const Options& options_;
  const TableSchema& schema_;
  FileAction add_;
  mutable std::once_flag parsed_;
  mutable Json statistics_;
};

}  // namespace

std::shared_ptr<const SourceSplit> MakeSplit(const std::string& table, const Options& options,
                                             const TableSchema& schema, FileAction add) {
  return std::make_shared<FileSplit>(table, options, schema, std::move(add));
}

}  // namespace lakedex::delta
