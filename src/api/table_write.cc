#include <arrow/table.h>

#include <algorithm>

#include "api/guarded.h"
#include "base/errors.h"
#include "base/text.h"
#include "catalog/hudi_sync.h"
#include "catalog/tables.h"
#include "ddl/statement.h"
#include "lakedex/stream.h"
#include "lakedex/table.h"
#include "storage/open/open.h"
#include "table/hudi/hudi_source.h"
#include "write/alter.h"
#include "write/replace_matches.h"
#include "write/stream/stream.h"
#include "write/write.h"

namespace lakedex {
namespace {

Commit WriteAny(const IndexedTable& table, const Input& rows, const WriteOptions& options,
                const std::function<void(const Commit&)>& on_commit = nullptr) {
  const auto commit_one = [&](const Options& more, const std::function<Commit(WritableTable&)>& write) {
    WriteOptions all = options;
    for (const auto& [name, value] : more) all.options[name] = value;
    if (more.contains(kOperationOption)) all.operation.clear();
    Commit commit = catalog::WriteAndSync(table, all, write);
    if (on_commit) on_commit(commit);
    return commit;
  };
  if (const auto* files = std::get_if<InputFiles>(&rows); files != nullptr && IsStream(*files, options)) {
    const auto opened = FindWritableSource(table.format, table.location)
                            ->OpenToWrite(OpenStorage(table.location, options.options), options, table.resources);
    return WriteStreamFiles(table, *opened, *files, commit_one);
  }
  return commit_one({}, [&](WritableTable& opened) { return WriteRows(opened, rows); });
}

Commit WriteAt(const std::string& path, const Input& rows, WriteOptions options,
               const std::function<void(const Commit&)>& on_commit) {
  return Guarded(options.options, [&] {
    const std::optional<IndexedTable> named = catalog::FindByName(path, options.options);
    if (named) options.options = named->options;
    return WriteAny(catalog::TableToWrite(named ? named->location : path, options, CallResources()), rows, options,
                    on_commit);
  });
}

Commit ChangeMatches(const Table& newest, const char* operation, bool dry_run,
                     const std::function<Commit(WritableTable& opened, const IndexedTable& scanned)>& change) {
  WriteOptions options = {.options = newest.options()};
  options.options[kOperationOption] = operation;
  return Guarded(newest.options(), [&] {
    const IndexedTable table = Inner(newest);
    return catalog::WriteAndSync(table, options, [&](WritableTable& opened) { return change(opened, table); }, dry_run);
  });
}

}  // namespace

Commit Write(const std::string& path, const Input& rows, const WriteOptions& options) {
  return WriteAt(path, rows, options, nullptr);
}

Commit WriteStream(const std::string& path, const InputFiles& files, const WriteOptions& options,
                   const std::function<void(const Commit&)>& on_commit) {
  return WriteAt(path, files, options, on_commit);
}

Commit Table::Apply(const std::string& operation, const Input& rows, bool dry_run) const {
  Options options = Newest().options_;
  options[kOperationOption] = operation;
  if (dry_run) {
    const auto count = [&](WritableTable& opened) { return WriteRows(opened, rows, dry_run); };
    return Guarded(options_, [&] { return catalog::WriteAndSync(Inner(*this), {.options = options}, count, dry_run); });
  }
  return Guarded(options_, [&] { return WriteAny(Inner(Newest()), rows, {.options = options}); });
}

Commit Table::Alter(const Alteration& alteration) const {
  return Guarded(options_, [&] {
    const SchemaChange change = ToSchemaChange(alteration);
    const IndexedTable table = Inner(Newest());
    return catalog::WriteAndSync(table, {.options = table.options},
                                 [&](WritableTable& opened) { return AlterColumns(opened, table, change); });
  });
}

Commit Table::Upsert(const Input& rows) const { return Apply("upsert", rows); }
Commit Table::Insert(const Input& rows) const { return Apply("insert", rows); }
Commit Table::Delete(const Input& keys, bool dry_run) const { return Apply("delete", keys, dry_run); }

Commit Table::DeleteWhere(const Where& where, bool dry_run) const {
  return ChangeMatches(Newest(), "delete", dry_run, [&](WritableTable& opened, const IndexedTable& scanned) {
    return DeleteMatches(opened, scanned, where, dry_run);
  });
}

Commit Table::Update(const std::map<std::string, std::string>& values, const std::optional<Where>& where,
                     const QueryEngine& engine, bool dry_run) const {
  return Guarded(options_, [&] { return ddl::UpdateMatches(Inner(Newest()), values, where, engine, dry_run); });
}

Commit Table::Overwrite(const Input& rows, bool whole_table, bool dry_run) const {
  return Apply(whole_table ? "insert_overwrite_table" : "insert_overwrite", rows, dry_run);
}

Commit Table::OverwriteWhere(const Input& rows, const Where& where, bool dry_run) const {
  return ChangeMatches(Newest(), "upsert", dry_run, [&](WritableTable& opened, const IndexedTable& scanned) {
    return ReplaceMatches(opened, scanned, where, rows, dry_run);
  });
}

Commit Table::DeletePartitions(const std::vector<std::string>& partitions, bool dry_run) const {
  for (const std::string& partition : partitions) {
    if (SplitList(partition) != std::vector{partition})
      Reject("'{}' cannot name a partition. Put * in place of a comma, or of a space at either end.", partition);
  }
  if (partitions.empty()) return {};
  Table named = *this;
  named.options_[option::kPartitionsToDelete] = lakedex::Join(partitions, ",");
  return named.Apply("delete_partition", Unwrap(arrow::Table::MakeEmpty(arrow::schema(arrow::FieldVector()))), dry_run);
}

}  // namespace lakedex
