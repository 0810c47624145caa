#include "write/files/check_files.h"

#include <arrow/table.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/overlap.h"
#include "base/parallel.h"
#include "source/split_reader.h"
#include "storage/open/open.h"
#include "write/core/key_changes.h"
#include "write/files/key_text.h"
#include "write/files/key_upkeep.h"
#include "write/write.h"
#include "write_index/key_search.h"

namespace lakedex {
namespace {

constexpr const char* kDoubledKey = "doubled_key";
constexpr const char* kWrongSegment = "key_index";

struct Findings {
  CheckReport report;
  std::vector<std::string> doubled_keys;
};

std::vector<Problem> ProblemsOfFile(const FileSnapshot& table, const FileSlice& slice, int64_t& live_rows) {
  const LiveFile& file = table.FileOf(slice);
  const SplitFile& listed = file.split->file();
  try {
    const std::shared_ptr<InputFile> input = OpenFile(listed.location, table.request().options);
    if (const int64_t size = Unwrap(input->GetSize()); size != listed.size_bytes)
      Fail(ErrorKind::kCorrupt, "{} has {} bytes, and the table lists it with {}", listed.location, size,
           listed.size_bytes);
    if (const int64_t rows = pq::File(input, listed.location).rows(); rows != file.recorded_rows().value_or(rows))
      Fail(ErrorKind::kCorrupt, "{} has {} rows, and the table lists it with another count", listed.location, rows);
    live_rows = table.CountRows(slice);
    return {};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kCorrupt) throw;
    return {
        {error.kind() == ErrorKind::kNotFound ? "missing_file" : "damaged_file", slice.base->path, 1, error.what()}};
  }
}

void FindDoubledKeys(const FileSnapshot& table, KeyChanges keys, Findings& findings) {
  std::map<std::string, Problem> by_file;
  VisitKeySets(TaskContext(table), std::move(keys), [&](const KeySet& set) {
    KeyTable seen;
    std::unordered_set<std::string_view> doubled;
    for (const GroupChange& change : set.changes) {
      for (const std::string_view key : change.added) {
        const size_t known = seen.size();
        if (std::cmp_equal(seen.Add(key), known) || IsNullKey(key)) continue;
        const std::string& path = table.SliceAt(table.NumberOf(change.file_id)).base->path;
        Problem& problem = by_file.try_emplace(path, kDoubledKey, path).first->second;
        if (problem.count++ == 0) problem.message = fmt::format("the key '{}' is stored more than once", key);
        if (doubled.insert(key).second) findings.doubled_keys.emplace_back(key);
      }
    }
  });
  for (auto& [path, problem] : by_file) findings.report.problems.push_back(std::move(problem));
}

Findings FindProblems(const FileSnapshot& table) {
  const OverlapScope overlap(table.folder()->is_remote());
  KeyChanges keys;
  for (const FileSlice& slice : table.AllSlices())
    keys.lists.push_back({.partition = slice.partition, .file_id = slice.file_id, .slice = slice});
  Findings findings = {{.files_checked = std::ssize(keys.lists)}};
  CheckReport& report = findings.report;
  report.problems =
      Flatten(ParallelMap(keys.lists, [&](KeyList& list) { return ProblemsOfFile(table, *list.slice, list.count); }));
  if (report.problems.empty() && !table.shape().key.empty()) {
    for (const KeyList& list : keys.lists) report.keys_checked += list.count;
    FindDoubledKeys(table, std::move(keys), findings);
    for (const std::string& path : FindWrongSegments(table))
      report.problems.push_back({kWrongSegment, path, 1, "its entries are not those of the files that it covers"});
  }
  report.ok = report.problems.empty();
  return findings;
}

/// The copies of these keys that an upsert would not have kept, with their addresses. Of two that tie, the one in the
/// later file stays.
WriteInput LosingCopies(const FileSnapshot& table, const std::vector<std::string>& keys) {
  const KeyBatch batch = {{keys.begin(), keys.end()}, {{"", Sequence(std::ssize(keys))}}};
  std::vector<GroupRows> groups = SearchFiles(table, batch, /*is_global=*/true, /*prunes=*/true).groups;
  std::ranges::sort(groups, {}, [&](const GroupRows& group) { return table.NumberOf(group.file_id); });
  const auto slice_of = [&](size_t group) -> const FileSlice& {
    return table.SliceAt(table.NumberOf(groups[group].file_id));
  };
  std::vector<StoredRows> stored;
  std::vector<std::vector<int64_t>> losers(groups.size());
  std::map<int64_t, std::pair<size_t, int64_t>> winners;
  for (size_t group = 0; group < groups.size(); ++group) {
    stored.push_back(table.ReadStored(slice_of(group), batch, groups[group], table.shape().precombine));
    for (int64_t i = 0; i < std::ssize(stored[group].rows); ++i) {
      std::pair copy(group, i);
      const auto [best, is_first] = winners.try_emplace(stored[group].rows[i].row, copy);
      if (is_first) continue;
      if (stored[group].ordering.Replaces(i, stored[best->second.first].ordering, best->second.second))
        std::swap(copy, best->second);
      losers[copy.first].push_back(stored[copy.first].rows[copy.second].position);
    }
  }
  const SchemaPtr columns = arrow::schema(ColumnsHolding(*table.shape().schema, table.shape().key));
  const auto produce = [&](const auto& add) {
    add(WithAddresses(*Unwrap(arrow::Table::MakeEmpty(columns)), "", {}));
    for (size_t group = 0; group < groups.size(); ++group) {
      std::ranges::sort(losers[group]);
      add(WithAddresses(*table.ReadRows(slice_of(group), losers[group], columns), groups[group].file_id,
                        losers[group]));
    }
  };
  return {InputRows::Produced(produce), WriteInput::Kind::kMatches};
}

}  // namespace

CheckReport CheckFiles(const FileSnapshot& table) { return FindProblems(table).report; }

CheckReport RepairFiles(FileTable& table, bool mends_rows) {
  Findings findings = FindProblems(table.snapshot());
  CheckReport& report = findings.report;
  for (Problem& problem : report.problems) {
    if (problem.kind == kWrongSegment) table.snapshot().folder()->Delete(problem.path);
    problem.repaired = problem.kind == kWrongSegment || (mends_rows && problem.kind == kDoubledKey);
  }
  report.ok = std::ranges::all_of(report.problems, &Problem::repaired);
  if (mends_rows && !findings.doubled_keys.empty()) {
    WriteLocked(
        table, [&](const WritableSnapshot& /*same*/) { return LosingCopies(table.snapshot(), findings.doubled_keys); });
  }
  table.Look();
  const auto is_of_keys = [](const Problem& problem) { return problem.kind == kDoubledKey || problem.repaired; };
  if (std::ranges::all_of(report.problems, is_of_keys)) KeepKeyIndex(table.snapshot());
  return report;
}

}  // namespace lakedex
