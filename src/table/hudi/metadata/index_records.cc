#include "table/hudi/metadata/index_records.h"

#include <algorithm>

#include "base/errors.h"
#include "base/java_hash.h"
#include "base/parallel.h"
#include "format/avro/datum.h"
#include "table/hudi/timeline/timeline_records.h"

namespace lakedex::hudi {
namespace {

struct IndexRecord {
  RecordType type = RecordType::kSecondaryEntry;
  std::optional<StatsRecord> stats;
  Json content;  ///< Of a record without statistics.
};

IndexRecord DecodeRecord(const avro::Schema& schema, std::string_view value) {
  IndexRecord record;
  ByteReader in(value);
  for (const avro::Field& field : schema.children) {
    if (field.name == kStatsField) {
      const avro::Schema& branch = avro::ReadBranch(*field.schema, in);
      if (branch.kind == avro::Kind::kRecord) record.stats = StatsRecord::Read(branch, in);
    } else if (Json decoded = avro::DecodeDatum(*field.schema, in); field.name == "type") {
      record.type = static_cast<RecordType>(decoded.get<uint8_t>());
    } else if (decoded.is_object()) {
      record.content = std::move(decoded);
    }
  }
  return record;
}

IndexRecord DecodeOwnRecord(std::string_view value) {
  static const avro::SchemaPtr schema = avro::Schema::Parse(MetadataRecordSchema());
  return DecodeRecord(*schema, value);
}

/// Absent for a key that is deleted.
using RecordValue = std::optional<std::string>;

/// Turns the values of one HFile into ours.
class Transcoder {
 public:
  explicit Transcoder(const hfile::FileInfo& info) {
    if (!info.contains("schema")) Fail(ErrorKind::kCorrupt, "an HFile has no schema");
    schema_ = avro::Schema::Parse(info.at("schema"));
  }

  /// All values of a secondary index are the same, so the last is remembered.
  const RecordValue& operator()(std::string_view value) {
    if (value == last_stored_) return last_;
    last_stored_ = value;
    IndexRecord record = DecodeRecord(*schema_, value);
    if (record.stats ? record.stats->is_deleted
                     : record.content.is_null() || Member(record.content, "isDeleted") == true)
      return last_ = std::nullopt;
    if (record.stats) return last_ = EncodeStats(record.type, *record.stats);
    return last_ = EncodeRecord(record.type, record.type == RecordType::kFileFilter ? kFilterField : kSecondaryField,
                                std::move(record.content));
  }

