#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "write/core/writable_snapshot.h"

/// A change of key comes as a delete and a create, and the create lacks the large values. If a commit falls between
/// them, the ledger notes where the create can find the deleted row.
namespace lakedex {

struct Departure {
  std::string_view change;           ///< What the delete and the create have in common.
  const FileSlice* slice = nullptr;  ///< It holds the row; null if the row changed in the commit that deleted it.
  int64_t position = 0;              ///< In the slice, or else in the given rows.
};

/// For LedgerEdit::departures. The key columns of `rows` are left out.
std::string EncodeDepartures(const std::vector<Departure>& departures, const arrow::Table& rows,
                             const TableShape& shape);

/// The row that each of these changes deleted, in the columns of `schema`, if the ledger still knows it.
std::map<std::string, TablePtr, std::less<>> FindDeparted(const WritableSnapshot& table,
                                                          const std::set<std::string_view>& changes,
                                                          const SchemaPtr& schema);

}  // namespace lakedex
