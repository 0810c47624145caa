// For each column of a zone, two parts: a sketch with the null count, the bounds and, if the values are few, their
// list; and otherwise a bloom filter, sized for the count of distinct values. The layout is in docs/index-format.md.

#include <arrow/array.h>
#include <arrow/table.h>
#include <xxhash.h>

#include <algorithm>
#include <map>

#include "base/bytes.h"
#include "expr/prune.h"
#include "format/avro/datum.h"
#include "index/handlers/registry.h"

namespace lakedex {
namespace {

using expr::Value;

constexpr size_t kMaxListed = 256;
constexpr size_t kBloomBytesPerValue = 2;
constexpr int kBloomProbes = 8;
/// With more, some value passes nearly every filter.
constexpr size_t kMaxBloomLookups = 1000;

void PutValue(std::string& out, const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  out.push_back(text != nullptr ? 's' : 'n');
  text != nullptr ? avro::PutString(out, *text) : PutLittleEndian(out, std::get<0>(value));
}

Value ReadValue(ByteReader& in) {
  if (in.Byte() == 's') return std::string(avro::ReadString(in));
  return in.LittleEndian<std::variant_alternative_t<0, Value>>();
}

uint64_t Hash(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  const std::string_view bytes = text != nullptr ? *text : BytesOf(std::get<0>(value));
  return XXH3_64bits(bytes.data(), bytes.size());
}

uint64_t BloomBit(uint64_t hash, int probe, size_t filter_bytes) {
  return static_cast<uint32_t>(hash + probe * (hash >> 32 | 1)) * uint64_t{filter_bytes * 8} >> 32;
}

bool BloomMayHold(std::string_view filter, uint64_t hash) {
  for (int probe = 0; probe < kBloomProbes; ++probe) {
    const uint64_t bit = BloomBit(hash, probe, filter.size());
    if ((filter[bit / 8] >> bit % 8 & 1) == 0) return false;
  }
  return true;
}

void SummarizeColumn(const arrow::ChunkedArray& column, std::vector<std::string>& parts) {
  std::vector<Value> values;
  std::vector<uint64_t> hashes;
  for (const ArrayPtr& chunk : column.chunks()) {
    for (int64_t row = 0; row < chunk->length(); ++row) {
      if (chunk->IsValid(row)) hashes.push_back(Hash(values.emplace_back(expr::ValueAt(*chunk, row))));
    }
  }
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  const bool is_listed = hashes.size() <= kMaxListed;
  std::string bloom(is_listed ? 0 : hashes.size() * kBloomBytesPerValue, '\0');
  if (is_listed) {
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
  } else {
    const auto [min, max] = std::minmax_element(values.begin(), values.end());
    values = {*min, *max};
    for (const uint64_t hash : hashes) {
      for (int probe = 0; probe < kBloomProbes; ++probe) {
        const uint64_t bit = BloomBit(hash, probe, bloom.size());
        bloom[bit / 8] = static_cast<char>(bloom[bit / 8] | 1 << bit % 8);
      }
    }
  }
  std::string& sketch = parts.emplace_back();
  PutVarint(sketch, column.null_count());
  sketch.push_back(is_listed ? 1 : 0);
  for (const Value& value : values) PutValue(sketch, value);
  parts.push_back(std::move(bloom));
}

/// The values that a leaf of the filter lists, if it lists few, with their hashes.
using Lookups = std::map<const expr::Predicate*, std::vector<std::pair<Value, uint64_t>>>;

void CollectLookups(const expr::Predicate& predicate, Lookups& lookups) {
  for (const expr::PredicatePtr& term : predicate.terms()) CollectLookups(*term, lookups);
  const auto members =
      predicate.kind() == expr::Predicate::Kind::kValues ? expr::Members(predicate.values()) : std::nullopt;
  if (!members || members->size() > kMaxBloomLookups) return;
  for (const Value& value : *members) lookups[&predicate].emplace_back(value, Hash(value));
}

bool MayPass(const expr::Predicate& leaf, const Lookups& lookups, const IndexHandler::Summary& summary) {
  if (leaf.kind() != expr::Predicate::Kind::kValues) return true;
  const int part = 2 * leaf.columns()[0].path[0];
  ByteReader sketch(summary(part));
  if (sketch.Varint() > 0 && leaf.passes_null()) return true;
  if (sketch.Byte() != 0) {
    while (!sketch.done()) {
      if (leaf.values().Contains(ReadValue(sketch))) return true;
    }
    return false;
  }
  const Value min = ReadValue(sketch);
  const Value max = ReadValue(sketch);
  const auto listed = lookups.find(&leaf);
  if (listed == lookups.end()) return leaf.values().Overlaps(min, max);
  return std::ranges::any_of(listed->second, [&](const auto& lookup) {
    return min <= lookup.first && lookup.first <= max && BloomMayHold(summary(part + 1), lookup.second);
  });
}

class SkippingHandler final : public IndexHandler {
 public:
  int SummaryParts(const arrow::Schema& indexed) const override { return 2 * indexed.num_fields(); }

  std::vector<std::string> Summarize(const arrow::Table& zone) const override {
    std::vector<std::string> parts;
    for (const ColumnPtr& column : zone.columns()) SummarizeColumn(*column, parts);
    return parts;
  }

  std::function<bool(const Summary&)> Matcher(const SplitFilter& filter) const override {
    const expr::Predicate& predicate = dynamic_cast<const expr::PredicateFilter&>(filter).predicate();
    Lookups lookups;
    CollectLookups(predicate, lookups);
    return [&predicate, lookups = std::move(lookups)](const Summary& summary) {
      return expr::MayMatch(predicate, [&](const expr::Predicate& leaf) { return MayPass(leaf, lookups, summary); });
    };
  }
};

}  // namespace

std::shared_ptr<const IndexHandler> MakeSkippingHandler() { return std::make_shared<SkippingHandler>(); }

}  // namespace lakedex
