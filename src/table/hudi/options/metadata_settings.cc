#include "table/hudi/options/metadata_settings.h"

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/hudi/metadata/secondary_keys.h"
#include "table/hudi/metadata/stats_record.h"
#include "table/hudi/options/option_catalog.h"

namespace lakedex::hudi {
namespace {

constexpr const char* kEnable = "hoodie.metadata.enable";
constexpr const char* kDropIndexes = "lakedex.metadata.drop.indexes";

/// Shard numbers have four digits, and file groups are ordered by name.
constexpr int64_t kMostShards = 10'000;

std::string OptionOf(std::string_view form, std::string_view name) {
  return fmt::format("hoodie.metadata.{}record.level.index.{}", form == kGlobalRecordIndex ? "global." : "", name);
}

}  // namespace

MetadataSettings::MetadataSettings(const Snapshot& table, const Options& options)
    : compact_every(IntegerOption(options, "hoodie.metadata.compact.max.delta.commits", 1)) {
  ChooseRecordIndex(table, options);
  if (BoolOption(options, kEnable) == false) return;
  session_zone_ = TimeZone::OfOption(options, option::kKeyZone);
  if (!builds) kept = MetadataPartitions(table);
  if (record_index.empty()) kept.erase(kRecordIndexPartition);
  for (IndexDefinition& index : SparkIndexes(table)) {
    if (const std::string fault = FaultOf(index, table); fault.empty()) {
      indexes.push_back(std::move(index));
    } else if (BoolOption(options, kDropIndexes) == true) {
      kept.erase(index.name);
    } else {
      Fail(ErrorKind::kUnsupported,
           "cannot write to {}: lakedex cannot keep its index '{}' up to date, since {}. Write with Spark, or set "
           "{}=true to drop the index.",
           table.location(), index.name, fault, kDropIndexes);
    }
  }

  const auto fewest = IntegerOption(options, OptionOf(record_index, "min.filegroup.count"), 1);
  const auto most = IntegerOption(options, OptionOf(record_index, "max.filegroup.count"), 1);
  if (fewest > most.value_or(kMostShards) || most > kMostShards) {
    Reject("the record index takes at most {} shards, and its minimum must not exceed its maximum", kMostShards);
  }
  constexpr int64_t kFewestGlobalShards = 4;
  max_shards_ = most.value_or(kMostShards);
  min_shards_ = fewest.value_or(record_index == kGlobalRecordIndex ? std::min(kFewestGlobalShards, max_shards_) : 1);
}

std::optional<IndexFunction> MetadataSettings::FunctionOf(const IndexDefinition& index, const Snapshot& table,
                                                          const arrow::Schema& schema) const {
  return IndexFunction::Of(index, FindField(schema, index.columns[0])->type(), [&] {
    if (session_zone_) return *session_zone_;
    if (!table.config().uses_utc() && table.timeline().zone().is_known()) return table.timeline().zone().OrWestmost();
    Reject(
        "cannot write to {}: its index '{}' depends on the time zone of Spark's sessions, which it does not record. "
        "Name that in {}; the table then remembers it.",
        table.location(), index.name, option::kKeyZone);
  });
}

std::string MetadataSettings::FaultOf(const IndexDefinition& index, const Snapshot& table) const {
  if (index.kind == IndexKind::kUnknown) return "it is of a kind that lakedex does not know";
  if (index.kind != IndexKind::kSecondary && !index.is_on_expression()) return "";
  const SchemaPtr schema = table.schema() ? WithMetaColumns(*table.schema()) : nullptr;
  const FieldPtr field = schema ? FindField(*schema, index.columns[0]) : nullptr;
  if (!field) return fmt::format("the table has no column '{}'", index.columns[0]);
  if (index.kind == IndexKind::kSecondary) {
    if (record_index.empty() && !RecordIndexName(table).empty())
      return "it needs the record index, which this write drops";
    return HasSecondaryKeys(*field->type()) && !IsMetaColumn(field->name())
               ? ""
               : fmt::format("it is on a column of {}", field->type()->ToString());
  }
  const std::optional<IndexFunction> function = FunctionOf(index, table, *schema);
  const bool is_storable =
      function && (index.kind == IndexKind::kExpressionStats
                       ? HasStatistics(*function->type, index.is_version_2)
                       : function->type->id() == arrow::Type::STRING || arrow::is_integer(function->type->id()));
  return is_storable ? "" : fmt::format("it cannot compute {}({}) as Spark does", index.function, index.columns[0]);
}

void MetadataSettings::CheckKeepsIndexes(const Snapshot& table, const arrow::Schema& after) const {
  for (const IndexDefinition& index : indexes) {
    if (index.kind != IndexKind::kSecondary && !index.is_on_expression()) continue;
    const FieldPtr before = FindField(*table.schema(), index.columns[0]);
    const FieldPtr field = FindField(after, index.columns[0]);
    if (!before || (field && (field->type()->Equals(before->type()) ||
                              (arrow::is_integer(field->type()->id()) && arrow::is_integer(before->type()->id())))))
      continue;
    Reject("cannot change the column '{}' of {}, since Spark's index '{}' is on it. Drop that index in Spark first.",
           index.columns[0], table.location(), index.name);
  }
}

void MetadataSettings::ChooseRecordIndex(const Snapshot& table, const Options& options) {
  const std::string stored = RecordIndexName(table);
  const bool has_table = BoolOption(options, kEnable) != false;
  for (const char* form : {kGlobalRecordIndex, kPartitionedRecordIndex}) {
    const std::optional<bool> enabled = BoolOption(options, OptionOf(form, "enable"));
    const bool is_write_index = TextOption(options, option::kIndex) == form;
    if (is_write_index && (!has_table || enabled == false)) {
      Reject(
          "the index '{}' lives in the metadata table, so it cannot be used with {}=false. Leave the option out, or "
          "choose another index and set lakedex.index.switch=true.",
          form, has_table ? OptionOf(form, "enable") : kEnable);
    }
    if (!has_table || (!is_write_index && enabled != true)) continue;
    if (!record_index.empty())
      Reject("a table has either a global or a partitioned record index. Ask for one of them.");
    record_index = form;
  }
  if (record_index.empty() && has_table && BoolOption(options, OptionOf(stored, "enable")) != false)
    record_index = stored;
  builds = !record_index.empty() && record_index != stored;
  if (builds && !stored.empty() && BoolOption(options, option::kSwitchIndex) != true) {
    Reject(
        "cannot write to {}: it has the index '{}', and this write asks for '{}'. Use the one that it has; or, to "
        "replace it, set lakedex.index.switch=true.",
        table.location(), stored, record_index);
  }
  if (builds && table.config().version() < 6)
    Reject("the index '{}' needs table version 6 or later. Use another index.", record_index);
  if (builds && record_index == kPartitionedRecordIndex && table.config().version() < 9) {
    Reject("the index '{}' needs table version 9, since Hudi 1.0 would take it for a global one. Use '{}'.",
           record_index, kGlobalRecordIndex);
  }
}

int64_t MetadataSettings::ShardsFor(int64_t keys) const {
  constexpr int64_t kKeysPerShard = 2'000'000;  // The count never changes, so this leaves room to grow.
  return std::clamp((keys + kKeysPerShard - 1) / kKeysPerShard, min_shards_, max_shards_);
}

}  // namespace lakedex::hudi
