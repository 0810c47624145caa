#pragma once

#include <optional>
#include <string>
#include <vector>

#include <map>
#include "lakedex/commit.h"
#include "lakedex/file_group.h"
#include "lakedex/write_index.h"
#include "write/core/batch.h"
#include "write/core/writable_snapshot.h"
#include "write/prepare/batch_rules.h"

/// Finds the stored rows that the rows of a batch change.
namespace lakedex {

/// The rows of a batch that one file group concerns, and what the group holds under their keys.
struct MatchedGroup {
  /// The row of the batch that changes `stored->rows[i]`, or returns in its place; negative if none does.
  int64_t ChangerOf(size_t i) const { return changers.empty() ? stored->rows[i].row : changers[i]; }

  GroupRows located;
  std::optional<FileSlice> slice;
  std::optional<StoredRows> stored;  ///< Absent if the rows are to be logged without a look at the stored ones.
  std::vector<int64_t> assigned;     ///< The rows that the index sends here should they be new.
  std::vector<int64_t> changers;     ///< Empty if each row changes every stored copy of its key.
};

struct Matches {
  std::vector<MatchedGroup> groups;
  std::vector<int64_t> first_rows;  ///< Where rows share a key, StoredRow::row is the first of them.
  std::vector<int64_t> unindexed;   ///< See Locations.
  LookupStats lookup;
};

/// By partition and file id, what has been read of the stored rows already.
using KnownRows = std::map<std::pair<std::string, std::string>, StoredRows>;

/// For each row of a batch, the partition that it is listed under.
std::vector<const std::string*> PartitionsByRow(const KeyBatch& batch);

/// Reads the stored rows that an index has located. With `checks_all`, no group is left unread.
Matches MatchByKey(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch, Locations located,
                   bool checks_all, const KnownRows& known = {});

/// Pairs each stored row with the change that addresses it. Throws if two changes tie for a row, if one lowers a
/// precombine value, or if a new row has a key that stays in the table; the last two only for `is_statement`.
Matches MatchByAddress(const WritableSnapshot& table, const BatchRules& rules, Batch& batch, bool is_statement,
                       KnownRows known = {});

}  // namespace lakedex
