#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/text/line_stream.h"
#include "write/stream/dead_letters.h"
#include "write/stream/mirror.h"

namespace lakedex {

/// Commits lines of JSON or of Debezium's events, and deals with the bad ones.
class LineWriter {
 public:
  LineWriter(const IndexedTable& table, const WritableTable& opened, bool are_events, const TableWriter& writer);

  /// As far as it is written.
  const std::optional<Txn>& txn() const { return txn_; }
  /// For a line that an earlier run has committed.
  void Skip(const Line& line);
  /// Adds its commits to `total`. `input` names the lines' file.
  void Write(std::span<const Line> lines, const std::string& input, Commit& total);

 private:
  struct Held {
    const Line* line = nullptr;
    debezium::Event event;
    std::string fault;  ///< If it is not empty, the line is set aside.
  };

  /// Gives how many lines it took.
  size_t CommitSome(std::span<Held> held, Commit& total);
  Commit CommitRows(std::span<const EventLine> lines, int64_t first_number, const Options& options) const;
  void SetAside(const Held& held, Commit& total);

  const TableWriter& writer_;
  std::optional<Mirror> mirror_;
  DeadLetters dead_letters_;
  Options options_;  ///< For each commit, on top of the write's.
  std::optional<Txn> txn_;
  bool is_new_table_;

  std::string input_;
};

}  // namespace lakedex
