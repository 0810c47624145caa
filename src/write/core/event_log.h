#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/error.h"
#include "write/ledger/ledger.h"

namespace lakedex {

/// Whether a row leaves a column out, and what then stands for its value.
enum class Gap : uint8_t {
  kNone,
  kStoredOrNull,
  kStoredOnly,
  kStoredIfLarge,  ///< It is null, which may also stand for a large value that has not changed.
};

/// What a row of a change stream means, beside its values.
struct RowEvent {
  enum class Kind : uint8_t { kSnapshot, kCreate, kUpdate, kDelete, kTombstone };

  bool deletes() const { return kind >= Kind::kDelete; }

  Kind kind = Kind::kUpdate;
  std::string_view position;  ///< Empty if it has none.
  /// If the key changes, the create lacks the large values. It must take them from the row that the delete removes.
  bool splits_key_changes = false;
  std::string_view line;  ///< The event as it came.
};

/// The meaning of a batch of rows from a database, which has one row for a key whatever its partition.
struct EventLog {
  std::vector<RowEvent> rows;
  std::map<std::string, std::vector<Gap>> gaps;  ///< By column, if some row has one there.
  SourceState source;                            ///< The table's, with what the events have shown of their schema.
};

/// Some lines of a stream cannot be written, and the others could.
class BadLines : public Error {
 public:
  using Faults = std::map<std::string, std::string, std::less<>>;

  explicit BadLines(Faults by_line)
      : Error(ErrorKind::kInvalidArgument, by_line.begin()->second), faults_(std::move(by_line)) {}

  /// What is wrong, by the text of the line.
  const Faults& faults() const { return faults_; }

 private:
  Faults faults_;
};

}  // namespace lakedex
