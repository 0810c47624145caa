#include "write/ledger/delete_records.h"

#include <arrow/array.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "expr/value.h"
#include "format/avro/datum.h"
#include "format/debezium/position.h"

namespace lakedex {

KeyHash KeyHash::Of(std::string_view scope, std::string_view key) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), XXH3_64bits(scope.data(), scope.size()));
  return {hash.high64, hash.low64};
}

/// The bytes sort as the values do, and stay the same when an integer or a decimal gains digits.
std::string RankOfOrdering(std::span<const ArrayPtr> columns, int64_t row) {
  std::string rank(columns.empty() ? 0 : 1, kOrderingRank);
  for (const ArrayPtr& column : columns) {
    if (!column || column->IsNull(row)) return "";
    const expr::Value value = expr::ValueAt(*column, row);
    if (const auto* number = std::get_if<__int128>(&value)) {
      PutBigEndian(rank, static_cast<uint64_t>(*number >> 64) ^ (uint64_t{1} << 63));
      PutBigEndian(rank, static_cast<uint64_t>(*number));
      continue;
    }
    for (const char byte : std::get<std::string>(value)) rank.append(1, byte).append(byte == '\0' ? 1 : 0, '\1');
    rank.append(2, '\0');
  }
  return rank;
}

std::partial_ordering CompareRanks(std::string_view left, std::string_view right) {
  if (left.empty() || right.empty() || left[0] != right[0]) return std::partial_ordering::unordered;
  return left[0] == kPositionRank ? debezium::ComparePositions(left.substr(1), right.substr(1)) : left <=> right;
}

void AppendRecord(const DeleteRecord& record, std::string& records) {
  PutLittleEndian(records, record.key);
  avro::PutString(records, record.rank);
  PutZigZag(records, record.deleted_millis);
}

void VisitRecords(std::string_view records, const std::function<void(const DeleteRecord&)>& visit) {
  for (ByteReader in(records); !in.done();) visit({in.LittleEndian<KeyHash>(), avro::ReadString(in), in.ZigZag()});
}

}  // namespace lakedex
