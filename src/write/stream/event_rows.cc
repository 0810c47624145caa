#include "write/stream/event_rows.h"

#include <algorithm>

#include <arrow/builder.h>
#include "base/parallel.h"
#include "base/text.h"
#include "format/text/csv_layout.h"
#include "source/source_position.h"
#include "write/stream/event_column.h"
#include "write/stream/source_columns.h"
#include "write/write.h"

namespace lakedex {
namespace {

using debezium::Event;
using debezium::SourceType;
using Kind = RowEvent::Kind;

/// `field` is the table's name, such as "id" or "address.zip".
const JsonNode* FindValue(const JsonNode& values, std::string_view field) {
  const JsonNode* value = &values;
  for (const std::string_view name : Split(field, '.')) {
    const JsonNode* parent = std::exchange(value, value->Find(name));
    for (auto child = parent->begin(); value == nullptr && child != parent->end(); ++child)
      value = PlainName(debezium::Unmangled((*child).name)) == name ? &*child : nullptr;
    if (value == nullptr) return nullptr;
  }
  return value;
}

bool ChangesKey(const Event& event, std::span<const std::string> key) {
  return event.op == Event::Op::kUpdate && !event.before->is_null() &&
         std::ranges::any_of(key, [&](const std::string& field) {
           const JsonNode* before = FindValue(*event.before, field);
           const JsonNode* after = FindValue(*event.after, field);
           return before != nullptr && after != nullptr && !before->is_null() && !before->Equals(*after);
         });
}

/// Unless a table has a full replica identity, a delete has nulls or zeros in place of the old values.
bool IsZero(const JsonNode& value) {
  return value.text.empty() || value.text == "0" || value.text.starts_with("1970-01-01");
}

bool Holds(std::span<const std::string> fields, const std::string& column) {
  return std::ranges::any_of(fields, [&](const std::string& field) { return TopLevelName(field) == column; });
}

bool ShowsNoType(const arrow::ChunkedArray& values) {
  const ArrayPtr array = Contiguous(values);
  const auto* list = dynamic_cast<const arrow::ListArray*>(array.get());
  return list != nullptr ? list->values()->null_count() == list->values()->length()
                         : array->null_count() == array->length();
}

class RowMaker {
 public:
  RowMaker(const WritableSnapshot& table, std::span<const EventLine> lines, SourceState source)
      : table_(table), shape_(table.shape()), log_(std::make_shared<EventLog>(EventLog{.source = std::move(source)})) {
    std::vector<const Event*> events;
    for (const EventLine& line : lines) events.push_back(line.event);
    columns_ = FollowColumns(table, events, log_->source);
    if (!columns_.change.is_empty()) throw NeedsChange(columns_.change);
    std::erase_if(columns_.fields, [](const FieldPtr& field) { return field->name() == kSourcePosition; });
    for (const EventLine& line : lines) AddRows(*line.event, line.text);
  }

  WriteInput Run() && {
    std::vector<std::vector<Gap>> gaps(columns_.fields.size());
    std::vector<DecodedColumn> decoded(gaps.size());
    ParallelFor(gaps.size(), [&](size_t i) { decoded[i] = Decode(*columns_.fields[i], gaps[i]); });
    for (DecodedColumn& column : decoded) faults_.merge(column.faults);
    if (!faults_.empty()) throw BadLines(std::move(faults_));

    TablePtr rows =
        arrow::Table::Make(arrow::schema(arrow::FieldVector()), std::vector<ColumnPtr>(), std::ssize(rows_));
    for (size_t i = 0; i < decoded.size(); ++i) {
      const std::string& column = columns_.fields[i]->name();
      const ColumnPtr& values = decoded[i].values;
      const FieldPtr stored = shape_.schema ? shape_.schema->GetFieldByName(column) : nullptr;
      const bool was_blank = log_->source.blank.contains(column);
      if (stored && !stored->type()->Equals(values->type()) && values->type()->id() != arrow::Type::NA)
        throw NeedsChange({.retyped = {{column, values->type()}}}, decoded[i].widened_by);
      const bool is_guessed = was_blank || columns_.fields[i]->type()->id() == arrow::Type::NA;
      if (is_guessed)
        ShowsNoType(*values) ? void(log_->source.blank.insert(column)) : void(log_->source.blank.erase(column));
      rows = WithColumn(*rows, column, values);
      if (std::ranges::count(gaps[i], Gap::kNone) < std::ssize(rows_)) log_->gaps[column] = std::move(gaps[i]);
    }
    return {{WithPositions(rows)}, WriteInput::Kind::kEvents, log_};
  }

 private:
  struct Row {
    const Event* event = nullptr;
    const JsonNode* values = nullptr;
    const FieldsByColumn* fields = nullptr;
  };

