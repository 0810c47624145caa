#include "write/stream/mirror.h"

#include <algorithm>
#include <deque>

#include "base/option_values.h"
#include "format/debezium/position.h"
#include "source/source_position.h"
#include "write/alter.h"
#include "write/write.h"

namespace lakedex {
namespace {

using debezium::Event;

/// The lines hold nothing that this table needs.
struct NothingToWrite : std::exception {};
/// The table has rows that are newer than a truncate.
struct KeepsRows : std::exception {};

bool IsTruncate(const EventLine& line) { return line.event->op == Event::Op::kTruncate; }

/// What the table knows of its source, which it takes from the first event that names one.
SourceState CheckedSource(const WritableSnapshot& table, std::span<const EventLine> lines) {
  SourceState source = table.ledger().source();
  source.table = TextOption(table.settings().options, kSourceTableOption).value_or(source.table);
  for (const EventLine& line : lines) {
    const std::string& name = line.event->source_table;
    if (source.table.empty()) source.table = name;
    if (name.empty() || name == source.table) continue;
    Reject(
        "an event is of another source table, {0}, and this table mirrors {1}. Give each table a stream of its own. If "
        "the source was renamed, set {2}={0}.",
        name, source.table, kSourceTableOption);
  }
  return source;
}

WriteInput OlderRows(const WritableSnapshot& table, const IndexedTable& scanned, std::string_view position) {
  std::vector<std::string> columns = KeyColumnsOf(table.shape());
  columns.emplace_back(kSourcePosition);
  const InputRows all = ScanMatches(scanned, {.columns = columns});
  const auto add_older = [&](const auto& add) {
    add(all.rows->Slice(0, 0));
    for (const RowSource source = all.Read(); const TablePtr rows = source();) {
      std::vector<std::string_view> stored;
      AppendViews(*rows->GetColumnByName(kSourcePosition), stored);
      std::vector<int64_t> older = Sequence(rows->num_rows());
      std::erase_if(older, [&](int64_t row) { return !debezium::Supersedes(position, stored[row]); });
      add(TakeRows(*rows, older));
    }
  };
  return {InputRows::Produced(add_older), WriteInput::Kind::kMatches};
}

}  // namespace

size_t Mirror::CountForOneCommit(std::span<const EventLine> lines, bool is_new_table) {
  if (IsTruncate(lines[0])) return 1;
  const debezium::SourceType* schema = nullptr;
  return std::ranges::find_if(
             lines,
             [&](const EventLine& line) {
               const Event& event = *line.event;
               if (!is_new_table || !event.gives_row() || (!event.row_type->arrow && event.position.empty()))
                 return IsTruncate(line);
               return std::exchange(schema, schema != nullptr ? schema : event.row_type.get()) != nullptr &&
                      schema != event.row_type.get();
             }) -
         lines.begin();
}

Commit Mirror::Apply(std::span<const EventLine> lines, const Options& options) {
  while (true) {
    try {
      return IsTruncate(lines[0]) ? Truncate(lines[0], options) : ApplyChanges(lines, options);
    } catch (const NeedsChange& needed) {
      Alter(needed);
    } catch (const NothingToWrite&) {
      return {};
    }
  }
}

Commit Mirror::ApplyChanges(std::span<const EventLine> lines, const Options& options) {
  std::deque<std::pair<std::string, Event>> waiting;
  const auto read = [&](const WritableSnapshot& table) {
    key_ = table.shape().key;
    std::vector<EventLine> all;
    for (const std::string& text : table.ledger().source().waiting) {
      if (given_up_.contains(text)) continue;
      const auto& [kept, event] = waiting.emplace_back(text, parser_.Parse(text));
      all.push_back({&event, kept});
    }
    std::ranges::copy_if(lines, std::back_inserter(all),
                         [](const EventLine& line) { return line.event->op != Event::Op::kNone; });
    const auto is_news = [&](const EventLine& line) {
      return table.shape().schema || line.event->gives_row() || !line.event->position.empty() ||
             (line.event->op == Event::Op::kDelete && !table.shape().precombine.empty());
    };
    if (std::ranges::none_of(all, is_news)) throw NothingToWrite();
    return RowsOfEvents(table, all, CheckedSource(table, all));
  };
  return writer_(options, [&](WritableTable& table) { return WriteLocked(table, read); });
}

/// It retires every file, unless events that follow it have come first. Then it deletes the older rows.
Commit Mirror::Truncate(const EventLine& line, const Options& options) const {
  const std::string& position = line.event->position;
  const auto read = [&](const WritableSnapshot& table) {
    SourceState source = CheckedSource(table, {&line, 1});
    if (!position.empty() && !debezium::Supersedes(position, source.truncated)) throw NothingToWrite();
    if (!position.empty()) source.truncated = position;
    if (!table.shape().schema) {
      if (position.empty()) throw NothingToWrite();
      const WriteInput columns = RowsOfEvents(table, {&line, 1}, std::move(source));
      return WriteInput{{columns.rows}, WriteInput::Kind::kRows, nullptr, columns.events->source};
    }
    const bool is_last = position.empty() || debezium::Supersedes(position, source.newest);
    if (!is_last && table.settings().operation != Operation::kDelete) throw KeepsRows();
    WriteInput input = is_last ? WriteInput{{Unwrap(arrow::Table::MakeEmpty(table.shape().schema))}}
                               : OlderRows(table, table_, position);
    input.source = std::move(source);
    return input;
  };
  const auto write = [&](Operation operation) {
    Options all = options;
    all[kOperationOption] = Name(operation);
    return writer_(all, [&](WritableTable& table) { return WriteLocked(table, read); });
  };
  try {
    return write(Operation::kInsertOverwriteTable);
  } catch (const KeepsRows&) {
    return write(Operation::kDelete);
  }
}

void Mirror::Alter(const NeedsChange& needed) const {
  try {
    writer_({}, [&](WritableTable& table) { return AlterColumns(table, table_, needed.change); });
  } catch (const Error& error) {
    if (needed.needed_by.empty() || error.kind() != ErrorKind::kInvalidArgument) throw;
    throw BadLines(needed.needed_by);
  }
}

}  // namespace lakedex
