#include "write/prepare/batch_rules.h"

#include "base/errors.h"
#include "lakedex/error.h"
#include "source/merge_rules.h"
#include "write/core/key_changes.h"
#include "write_index/key_search.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

/// The input, as if it had only the columns that the table may store.
InputRows StorableRows(const WriteInput& input) {
  InputRows values = {input.rows, input.origin, {}, input.replay, input.parts};
  for (int column = input.rows->num_columns() - 1; column >= 0; --column) {
    if (input.Steers(input.rows->field(column)->name())) values.rows = Unwrap(values.rows->RemoveColumn(column));
  }
  return values;
}

bool HasGaps(const WriteInput& input, const std::string& column) {
  return input.rows->GetColumnByName(std::string(steering::kGapPrefix) + column) != nullptr;
}

/// Whether every row of a partial update says which partition holds it.
bool NamesPartitions(const TableShape& shape, const RowFormat& format, const WriteInput& input) {
  return shape.partition.empty() || (input.kind == WriteInput::Kind::kPartial && format.partitions_keep_values &&
                                     std::ranges::all_of(shape.partition, [&](const std::string& field) {
                                       return FindColumn(*input.rows, field) && !HasGaps(input, TopLevelName(field));
                                     }));
}

/// Whether a row of a partial update may move to a partition that only its stored values tell in full.
bool NamesPartitionsInPart(const TableShape& shape, const WriteInput& input) {
  const auto is_given = [&](const std::string& field) { return FindColumn(*input.rows, field) != nullptr; };
  return shape.takes_origins && std::ranges::any_of(shape.partition, is_given) &&
         !std::ranges::all_of(shape.partition, is_given);
}

}  // namespace

BatchRules::BatchRules(const WritableSnapshot& table, const WriteInput& input, const std::optional<Settled>& settled)
    : columns{{Unwrap(arrow::Table::MakeEmpty(input.rows->schema()), ErrorKind::kInvalidArgument), input.origin},
              input.kind},
      settings(table.settings()),
      shape(table.shape()),
      traits(OpenWriteIndex(settings.index, table, settings.options)->traits()),
      format(table.Accept(StorableRows(input), traits.global, settled ? std::optional(settled->schema) : std::nullopt)),
      gives_keys(IsExternal(traits) || table.CommitTakesKeys()),
      tracks_keys(!traits.searches_files && (!traits.implicit_with_storage || shape.logs_changes)) {
  const Operation operation = settings.operation;
  if (input.is_partial() && shape.key.empty())
    Reject("{} has no key by which to find the rows to change{}", table.location(),
           shape.key_column.empty() ? ". Give key= (--key), the columns that identify a row." : "");
  if (settings.resources.workers != nullptr && IsExternal(traits)) {
    Fail(ErrorKind::kUnsupported, "the index '{}' does not run on workers. Write from one machine, or use another.",
         settings.index);
  }
  std::optional<bool> is_distinct = settled ? std::optional(settled->has_distinct_keys) : std::nullopt;
  if (!is_distinct && (tracks_keys || (gives_keys && input.is_addressed())))
    is_distinct = table.HasDistinctKeys(traits.global);
  has_distinct_keys = is_distinct ? *is_distinct : tracks_keys && !HoldsRepeatedKeys(table, traits.global);
  if (operation == Operation::kDeletePartition) return;

  const bool gives_stored_keys =
      input.is_addressed() || (operation == Operation::kUpsert && input.rows->GetColumnByName(shape.key_column));
  has_new_keys = shape.key.empty() && operation != Operation::kDelete && !gives_stored_keys;
  // Rows that are logged to a group merge by key when read, so there an insert can only be an upsert.
  const bool merges = operation == Operation::kUpsert || operation == Operation::kDelete ||
                      settings.skips_stored_keys || (traits.assigns_groups && shape.logs_changes);
  if (merges && !gives_stored_keys && shape.key.empty() && shape.key_column.empty()) {
    Reject(
        "{} records no key. Give key= (--key), the columns that identify a row; or, for rows that are only added, use "
        "the operation insert.",
        table.location());
  }
  combines = !has_new_keys && (settings.combines || merges);
  looks_up = !has_new_keys && merges && !ReplacesGroups(operation);
  by_key_alone = input.is_partial() ? !NamesPartitions(shape, *format, input)
                                    : operation == Operation::kDelete && traits.global && !input.is_addressed();
  guards_kept_keys = operation == Operation::kInsertOverwrite && traits.global && !traits.assigns_groups &&
                     !(shape.key.empty() && shape.key_column.empty());
  // The commit that writes an index's entries also sees the keys that repeat among them.
  counts_repeats = tracks_keys && has_distinct_keys && !has_new_keys && !merges &&
                   !(traits.kept_by_commit && (ReplacesGroups(operation) || table.Partitions().empty()));

  const auto steers = [&](const std::string& column) {
    return column == kDeleteMark || input.Steers(column) ||
           std::ranges::count(shape.delete_markers, column, &DeleteMarker::column) > 0;
  };
  fills_gaps = shape.gaps.is_on() && input.kind == WriteInput::Kind::kRows && looks_up &&
               operation != Operation::kDelete && !settings.skips_stored_keys;
  needs_whole_rows = input.is_partial() &&
                     (input.kind == WriteInput::Kind::kEvents || !shape.schema || !shape.defaults.empty() ||
                      NamesPartitionsInPart(shape, input) || std::ranges::any_of(input.rows->ColumnNames(), steers));
  needs_whole_rows = needs_whole_rows || fills_gaps;
  asks_index = looks_up || traits.assigns_groups || guards_kept_keys;
  searches_files = traits.searches_files || (by_key_alone && !traits.global) ||
                   (!traits.implicit_with_storage && !has_distinct_keys);
}

Locations BatchRules::Locate(const WritableSnapshot& table, const KeyBatch& keys, bool anywhere) const {
  constexpr size_t kFewKeys = 100'000;  // With more, nearly every file holds one of them.
  if ((traits.global || !anywhere) && (traits.implicit_with_storage || has_distinct_keys))
    return OpenWriteIndex(settings.index, table, settings.options)->Locate(keys);
  return SearchFiles(table, keys, traits.global || anywhere, /*prunes=*/keys.keys.size() <= kFewKeys);
}

}  // namespace lakedex