  void AddRows(const Event& event, std::string_view line) {
    const auto add = [&](Kind kind, const JsonNode& values) {
      rows_.push_back({&event, &values, &columns_.by_row_type.at(event.row_type.get())});
      log_->rows.push_back({kind, event.position, event.is_postgres && !event.position.empty(), line});
    };
    if (ChangesKey(event, shape_.key)) {
      add(Kind::kDelete, *event.before);
      add(Kind::kCreate, *event.after);
    } else if (event.gives_row()) {
      add(event.is_snapshot                ? Kind::kSnapshot
          : event.op == Event::Op::kCreate ? Kind::kCreate
                                           : Kind::kUpdate,
          *event.after);
    } else if (event.op != Event::Op::kTruncate) {
      add(event.op == Event::Op::kDelete ? Kind::kDelete : Kind::kTombstone, *event.before);
    }
  }

  /// What the row has for the column. A delete has only its key, and its precombine value if nothing else orders it.
  Cell CellOf(size_t number, const std::string& column, bool is_key, Gap& gap) const {
    const Row& row = rows_[number];
    const RowEvent& event = log_->rows[number];
    const auto field = row.fields->find(column);
    const JsonNode* value = field != row.fields->end() ? row.values->Find(field->second->name) : nullptr;
    if (value == nullptr) {
      if (event.kind == Kind::kUpdate) gap = Holds(shape_.partition, column) ? Gap::kStoredOnly : Gap::kStoredOrNull;
      return {.line = event.line};
    }
    if (event.deletes()) {
      const bool orders = event.position.empty() && Holds(shape_.precombine, column) && !IsZero(*value);
      return {is_key || orders ? value : nullptr, field->second, event.line};
    }
    if (debezium::IsUnavailable(*value)) {
      gap = Gap::kStoredOnly;
      return {.line = event.line};
    }
    const bool has_old_values = event.kind == Kind::kUpdate && !(*row.event->before)[field->second->name].is_null();
    if (value->is_null() && field->second->may_hide_as_null && event.splits_key_changes &&
        event.kind != Kind::kSnapshot && !has_old_values)
      gap = Gap::kStoredIfLarge;
    return {value, field->second, event.line};
  }

  DecodedColumn Decode(const arrow::Field& field, std::vector<Gap>& gaps) const {
    const std::string& column = field.name();
    const bool is_key = Holds(shape_.key, column);
    const auto known_default = log_->source.defaults.find(column);
    const JsonTree with_default(known_default != log_->source.defaults.end() ? known_default->second : "null");
    const SourceType default_type = SourceType::Parse(with_default.root());
    std::vector<Cell> cells;
    BadLines::Faults keyless;
    gaps.resize(rows_.size());
    for (size_t row = 0; row < rows_.size(); ++row) {
      Cell& cell = cells.emplace_back(CellOf(row, column, is_key, gaps[row]));
      const bool is_blank = cell.value == nullptr || cell.value->is_null() ||
                            (shape_.key.size() == 1 && cell.value->extent == 1 && cell.value->text.empty());
      if (is_key && is_blank) keyless.emplace(cell.line, fmt::format("it does not give the key '{}'", column));
      const bool predates_column = !rows_[row].fields->contains(column) && !log_->rows[row].deletes();
      if (predates_column) cell = {with_default.root().Find("default"), &default_type, cell.line};
    }
    if (!keyless.empty()) return {.faults = std::move(keyless)};
    const bool is_untyped = field.type()->id() == arrow::Type::NA || log_->source.blank.contains(column);
    const TypePtr type = is_untyped ? GuessType(cells, column, TargetOf(table_)) : field.type();
    return DecodedColumn::Of(cells, *field.WithType(type), MayEvolve(table_.settings()), table_.settings().options);
  }

  /// A row without a position, as one of an incremental snapshot is, keeps the stored one.
  TablePtr WithPositions(const TablePtr& rows) const {
    const bool is_stored = shape_.schema && shape_.schema->GetFieldByName(kSourcePosition);
    const auto lacks_position = [](const RowEvent& event) { return event.position.empty(); };
    if (!is_stored && std::ranges::all_of(log_->rows, lacks_position)) return rows;
    arrow::StringBuilder positions;
    for (size_t row = 0; const RowEvent& event : log_->rows) {
      Check(lacks_position(event) ? positions.AppendNull() : positions.Append(event.position));
      if (lacks_position(event) && (event.kind == Kind::kUpdate || event.kind == Kind::kSnapshot)) {
        log_->gaps[kSourcePosition].resize(log_->rows.size());
        log_->gaps[kSourcePosition][row] = Gap::kStoredOrNull;
      }
      ++row;
    }
    return WithColumn(*rows, kSourcePosition, AsColumn(Unwrap(positions.Finish())));
  }

  const WritableSnapshot& table_;
  const TableShape& shape_;
  std::shared_ptr<EventLog> log_;
  SourceColumns columns_;
  std::vector<Row> rows_;
  BadLines::Faults faults_;
};

}  // namespace

WriteInput RowsOfEvents(const WritableSnapshot& table, std::span<const EventLine> lines, SourceState source) {
  return RowMaker(table, lines, std::move(source)).Run();
}

std::string DescribeKey(const Event& event, std::span<const std::string> key) {
  std::string text;
  for (const std::string& field : key) {
    if (const JsonNode* value = FindValue(event.values(), field))
      value->AppendJson(text.append(text.empty() ? "" : ", ").append(field + "="));
  }
  return text;
}

}  // namespace lakedex
