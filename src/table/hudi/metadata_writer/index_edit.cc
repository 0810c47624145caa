#include "table/hudi/metadata_writer/index_edit.h"

#include <arrow/table.h>

#include "base/errors.h"
#include "base/java_hash.h"
#include "base/parallel.h"
#include "index/sorting/sort_keys.h"
#include "table/hudi/metadata/secondary_keys.h"

namespace lakedex::hudi::metadata {
namespace {

/// A null value removes the key.
SchemaPtr EditSchema() {
  return arrow::schema({{"shard", arrow::int64()}, {"key", arrow::binary()}, {"value", arrow::binary()}});
}

/// `pieces` have the shard's rows in key order.
FileChange WriteShard(Storage& folder, const LogNamer& names, const Target& target,
                      const std::vector<TablePtr>& pieces) {
  std::vector<std::string_view> keys;
  std::vector<std::string_view> values;
  for (const TablePtr& piece : pieces) {
    AppendViews(*piece->column(1), keys);
    AppendViews(*piece->column(2), values);
  }
  std::vector<std::pair<std::string_view, std::string_view>> records;
  std::vector<std::string_view> removed;
  for (size_t row = 0; row < keys.size();) {
    const std::string_view key = keys[row];
    std::string_view value;
    for (; row < keys.size() && keys[row] == key; ++row) value = std::max(value, values[row]);
    value.empty() ? removed.push_back(key) : records.push_back({key, value});
  }
  const Content content = [&](RecordFile& file) {
    for (const auto& [key, value] : records) file.Add(key, value);
  };
  if (!target.slice && !records.empty()) return WriteBaseFile(folder, target, content);
  return WriteLog(folder, target.LogPath(names), target, std::ssize(records), content, removed);
}

}  // namespace

IndexEdit::IndexEdit(const IndexDefinition& index, std::vector<Target> shards)
    : shards_(std::move(shards)),
      shards_by_prefix_(index.kind == IndexKind::kSecondary && index.is_version_2),
      sorter_(EditSchema(), [](const arrow::Table& /*sample*/) {
        return [](const arrow::Table& rows) { return LeadingKeys(rows, 2); };
      }) {}

void IndexEdit::Put(std::string_view key, std::string_view value) {
  hfile::CheckKeyFits(key);
  Add(key, value);
}

void IndexEdit::Remove(std::string_view key) { Add(key, std::nullopt); }

void IndexEdit::Add(std::string_view key, std::optional<std::string_view> value) {
  constexpr int64_t kPieceBytes = 16 << 20;
  Check(numbers_.Append(static_cast<int64_t>(ShardOf(shards_by_prefix_ ? PrefixOf(key) : key, shards_.size()))));
  Check(keys_.Append(key));
  Check(value ? values_.Append(*value) : values_.AppendNull());
  if (keys_.value_data_length() + values_.value_data_length() > kPieceBytes) Flush();
}

void IndexEdit::Flush() {
  if (numbers_.length() == 0) return;
  sorter_.Add(arrow::Table::Make(
      EditSchema(), arrow::ArrayVector{Unwrap(numbers_.Finish()), Unwrap(keys_.Finish()), Unwrap(values_.Finish())}));
}

std::vector<FileChange> IndexEdit::Write(Storage& folder, const LogNamer& names) && {
  constexpr int64_t kHeldBytes = 64 << 20;
  Flush();
  std::vector<std::vector<TablePtr>> held(shards_.size());
  std::vector<FileChange> stats(shards_.size());
  size_t written = 0;
  int64_t held_bytes = 0;
  const auto write_until = [&](size_t end) {
    const size_t first = std::exchange(written, end);
    const auto write = [&](size_t i) {
      const std::vector<TablePtr> pieces = std::move(held[first + i]);
      if (!pieces.empty() || !shards_[first + i].slice)
        stats[first + i] = WriteShard(folder, names, shards_[first + i], pieces);
    };
    folder.is_remote() ? ParallelWait(end - first, write) : ParallelFor(end - first, write);
    held_bytes = 0;
  };
  for (const RowSource sorted = std::move(sorter_).Finish(); const TablePtr rows = sorted();) {
    const std::vector<int64_t> shards = Numbers(*rows->column(0));
    for (auto first = shards.begin(); first != shards.end();) {
      if (held_bytes > kHeldBytes && std::cmp_greater(*first, written)) write_until(*first);
      const auto end = std::upper_bound(first, shards.end(), *first);
      held_bytes += BytesOf(*held[*first].emplace_back(rows->Slice(first - shards.begin(), end - first)));
      first = end;
    }
  }
  write_until(shards_.size());
  std::erase_if(stats, [](const FileChange& stat) { return stat.path.empty(); });
  return stats;
}

}  // namespace lakedex::hudi::metadata
