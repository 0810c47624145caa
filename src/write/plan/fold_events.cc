#include "write/plan/fold_events.h"

#include <algorithm>

#include <arrow/array.h>
#include "base/option_values.h"
#include "format/debezium/position.h"
#include "source/source_position.h"
#include "write/plan/departures.h"
#include "write/plan/event_order.h"
#include "write/plan/late_rows.h"
#include "write/prepare/combine.h"

namespace lakedex {
namespace {

using debezium::ChangeOf;
using debezium::ComparePositions;
using debezium::Supersedes;
using Kind = RowEvent::Kind;

/// In place of a row of the pool: no row has the value.
constexpr int64_t kMissing = -1;

struct KeyState : KeyOutcome {
  bool is_live() const { return !row.empty(); }

  std::string_view position;  ///< Of the live row. It is empty if that has none, or is older than every event.
  std::string delete_rank;    ///< The highest that is known.
  bool is_changed = false;
  std::vector<int64_t> waiting;     ///< Events from a create on, whose old key's delete has not come.
  std::vector<int64_t> incomplete;  ///< The events that have left the row with a missing value.
};

/// The row that a delete removed, for the create that may follow it.
struct Removed {
  int64_t key = 0;
  Picks row;  ///< Empty if there was none.
  bool is_as_stored = false;
  bool is_awaited = false;  ///< That create may come in a later commit.
};

class Folder {
 public:
  Folder(const WritableSnapshot& table, const BatchRules& rules, const EventLog& events, const Batch& batch)
      : ledger_(table.ledger()),
        rules_(rules),
        events_(events),
        batch_(batch),
        first_rows_(FirstRowsOfKeys(batch.keys, rules.traits.global || rules.by_key_alone)),
        pool_(table, rules, events, batch, first_rows_),
        keys_(first_rows_.size()),
        given_ordering_(OrderingColumns(rules, batch)),
        ordering_(*pool_.rows(), rules.format->ordering, rules.settings.checks_text_order) {
    const arrow::Schema& schema = *pool_.rows()->schema();
    for (const FieldPtr& field : schema.fields()) {
      const auto gaps = events.gaps.find(field->name());
      gaps_.push_back(gaps != events.gaps.end() ? &gaps->second : nullptr);
    }
    for (const std::string& field : rules.format->ordering)
      ordering_columns_.push_back(schema.GetFieldIndex(TopLevelName(field)));
    if (const ColumnPtr column = pool_.rows()->GetColumnByName(kSourcePosition)) AppendViews(*column, positions_);
    for (const auto& [change, row] : pool_.departed()) removed_[change] = {.row = Whole(row)};
  }

  FoldedEvents Run() && {
    const std::vector<int64_t> order = OrderEvents(events_.rows, first_rows_);
    Recall(order);
    for (const int64_t row : order) Apply(row, keys_[first_rows_[row]]);

    SourceState source = events_.source;
    source.waiting.clear();
    std::vector<KeyOutcome> outcomes;
    for (KeyState& key : keys_) {
      for (const int64_t row : key.waiting) source.waiting.emplace_back(events_.rows[row].line);
      if (key.is_live() && std::ranges::count(key.row, kMissing) > 0) BlameIncomplete(key);
      if (!key.is_changed) continue;
      if (ComparePositions(key.position, source.newest) > 0) source.newest = key.position;
      outcomes.push_back(std::move(key));
    }
    if (!faults_.empty()) throw BadLines(std::move(faults_));
    FoldedEvents folded = {AddressOutcomes(rules_, events_, batch_, pool_, outcomes),
                           {.deletes = std::move(deletes_), .departures = Departures()},
                           {.stale = stale_, .lookup = pool_.matches().lookup}};
    if (!source.waiting.empty()) {
      folded.counts.warnings.emplace_back(
          "the key of a row has changed, and the delete of its old key has not come yet. The row's events are kept "
          "until it does.");
    }
    if (source != ledger_.source()) folded.ledger.source = std::move(source);
    return folded;
  }

 private:
  Picks Whole(int64_t row) const { return Picks(gaps_.size(), row); }  // NOLINT(*-braced-init-list)
  Gap GapOf(size_t column, int64_t row) const { return gaps_[column] != nullptr ? (*gaps_[column])[row] : Gap::kNone; }
  KeyHash HashOf(int64_t row) const { return KeyHash::Of("", batch_.keys.keys[row]); }
  std::string RankOf(int64_t row) const {
    const std::string_view position = events_.rows[row].position;
    return position.empty() ? RankOfOrdering(given_ordering_, row) : RankOfPosition(position);
  }

