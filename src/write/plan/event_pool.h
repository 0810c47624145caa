#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <set>
#include "write/core/event_log.h"
#include "write/plan/match.h"

namespace lakedex {

/// Every row that a batch of events can take a value from: its own, a row of nulls, the stored rows of its keys, and
/// the rows that earlier commits deleted for a change of key. Of the stored rows it reads no more than the events need.
class EventPool {
 public:
  /// A stored row with a key of the batch.
  struct Copy {
    size_t group = 0;
    int64_t position = 0;
    int64_t row = 0;  ///< Of the pool. If nothing was read, it is the row of nulls.
  };

  EventPool(const WritableSnapshot& table, const BatchRules& rules, const EventLog& events, const Batch& batch,
            std::span<const int64_t> first_rows);

  const TablePtr& rows() const { return rows_; }
  int64_t null_row() const { return null_row_; }
  const Matches& matches() const { return matches_; }
  /// `key` is the first row of the batch with it.
  const std::vector<Copy>& CopiesOf(int64_t key) const { return copies_[key]; }
  /// The rows of the pool, by the change that deleted them.
  const std::map<std::string, int64_t, std::less<>>& departed() const { return departed_; }

 private:
  enum class Need : uint8_t { kNothing, kPosition, kRow };

  std::vector<Need> NeedsByKey(const BatchRules& rules, const EventLog& events, std::span<const int64_t> first_rows);
  std::vector<TablePtr> ReadStored(const WritableSnapshot& table, const SchemaPtr& schema, std::span<const Need> needs);

  int64_t null_row_;
  Matches matches_;
  std::vector<std::vector<Copy>> copies_;
  std::set<std::string_view> sought_changes_;  ///< Of the creates that lack a value.
  std::map<std::string, int64_t, std::less<>> departed_;
  TablePtr rows_;
};

}  // namespace lakedex
