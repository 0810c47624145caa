#include "write/plan/match.h"

#include <algorithm>

#include "base/columns.h"
#include "base/parallel.h"
#include "base/text.h"
#include "base/time_text.h"
#include "lakedex/error.h"
#include "source/file_slices.h"
#include "storage/storage.h"
#include "write/core/settings.h"

namespace lakedex {
namespace {

/// Whether precombine text spells numbers, or times in some zone but UTC, so that only the stored values show whether
/// it sorts as they do.
bool MayBeMisordered(const BatchRules& rules, const Batch& batch) {
  return rules.settings.checks_text_order && std::ranges::any_of(rules.format->ordering, [&](const std::string& field) {
           const ColumnPtr column = FindColumn(*batch.rows, field);
           std::vector<std::string_view> texts;
           if (column && column->type()->id() == arrow::Type::STRING) AppendViews(*column, texts);
           return std::ranges::any_of(texts, [](std::string_view text) {
             constexpr size_t kDateBytes = 10;
             return ParseDouble(Trim(text)) ||
                    (text.find_first_of("+-", kDateBytes) != std::string_view::npos && ParseTimestamp(text));
           });
         });
}

}  // namespace

std::vector<const std::string*> PartitionsByRow(const KeyBatch& batch) {
  std::vector<const std::string*> partitions(batch.keys.size());
  for (const PartitionRows& partition : batch.partitions) {
    for (const int64_t row : partition.rows) partitions[row] = &partition.partition;
  }
  return partitions;
}

Matches MatchByKey(const WritableSnapshot& table, const BatchRules& rules, const Batch& batch, Locations located,
                   bool checks_all, const KnownRows& known) {
  Matches matches = {.unindexed = std::move(located.unindexed), .lookup = located.stats};
  int64_t stored_bytes = 0;
  for (GroupRows& rows : located.groups) {
    std::optional<FileSlice> slice = table.FindSlice(rows.partition, rows.file_id);
    if (!slice && !rules.traits.assigns_groups) {
      Fail(ErrorKind::kCorrupt,
           "the write index of {} puts the key '{}' in the file group '{}', which the table no longer has. {}",
           table.location(), batch.keys.keys[rows.rows.at(0)], JoinPath(rows.partition, rows.file_id), kMendAdvice);
    }
    stored_bytes += slice ? SizeOf(*slice) : 0;
    matches.groups.push_back({std::move(rows), std::move(slice)});
  }
  // Readers apply the ordering themselves, so a whole row can be logged whatever is stored, unless a delete or a second
  // copy is in play. But only the files can tell an index which of the keys that were assigned to a group are new.
  const bool may_skip_look =
      !checks_all && rules.shape.logs_changes && !rules.shape.needs_stored_rows && rules.has_distinct_keys &&
      !rules.searches_files && stored_bytes > rules.settings.check_stored_bytes && !rules.settings.skips_stored_keys &&
      !(rules.traits.assigns_groups && rules.gives_keys) && !rules.IsNarrow(batch) && !MayBeMisordered(rules, batch);
  const auto partitions =
      may_skip_look && rules.traits.global ? PartitionsByRow(batch.keys) : std::vector<const std::string*>();
  const auto is_ordered = [&](const std::string& field) { return FindColumn(*batch.rows, field) != nullptr; };
  const bool has_ordering =
      rules.settings.operation != Operation::kDelete && std::ranges::any_of(rules.format->ordering, is_ordered);
  ParallelFor(matches.groups.size(), [&](size_t i) {
    MatchedGroup& group = matches.groups[i];
    const auto is_plain = [&](int64_t row) {
      return !batch.IsDelete(row) && (partitions.empty() || *partitions[row] == group.located.partition);
    };
    if (!group.slice || !rules.looks_up) {
      group.stored.emplace();
    } else if (const auto read = known.find({group.located.partition, group.located.file_id}); read != known.end()) {
      group.stored = read->second;
    } else if (!may_skip_look || !group.located.positions.empty() ||
               !std::ranges::all_of(group.located.rows, is_plain) || table.MayHaveLoggedDeletes(*group.slice)) {
      group.stored = table.ReadStored(*group.slice, batch.keys, group.located,
                                      has_ordering ? rules.format->ordering : std::span<const std::string>());
    }
    if (group.stored && rules.traits.assigns_groups && !rules.searches_files)
      group.assigned = std::move(group.located.rows);
  });
  return matches;
}

}  // namespace lakedex
