#include "write_index/key_search.h"

#include <arrow/array.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <mutex>
#include <unordered_set>

#include "base/bytes.h"
#include "base/parallel.h"
#include "lakedex/file_group.h"

namespace lakedex {
namespace {

Locations Combine(std::vector<Locations> parts) {
  Locations all;
  for (Locations& part : parts) {
    std::ranges::move(part.groups, std::back_inserter(all.groups));
    AddLookup(part.stats, all.stats);
  }
  return all;
}

/// Tells from a key's first and last bytes that it is not among a few wanted ones, in less time than a hash of it
/// takes.
class KeySieve {
 public:
  static bool Suits(std::span<const std::string_view> wanted) {
    return wanted.size() <= kBits / 32 && std::ranges::all_of(wanted, HasEnds);
  }

  explicit KeySieve(std::span<const std::string_view> wanted) {
    for (const std::string_view key : wanted) bits_[BitOf(key)] = true;
  }
  bool MayHave(std::string_view key) const { return HasEnds(key) && bits_[BitOf(key)]; }

 private:
  static constexpr size_t kBits = 1 << 16;

  static bool HasEnds(std::string_view key) { return key.size() >= sizeof(uint64_t); }
  static size_t BitOf(std::string_view key) {
    const uint64_t ends = Load<uint64_t>(key.data()) + (3 * Load<uint64_t>(key.data() + key.size() - sizeof(uint64_t)));
    return ((ends ^ ends >> 32) * 0x9e3779b97f4a7c15) >> 48;
  }

  std::bitset<kBits> bits_;
};

/// With more, nearly every file holds one of them, and a lookup only adds to the scan.
constexpr int64_t kMaxKeys = 10'000;

/// Null unless the column has a short list of values, which every writer spells alike.
ArrayPtr ListedValues(const arrow::Schema& schema, const std::string& name, const SplitFilter& filter) {
  const int column = schema.GetFieldIndex(name);
  ArrayPtr values = column < 0 ? nullptr : filter.Values({column});
  if (!values || values->length() > kMaxKeys || values->null_count() > 0) return nullptr;
  return arrow::is_integer(values->type_id()) || values->type_id() == arrow::Type::STRING ? values : nullptr;
}

}  // namespace

WantedKeys::WantedKeys(std::span<const std::string_view> keys, std::span<const int64_t> rows) : table_(rows.size()) {
  rows_.reserve(rows.size());
  table_.AddEach(keys, rows, [&](int64_t row, size_t id) {
    if (id == rows_.size()) rows_.push_back(row);
  });
}

KeyMatches MatchKeys(const WantedKeys& wanted, const std::function<void(const KeyVisitor&)>& visit_keys) {
  std::mutex mutex;
  std::map<int64_t, KeyMatches> pages;
  std::vector<int64_t> logged;
  std::optional<KeySieve> sieve;
  if (KeySieve::Suits(wanted.keys())) sieve.emplace(wanted.keys());
  visit_keys([&](std::optional<int64_t> first_position, std::span<const std::string_view> keys) {
    KeyMatches page;
    const auto add = [&](int64_t i, int64_t row) {
      page.rows.push_back(row);
      page.positions.push_back(first_position.value_or(0) + i);
    };
    if (sieve) {
      for (int64_t i = 0; i < std::ssize(keys); ++i) {
        if (const int64_t row = sieve->MayHave(keys[i]) ? wanted.RowOf(keys[i]) : -1; row >= 0) add(i, row);
      }
    } else {
      wanted.Match(keys, add);
    }
    if (page.rows.empty()) return;
    const std::scoped_lock lock(mutex);
    first_position ? void(pages[*first_position] = std::move(page))
                   : void(std::ranges::copy(page.rows, std::back_inserter(logged)));
  });
  KeyMatches all;
  for (const auto& [first_position, page] : pages) {
    all.rows.insert(all.rows.end(), page.rows.begin(), page.rows.end());
    all.positions.insert(all.positions.end(), page.positions.begin(), page.positions.end());
  }
  if (logged.empty()) return all;
  std::unordered_set<int64_t> found(all.rows.begin(), all.rows.end());
  const size_t in_base = found.size();
  found.insert(logged.begin(), logged.end());
  return found.size() == in_base ? all : KeyMatches{{found.begin(), found.end()}};
}

Locations SearchSlices(const TableView& table, const std::vector<FileSlice>& slices, const KeyBatch& batch,
                       std::span<const int64_t> rows, bool prunes) {
  if (slices.empty() || rows.empty()) return {};
  const WantedKeys wanted(batch.keys, rows);
  return Combine(ParallelMap(slices, [&](const FileSlice& slice) {
    Locations found;
    KeyMatches matches = MatchKeys(wanted, [&](const KeyVisitor& visit) {
      found.stats = table.VisitKeys(slice, visit, prunes ? wanted.keys() : std::span<const std::string_view>());
    });
    if (!matches.rows.empty())
      found.groups.push_back({slice.partition, slice.file_id, std::move(matches.rows), std::move(matches.positions)});
    return found;
  }));
}

Locations SearchFiles(const TableView& table, const KeyBatch& batch, bool is_global, bool prunes) {
  if (is_global) return SearchSlices(table, table.AllSlices(), batch, ListedRows(batch), prunes);
  return Combine(ParallelMap(batch.partitions, [&](const PartitionRows& partition) {
    return SearchSlices(table, table.Slices(partition.partition), batch, partition.rows, prunes);
  }));
}

std::vector<int64_t> ListedRows(const KeyBatch& batch) {
  std::vector<int64_t> rows;
  for (const PartitionRows& partition : batch.partitions)
    rows.insert(rows.end(), partition.rows.begin(), partition.rows.end());
  return rows;
}

TablePtr ListedCombinations(const arrow::Schema& schema, std::span<const std::string> names,
                            const SplitFilter& filter) {
  if (names.empty()) return nullptr;
  std::vector<ArrayPtr> lists;
  int64_t count = 1;
  for (const std::string& field : names) {
    lists.push_back(ListedValues(schema, field, filter));
    count *= lists.back() ? lists.back()->length() : 0;
    if (count == 0 || count > kMaxKeys) return nullptr;
  }
  arrow::FieldVector fields;
  std::vector<ColumnPtr> combinations;
  for (int64_t repeats = 1; const ArrayPtr& list : lists) {
    std::vector<int64_t> rows(count);
    for (int64_t row = 0; row < count; ++row) rows[row] = row / repeats % list->length();
    fields.push_back(arrow::field(names[fields.size()], list->type()));
    combinations.push_back(TakeRows(AsColumn(list), rows));
    repeats *= list->length();
  }
  return arrow::Table::Make(arrow::schema(fields), combinations);
}

void AddLookup(const LookupStats& part, LookupStats& total) {
  total.files_considered += part.files_considered;
  total.files_pruned_by_range += part.files_pruned_by_range;
  total.files_pruned_by_filter += part.files_pruned_by_filter;
  total.files_read += part.files_read;
}

}  // namespace lakedex
