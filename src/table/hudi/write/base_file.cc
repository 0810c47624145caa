#include "table/hudi/write/base_file.h"

#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.h"
#include "format/parquet/column_access.h"
#include "source/lineage.h"
#include "table/hudi/files/key_footer.h"
#include "table/hudi/layout/meta_columns.h"

namespace lakedex::hudi {
namespace {

/// Whether the parent's key range is in the order in which we extend it.
bool CanExtend(const KeyRange& range, const pq::Edit& edit) {
  const auto orders_differ = [](const std::string& key) {
    return std::ranges::any_of(key, [](char c) { return static_cast<uint8_t>(c) >= 0xee; });
  };
  return edit.appended->num_rows() == 0 || (!orders_differ(range.min) && !orders_differ(range.max));
}

void AddRemainingKeys(const pq::File& parent, const pq::Edit& edit, KeyFooter& footer) {
  std::vector<std::string_view> remaining;
  for (const pq::RowGroup& group : parent.row_groups()) {
    pq::VisitStrings(parent, group, kMetaColumns[kKeyColumn],
                     [&](int64_t first, std::span<const std::string_view> keys) {
                       remaining.assign(keys.begin(), keys.end());
                       const std::span<const int64_t> deleted = pq::Within(edit.deleted, first, std::ssize(keys));
                       for (const int64_t position : std::views::reverse(deleted)) {
                         remaining[position - first] = remaining.back();
                         remaining.pop_back();
                       }
                       footer.Add(remaining);
                     });
  }
}

/// A table without meta fields leaves the key column blank, and its files say nothing of their keys.
bool HasBlankKeys(const pq::File* parent, std::span<const std::string_view> added) {
  if (!added.empty()) return std::ranges::find(added, "") != added.end();
  if (parent == nullptr || parent->rows() == 0 || HasKeyFilter(parent->key_values())) return false;
  const ColumnPtr first =
      pq::ReadAt(*parent, arrow::field(kMetaColumns[kKeyColumn], arrow::utf8()), std::array<int64_t, 1>{0});
  std::vector<std::string_view> keys;
  AppendViews(*first, keys);
  return keys[0].empty();
}

/// Hashing every key of a file costs more than splicing it, so the parent's filter is kept or extended where it can be.
/// After a delete it is made anew, so that it keeps no trace of the keys that are gone.
void PutKeyFooter(const pq::File* parent, const pq::Edit& edit, const FileSettings& settings, bool splices,
                  pq::KeyValues& entries) {
  std::vector<std::string_view> added;
  AppendViews(*edit.appended->column(kKeyColumn), added);
  if (HasBlankKeys(parent, added)) return EraseKeyFooter(entries);
  const auto range = splices ? KeyRange::Read(parent->key_values()) : std::nullopt;
  std::optional<KeyFooter> footer;
  if (range && HasKeyFilter(parent->key_values()) && edit.deleted.empty() && CanExtend(*range, edit)) {
    if (added.empty() && HasKeyFilter(entries)) return;
    auto filter = Reading(parent->name(), [&] { return ReadKeyFilter(parent->key_values()); });
    if (added.empty() || filter->room() >= std::ssize(added)) footer.emplace(std::move(*filter), range);
  }
  if (!footer) {
    const int64_t keys = (parent != nullptr ? parent->rows() - std::ssize(edit.deleted) : 0) + std::ssize(added);
    footer.emplace(BloomFilter::ForKeys(keys + keys / 4, settings.bloom_error_rate));
    if (parent != nullptr) AddRemainingKeys(*parent, edit, *footer);
  }
  footer->Add(added);
  footer->WriteTo(entries);
}

}  // namespace

WrittenBase WriteBaseFile(OutputFile& out, std::string_view name, const pq::File* parent, pq::Edit edit,
                          const FileSettings& settings) {
  const SchemaPtr schema = edit.appended->schema();
  edit.constants[kFileNameColumn] = name;

  const bool splices = parent != nullptr && settings.splice && pq::CanSplice(*parent, edit);
  pq::KeyValues footer = splices ? parent->key_values() : pq::KeyValues();
  pq::Writer writer(out, splices ? parent->layout() : pq::Layout::For(*schema), settings.parquet);
  const auto fetched = parent != nullptr ? Reading(parent->name(),
                                                   [&] {
                                                     return pq::PrefetchForEdit(*parent, edit, splices, out,
                                                                                edit.deleted.empty() ? -1 : kKeyColumn);
                                                   })
                                         : nullptr;
  if (splices) {
    ExtendLineage(footer, name, DescribeSplice(*parent, edit, pq::Splice(*parent, edit, writer)));
  } else if (parent != nullptr) {
    pq::Rewrite(*parent, edit, schema, writer);
  } else {
    writer.Append(*edit.WithConstants(*edit.appended));
  }
  PutKeyFooter(parent, edit, settings, splices, footer);
  return {writer.Finish(std::move(footer)), splices};
}

void StoreBaseFile(Storage& table, const pq::File* parent, pq::Edit edit, const FileSettings& settings,
                   FileChange& stat) {
  const WrittenBase written =
      WriteBaseFile(*table.Create(stat.path), NameOf(stat.path), parent, std::move(edit), settings);
  stat.rows = written.file.rows;
  stat.size_bytes = written.file.size_bytes;
  stat.copied_bytes = written.file.copied_bytes;
  stat.is_spliced = written.is_spliced;
}

void StoreNewBaseFile(Storage& table, const SchemaPtr& schema, RowCutter& rows, int64_t count,
                      const FileSettings& settings, FileChange& stat) {
  const std::unique_ptr<OutputFile> out = table.Create(stat.path);
  pq::Writer writer(*out, pq::Layout::For(*schema), settings.parquet);
  const pq::Edit naming = {.constants = {{kFileNameColumn, std::string(NameOf(stat.path))}}};
  KeyFooter keys(BloomFilter::ForKeys(count + count / 4, settings.bloom_error_rate));
  bool has_blank_keys = false;
  while (count > 0) {
    const TablePtr group =
        rows.Take(settings.parquet.row_group_bytes, std::min(count, settings.parquet.row_group_rows));
    if (!group) Fail(ErrorKind::kCorrupt, "the files for {} have fewer rows than they say", stat.path);
    writer.Append(*naming.WithConstants(*group));
    std::vector<std::string_view> added;
    AppendViews(*group->column(kKeyColumn), added);
    has_blank_keys = has_blank_keys || HasBlankKeys(nullptr, added);
    keys.Add(added);
    count -= group->num_rows();
  }
  pq::KeyValues footer;
  if (!has_blank_keys) keys.WriteTo(footer);
  const pq::WrittenFile written = writer.Finish(std::move(footer));
  stat.rows = stat.inserted = written.rows;
  stat.size_bytes = written.size_bytes;
}

std::set<int> ColumnsFixedByKey(const TableConfig& config, const arrow::Schema& stored_schema) {
  std::set<int> columns = {kKeyColumn, kPartitionColumn};
  const std::vector<std::string> keys = config.key_fields();
  const int key = keys.size() == 1 ? stored_schema.GetFieldIndex(keys[0]) : -1;
  const arrow::Type::type type = key >= 0 ? stored_schema.field(key)->type()->id() : arrow::Type::NA;
  if (key >= 0 && !arrow::is_floating(type) && type != arrow::Type::TIMESTAMP) columns.insert(key);
  return columns;
}

}  // namespace lakedex::hudi
