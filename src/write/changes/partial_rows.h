#pragma once

#include <cstddef>
#include <exception>
#include <span>

#include "format/text/debezium.h"
#include "source/hudi/snapshot.h"

/// Turns changes that give only some columns into the whole rows that an upsert takes. The result is that of applying
/// them one by one to the table, which must not change meanwhile.
namespace lakedex {

InputRows CompletePartialRows(const hudi::Snapshot& table, const InputRows& given_rows, const Options& options);

/// Thrown if a key comes back after its delete with a lower ordering value, which no single upsert can say.
struct NeedsEarlierCommit : std::exception {
  explicit NeedsEarlierCommit(size_t line) : line(line) {}
  size_t line;
};

/// A source database has one row for a key, so a row leaves any other partition that holds its key.
InputRows CompleteChanges(const hudi::Snapshot& table, const Changes& changes, const Options& options);

}  // namespace lakedex
