#include <algorithm>
#include <iterator>

#include "api/guarded.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "catalog/tables.h"
#include "index/state/index_log.h"
#include "lakedex/lakedex.h"
#include "lakedex/table.h"
#include "query/change_feed.h"
#include "query/plan.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "table/hudi/hudi_source.h"
#include "table/hudi/snapshot/history.h"
#include "table/read_options.h"
#include "table/version_options.h"
#include "write_index/registry.h"

namespace lakedex {
namespace {

std::shared_ptr<const SourceSnapshot> OpenToScan(const Table& table, const Options& options, const ScanOptions& scan) {
  const std::shared_ptr<const Source> source = FindSource(table.format());
  if (scan.until && !scan.since) Reject("`until` ends a range that `since` starts. For one version, use `as_of`.");
  if (!scan.since) return source->Open(table.path(), options, scan.as_of);
  if (scan.as_of) Reject("`since` does not go with `as_of`. End the range with `until`.");
  if (auto changes = source->OpenChanges(table.path(), options, *scan.since, scan.until)) return changes;
  Fail(ErrorKind::kUnsupported,
       "`since` is for Hudi tables, and {} is in the {} format. Use `changes` for what has changed, or `as_of` for a "
       "whole version.",
       table.path(), table.format());
}

}  // namespace

std::string_view LibraryVersion() { return LAKEDEX_VERSION; }

Table::Table(std::string path, Options options, std::string format)
    : path_(std::move(path)), options_(std::move(options)), format_(std::move(format)) {}

Table Table::Open(const std::string& path, const Options& options, const std::string& format) {
  return Guarded(options, [&] {
    if (const auto named = catalog::FindByName(path, options))
      return Table(named->location, named->options, named->format);
    const std::string location = WithoutTableGlob(OpenStorage(path, options)->Locate(""), options, format);
    const std::string found = FormatOf(location, options, format);
    CheckTableOptions(options, found);
    return Table(location, options, found);
  });
}

Table Table::With(const Options& options) const {
  Table table = *this;
  for (const auto& [name, value] : options) table.options_[name] = value;
  Guarded(table.options_, [&] { CheckTableOptions(options, format_); });
  return table;
}

Table Table::AsOf(const Version& version) const {
  const std::vector<std::string> names = VersionOptionNames(format_);
  if (names.empty())
    Fail(ErrorKind::kUnsupported, "{} is in the {} format, and only Hudi, Delta and Iceberg tables open at a version",
         path_, format_);
  Table table = *this;
  for (const std::string& name : names) table.options_.erase(name);
  table.pinned_version_ = table.NewScan({.as_of = version, .limit = 0}).version();
  table.options_[names[0]] = table.pinned_version_;
  return table;
}

Table Table::Newest() const {
  if (!pinned_version_.empty())
    Reject("only the newest version can be changed, and {} is open at {}. Open it without as_of.", path_,
           pinned_version_);
  Table newest = *this;
  for (const char* name : {hudi::kQueryType, hudi::kAsOf}) newest.options_.erase(name);
  return newest;
}

SchemaPtr Table::schema() const {
  return GuardedRead(options_, [&] {
    const OverlapScope overlap(IsUri(path_));
    return VisibleSchema(*FindSource(format_)->Open(path_, options_, std::nullopt));
  });
}

Scan Table::NewScan(const ScanOptions& options) const {
  Options for_source = options_;
  if (options.read_optimized) for_source[hudi::kQueryType] = "read_optimized";
  if (!options.use_indexes) for_source[kUseWriteIndex] = "false";
  return GuardedRead(options_, [&] {
    const OverlapScope overlap(IsUri(path_));
    IndexedTable table = {path_, format_, options_};
    std::optional<BackgroundTask> indexes;
    if (IsUri(path_) && options.where && options.use_indexes)
      indexes.emplace([&] { table.listed_index_home = ListIndexesAhead(table); });
    table.snapshot = OpenToScan(*this, for_source, options);
    if (indexes) indexes->Wait();
    return Scan(std::make_shared<Scan::Plan>(table, options));
  });
}

Scan Table::Changes(const ScanOptions& options, const std::vector<std::string>& key) const {
  if (!options.since || options.as_of) Reject("changes take `since`, and may take `until`, but not `as_of`");
  return GuardedRead(options_, [&] {
    IndexedTable table = Inner(*this);
    table.snapshot = FindChanges(table, *options.since, options.until, key);
    return Scan(std::make_shared<Scan::Plan>(
        table,
        ScanOptions{.columns = options.columns, .where = options.where, .limit = options.limit, .use_indexes = false}));
  });
}

std::vector<HistoryEntry> Table::History(bool archived) const {
  return GuardedRead(options_, [&] {
    const OverlapScope overlap(IsUri(path_));
    if (archived && format_ == hudi::kFormat) return hudi::WholeHistory(*hudi::Snapshot::Open(HudiFolder(*this)));
    return FindSource(format_)->History(path_, options_);
  });
}

}  // namespace lakedex
