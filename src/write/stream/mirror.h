#pragma once

#include <span>
#include <string>

#include <set>
#include <vector>
#include "index/state/indexed_table.h"
#include "write/stream/event_rows.h"
#include "write/stream/table_writer.h"

namespace lakedex {

inline constexpr const char* kSourceTableOption = "lakedex.debezium.source";

/// Keeps a table equal to the source of Debezium's events.
class Mirror {
 public:
  Mirror(const IndexedTable& table, const TableWriter& writer) : table_(table), writer_(writer) {}

  /// How many of the lines the next commit is to take. A truncate has one of its own, and a new table is made from one
  /// schema of the source.
  static size_t CountForOneCommit(std::span<const EventLine> lines, bool is_new_table);

  /// Makes that commit, after any that must change the columns. Throws BadLines.
  Commit Apply(std::span<const EventLine> lines, const Options& options);

  /// For a bad event that the table has kept since an earlier commit.
  void StopWaitingFor(const std::string& line) { given_up_.insert(line); }

  debezium::EventParser& parser() { return parser_; }
  /// The table's, once a commit has been tried.
  const std::vector<std::string>& key() const { return key_; }

 private:
  Commit ApplyChanges(std::span<const EventLine> lines, const Options& options);
  Commit Truncate(const EventLine& line, const Options& options) const;
  void Alter(const NeedsChange& needed) const;

  const IndexedTable& table_;
  const TableWriter& writer_;
  debezium::EventParser parser_;
  std::vector<std::string> key_;
  std::set<std::string> given_up_;
};

}  // namespace lakedex