  /// Starts each key from its stored row and its remembered delete.
  void Recall(std::span<const int64_t> order) {
    for (int64_t row = 0; KeyState& key : keys_) {
      key.key = row;
      for (const EventPool::Copy& copy : pool_.CopiesOf(row++)) {
        const std::string_view position = positions_.empty() ? "" : positions_[copy.row];
        if (ComparePositions(position, key.position) < 0) continue;
        key.row = Whole(copy.row);
        key.position = position;
      }
    }
    std::vector<DeleteQuery> queries;
    std::vector<KeyState*> askers;
    for (const int64_t row : ledger_.has_deletes() ? order : order.first(0)) {
      KeyState& key = keys_[first_rows_[row]];
      const bool is_tombstone = events_.rows[row].kind == Kind::kTombstone;
      if (key.is_live() && !events_.rows[row].deletes()) continue;
      queries.push_back({HashOf(row), is_tombstone ? RankOfPosition("") : RankOf(row)});
      askers.push_back(&key);
    }
    for (size_t i = 0; std::string& rank : ledger_.FindDeletes(queries)) {
      if (!rank.empty()) askers[i]->delete_rank = std::move(rank);
      ++i;
    }
  }

  void Apply(int64_t row, KeyState& key) {
    const RowEvent& event = events_.rows[row];
    if (!event.position.empty() && !Supersedes(event.position, events_.source.truncated)) {
      if (event.deletes()) Remember(row, RankOf(row), key);  // Its tombstone may come again.
      ++stale_;
    } else if (!key.waiting.empty() && !EndsWaiting(row, key)) {
      if (ComparePositions(event.position, events_.rows[key.waiting.back()].position) > 0) key.waiting.push_back(row);
    } else {
      key.waiting.clear();
      event.deletes() ? Delete(row, key) : Upsert(row, key);
    }
  }

  /// Whether the event gives the whole row, so that the earlier ones no longer matter.
  bool EndsWaiting(int64_t row, const KeyState& key) const {
    const auto is_gap = [&](const std::vector<Gap>* gaps) { return gaps != nullptr && (*gaps)[row] != Gap::kNone; };
    return !events_.rows[row].deletes() && std::ranges::none_of(gaps_, is_gap) &&
           Supersedes(events_.rows[row].position, events_.rows[key.waiting.back()].position) &&
           std::ranges::none_of(key.waiting, [&](int64_t held) { return events_.rows[held].deletes(); });
  }

  /// `values` are the event's, completed from the live row.
  bool IsOlderThanRow(int64_t row, const Picks& values, const KeyState& key) const {
    const std::string_view position = events_.rows[row].position;
    if (!position.empty() && !key.position.empty()) return !Supersedes(position, key.position);
    const auto rows_of = [&](const Picks& picks) {
      return [&](size_t field) {
        return picks[ordering_columns_[field]] == kMissing ? pool_.null_row() : picks[ordering_columns_[field]];
      };
    };
    if (events_.rows[row].deletes() && RankOfOrdering(given_ordering_, row).empty()) return false;
    return !ordering_.Replaces(rows_of(values), ordering_, rows_of(key.row));
  }

  void Remember(int64_t row, const std::string& rank, KeyState& key) {
    if (rank.empty() || CompareRanks(rank, key.delete_rank) <= 0) return;
    ledger_.Remember(HashOf(row), rank, deletes_);
    key.delete_rank = rank;
  }

  void Delete(int64_t row, KeyState& key) {
    const RowEvent& event = events_.rows[row];
    // Kafka keeps only the tombstone of a delete that it has compacted. If the delete was seen, this one is sent again.
    const bool is_tombstone = event.kind == Kind::kTombstone;
    if (is_tombstone && key.delete_rank.starts_with(kPositionRank)) return;
    Remember(row, is_tombstone && !key.position.empty() ? RankOfPosition(key.position) : RankOf(row), key);
    if (key.is_live() && IsOlderThanRow(row, Whole(row), key)) {
      ++stale_;
      return;
    }
    if (key.is_live() || (!is_tombstone && !event.position.empty())) {
      Removed& removed = removed_[std::string(ChangeOf(event.position))];
      if (key.is_live()) removed = {key.key, key.row, !key.is_changed, event.splits_key_changes};
    }
    key.is_changed = key.is_changed || key.is_live();
    key.row.clear();
    key.position = "";
  }

  /// A create with the precombine value of the delete is a new row, and an update with it is the deleted one.
  bool IsOlderThanDelete(int64_t row, const KeyState& key) const {
    if (key.delete_rank.empty()) return false;
    const std::partial_ordering order = CompareRanks(RankOf(row), key.delete_rank);
    return order < 0 ||
           (order == 0 && (events_.rows[row].kind == Kind::kUpdate || !events_.rows[row].position.empty()));
  }

  void Upsert(int64_t row, KeyState& key) {
    const RowEvent& event = events_.rows[row];
    const auto removed = event.kind == Kind::kCreate ? removed_.find(ChangeOf(event.position)) : removed_.end();
    const bool follows_delete = removed != removed_.end();
    const bool is_new_row = event.kind == Kind::kCreate && (follows_delete || event.splits_key_changes);
    const Picks base = !is_new_row ? key.row : follows_delete ? removed->second.row : Picks();
    if (follows_delete) removed->second.is_awaited = false;
    Picks values = Overlay(row, base);
    if (event.position.empty()) removed_.erase("");
    if (key.is_live() ? IsOlderThanRow(row, values, key) : IsOlderThanDelete(row, key)) {
      ++stale_;
      return;
    }
    const bool is_incomplete = std::ranges::count(values, kMissing) > 0;
    if (is_incomplete && is_new_row && !follows_delete && !WasDeleteSeen(event.position))
      return key.waiting.push_back(row);
    CheckNullsAreMeant(row, base, values);
    is_incomplete ? key.incomplete.push_back(row) : key.incomplete.clear();
    key.row = std::move(values);
    key.last_row = row;
    key.is_changed = true;
    if (!event.position.empty()) key.position = event.position;
  }