 private:
  avro::SchemaPtr schema_;
  std::string last_stored_;
  RecordValue last_;
};

/// What `later` makes of `value`.
void Apply(RecordValue& value, const RecordValue& later) {
  IndexRecord record = value && later ? DecodeOwnRecord(*later) : IndexRecord();
  const std::optional<StatsRecord> earlier = record.stats ? DecodeOwnRecord(*value).stats : std::nullopt;
  if (earlier) record.stats->Follow(*earlier);
  value = earlier ? EncodeStats(record.type, *record.stats) : later;
}

/// `keys` are sorted, and none starts with another.
bool IsAmong(std::string_view key, std::span<const std::string_view> keys, bool are_prefixes) {
  const auto after = std::ranges::upper_bound(keys, key);
  return after != keys.begin() && (are_prefixes ? key.starts_with(after[-1]) : key == after[-1]);
}

using ValueVisitor = std::function<void(std::string_view key, const RecordValue& value)>;

/// With `near`, it leaves out the blocks that have none of those keys.
void VisitLayer(const Layer& layer, const ValueVisitor& visit, const std::vector<std::string_view>* near = nullptr,
                bool are_prefixes = false) {
  if (!layer.records) {
    std::vector<std::string_view> keys;
    AppendViews(*layer.deleted, keys);
    for (const std::string_view key : keys) visit(key, std::nullopt);
    return;
  }
  Reading(layer.location, [&] {
    Transcoder transcode(layer.records->info());
    if (near == nullptr)
      return layer.records->Scan([&](std::string_view key, std::string_view value) { visit(key, transcode(value)); });
    layer.records->ScanNear(
        *near,
        [&](std::string_view key, std::string_view value) {
          if (IsAmong(key, *near, are_prefixes)) visit(key, transcode(value));
        },
        are_prefixes);
  });
}

}  // namespace

std::string EncodeStats(RecordType type, const StatsRecord& record) {
  // The record ends with its statistics and two other fields, which are null here.
  std::string value = EncodeRecord(type, kStatsField, nullptr);
  value.resize(value.size() - 3);
  PutZigZag(value, 1);
  record.AppendTo(value);
  return value.append(2, '\0');
}

std::string EncodeFilter(std::string_view filter_type, std::string_view instant, std::string_view filter) {
  return EncodeRecord(
      RecordType::kFileFilter, kFilterField,
      {{"type", filter_type}, {"timestamp", instant}, {"bloomFilter", filter}, {"isDeleted", filter.empty()}});
}

std::string EncodeSecondaryEntry() {
  return EncodeRecord(RecordType::kSecondaryEntry, kSecondaryField, {{"isDeleted", false}});
}

void ScanRecords(std::span<const Layer> layers, const hfile::Reader::Visitor& visit) {
  const size_t streamed =
      std::ranges::max_element(layers, {},
                               [](const Layer& layer) { return layer.records ? layer.records->cells() : -1; }) -
      layers.begin();
  std::map<std::string, std::multimap<size_t, RecordValue>, std::less<>> held;  // By key, and then by layer.
  for (size_t i = 0; i < layers.size(); ++i) {
    if (i != streamed || !layers[i].records)
      VisitLayer(layers[i],
                 [&](std::string_view key, const RecordValue& value) { held[std::string(key)].emplace(i, value); });
  }
  const auto visit_first = [&] {
    const auto entry = held.extract(held.begin());
    RecordValue value;
    for (const auto& [layer, later] : entry.mapped()) Apply(value, later);
    if (value) visit(entry.key(), *value);
  };
  if (streamed < layers.size() && layers[streamed].records) {
    VisitLayer(layers[streamed], [&](std::string_view key, const RecordValue& value) {
      while (!held.empty() && held.begin()->first < key) visit_first();
      if (!held.empty() && held.begin()->first == key) {
        held.begin()->second.emplace(streamed, value);
      } else if (value) {
        visit(key, *value);
      }
    });
  }
  while (!held.empty()) visit_first();
}

std::map<std::string, std::string> FindRecords(std::span<const Layer> layers, std::span<const std::string> keys,
                                               bool are_prefixes) {
  std::vector<std::string_view> sorted(keys.begin(), keys.end());
  std::ranges::sort(sorted);
  std::map<std::string, RecordValue> values;
  for (const Layer& layer : layers) {
    VisitLayer(
        layer,
        [&](std::string_view key, const RecordValue& value) {
          if (value || IsAmong(key, sorted, are_prefixes)) Apply(values[std::string(key)], value);
        },
        &sorted, are_prefixes);
  }
  std::map<std::string, std::string> found;
  for (auto& [key, value] : values) {
    if (value) found.emplace_hint(found.end(), key, *std::move(value));
  }
  return found;
}

std::map<std::string, StatsRecord> FindStats(const MetadataTable& table, const std::string& index,
                                             std::span<const std::string> keys) {
  const std::vector<FileGroup> groups = keys.empty() ? std::vector<FileGroup>() : table.ListGroups(index);
  std::vector<std::vector<std::string>> keys_by_shard(groups.size());
  for (const std::string& key : keys.first(groups.empty() ? 0 : keys.size()))
    keys_by_shard[ShardOf(key, groups.size())].push_back(key);
  std::vector<std::map<std::string, StatsRecord>> by_shard(groups.size());
  ParallelFor(groups.size(), [&](size_t i) {
    if (keys_by_shard[i].empty()) return;
    for (const auto& [key, value] : FindRecords(table.OpenLayers(groups[i].slices.back()), keys_by_shard[i])) {
      if (std::optional<StatsRecord> stats = DecodeOwnRecord(value).stats) by_shard[i].emplace(key, *std::move(stats));
    }
  });
  std::map<std::string, StatsRecord> found;
  for (std::map<std::string, StatsRecord>& records : by_shard) found.merge(records);
  return found;
}

}  // namespace lakedex::hudi
