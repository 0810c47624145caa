#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/columns.h"

/// What is remembered of a deleted row: a hash of its key, and the delete's rank among the changes to that key.
namespace lakedex {

struct KeyHash {
  /// `scope` is the partition if keys are unique only within one, and otherwise empty.
  static KeyHash Of(std::string_view scope, std::string_view key);
  auto operator<=>(const KeyHash&) const = default;

  uint64_t high = 0;
  uint64_t low = 0;
};

/// A rank is a letter for its kind, followed by a source position or by precombine values.
inline constexpr char kPositionRank = 'p';
inline constexpr char kOrderingRank = 'o';

inline std::string RankOfPosition(std::string_view position) { return kPositionRank + std::string(position); }
/// Empty if there are no columns, or if one of them is missing or null.
std::string RankOfOrdering(std::span<const ArrayPtr> columns, int64_t row);
/// Ranks of different kinds, and empty ones, are unordered.
std::partial_ordering CompareRanks(std::string_view left, std::string_view right);

struct DeleteRecord {
  KeyHash key;
  std::string_view rank;
  int64_t deleted_millis = 0;
};

/// Encoded records may be joined end to end.
void AppendRecord(const DeleteRecord& record, std::string& records);
void VisitRecords(std::string_view records, const std::function<void(const DeleteRecord&)>& visit);

}  // namespace lakedex