  /// The values of `row`, with those of `base`, which may be empty, where it leaves a column out.
  Picks Overlay(int64_t row, const Picks& base) const {
    Picks picks = Whole(row);
    for (size_t column = 0; column < picks.size(); ++column) {
      const Gap gap = GapOf(column, row);
      if (gap == Gap::kStoredOnly || (gap == Gap::kStoredOrNull && !base.empty()))
        picks[column] = base.empty() ? kMissing : base[column];
    }
    return picks;
  }

  /// PostgreSQL moves values out of a row, and so out of its log, only once the row has about 2 kB.
  void CheckNullsAreMeant(int64_t row, const Picks& base, Picks& values) const {
    constexpr int64_t kLargeRowBytes = 1800;
    for (size_t column = 0; column < base.size(); ++column) {
      if (GapOf(column, row) != Gap::kStoredIfLarge || std::ranges::count(base, kMissing) > 0) continue;
      const TablePtr old = TakePicks(*pool_.rows(), std::array{&base});
      const ArrayPtr value = Contiguous(*old->column(static_cast<int>(column)));
      const auto* list = dynamic_cast<const arrow::ListArray*>(value.get());
      if (value->IsNull(0) || BytesOf(*old) + (list != nullptr ? list->value_length(0) : 0) < kLargeRowBytes) continue;
      const std::optional<std::string> meaning = TextOption(rules_.settings.options, kNullArraysOption);
      if (meaning == "unchanged") values[column] = base[column];
      if (meaning == "unchanged" || meaning == "null") continue;
      Reject(
          "the event at {} gives the key '{}' a null in '{}'. Debezium also sends that for a large value of this type "
          "that has not changed. Set {} to unchanged or null, and give the source table REPLICA IDENTITY FULL, which "
          "ends the doubt.",
          events_.rows[row].position, batch_.keys.keys[row], old->field(static_cast<int>(column))->name(),
          kNullArraysOption);
    }
  }

  bool WasDeleteSeen(std::string_view position) const {
    bool was_seen = false;
    ledger_.VisitDeletes(RankOfPosition(ChangeOf(position)), [&](const DeleteRecord& record) {
      was_seen = was_seen || (record.rank[0] == kPositionRank && ChangeOf(record.rank.substr(1)) == ChangeOf(position));
    });
    return was_seen;
  }

  void BlameIncomplete(const KeyState& key) {
    const auto column = static_cast<int>(std::ranges::find(key.row, kMissing) - key.row.begin());
    for (const int64_t row : key.incomplete) {
      faults_.emplace(
          events_.rows[row].line,
          fmt::format(
              "it leaves out '{}', and the table has no row to take that from. Have the source send the row again.",
              pool_.rows()->field(column)->name()));
    }
  }

  std::string Departures() const {
    std::vector<Departure> departures;
    std::vector<const Picks*> changed;
    for (const auto& [change, removed] : removed_) {
      if (!removed.is_awaited || std::ranges::count(removed.row, kMissing) > 0) continue;
      if (removed.is_as_stored) {
        const EventPool::Copy& copy = pool_.CopiesOf(removed.key).back();
        departures.push_back({change, &*pool_.matches().groups[copy.group].slice, copy.position});
      } else {
        departures.push_back({change, nullptr, std::ssize(changed)});
        changed.push_back(&removed.row);
      }
    }
    return EncodeDepartures(departures, *TakePicks(*pool_.rows(), changed), rules_.shape);
  }

  const Ledger& ledger_;
  const BatchRules& rules_;
  const EventLog& events_;
  const Batch& batch_;
  const std::vector<int64_t> first_rows_;
  const EventPool pool_;
  std::vector<KeyState> keys_;                 ///< By the first row of each key.
  std::vector<const std::vector<Gap>*> gaps_;  ///< By column of the pool; null if it has none.
  std::vector<std::string_view> positions_;    ///< By row of the pool; empty if the table keeps none.
  std::vector<ArrayPtr> given_ordering_;
  Ordering ordering_;
  std::vector<int> ordering_columns_;
  std::map<std::string, Removed, std::less<>> removed_;  ///< By change. Without positions, the last one is under "".
  std::string deletes_;
  BadLines::Faults faults_;
  int64_t stale_ = 0;
};

}  // namespace

FoldedEvents FoldEvents(const WritableSnapshot& table, const BatchRules& rules, const EventLog& events,
                        const Batch& batch) {
  return Folder(table, rules, events, batch).Run();
}

}  // namespace lakedex
