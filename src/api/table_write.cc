#include <arrow/table.h>

#include <algorithm>

#include "api/guarded.h"
#include "api/hudi_table.h"
#include "api/sources.h"
#include "base/errors.h"
#include "base/text.h"
#include "catalog/hudi_sync.h"
#include "lakedex/stream.h"
#include "lakedex/table.h"
#include "source/hudi/hudi_source.h"
#include "source/hudi/log/ordering.h"
#include "source/hudi/meta_columns.h"
#include "source/hudi/snapshot.h"
#include "storage/locations.h"
#include "write/changes/stream.h"
#include "write/options/option_catalog.h"
#include "write/write.h"

namespace lakedex {
namespace {

std::shared_ptr<Storage> FolderToWrite(const std::string& path, const Options& options) {
  std::shared_ptr<Storage> folder = OpenStorage(path, options);
  CheckWritable(*folder);
  RefuseForeignTable(folder->Locate(""), options);
  return folder;
}

Commit WriteAny(const std::shared_ptr<Storage>& folder, const Input& rows, const WriteOptions& options,
                const std::function<void(const Commit&)>& on_commit = nullptr) {
  const auto commit_one = [&](const std::function<Commit()>& write) {
    Commit commit = catalog::SyncAfter(folder, options.options, write);
    if (on_commit) on_commit(commit);
    return commit;
  };
  const auto* files = std::get_if<InputFiles>(&rows);
  if (files != nullptr && IsStream(*files, options.options)) return WriteLines(folder, *files, options, commit_one);
  return commit_one([&] { return WriteRows(folder, rows, options); });
}

}  // namespace

Commit Write(const std::string& path, const Input& rows, const WriteOptions& options) {
  return Guarded(options.options, [&] { return WriteAny(FolderToWrite(path, options.options), rows, options); });
}

Commit WriteStream(const std::string& path, const InputFiles& files, const WriteOptions& options,
                   const std::function<void(const Commit&)>& on_commit) {
  return Guarded(options.options,
                 [&] { return WriteAny(FolderToWrite(path, options.options), files, options, on_commit); });
}

Commit Table::Apply(const std::string& operation, const Input& rows) const {
  Options options = options_;
  options[option::kOperation] = operation;
  return Guarded(options_, [&] { return WriteAny(HudiFolder(*this), rows, {.options = options}); });
}

Commit Table::Upsert(const Input& rows) const { return Apply("upsert", rows); }
Commit Table::Insert(const Input& rows) const { return Apply("insert", rows); }
Commit Table::Delete(const Input& keys) const { return Apply("delete", keys); }

Commit Table::DeleteWhere(const Where& where) const {
  Table newest = *this;
  for (const char* name : {hudi::kQueryType, hudi::kAsOf}) newest.options_.erase(name);
  WriteOptions options = {.options = newest.options_};
  options.options[option::kOperation] = "delete";
  const auto find_keys = [&]() -> Input {
    const auto table = hudi::Snapshot::Open(HudiFolder(*this));
    std::vector<std::string> fields = table->config().key_fields();
    if (fields.empty()) fields.emplace_back(hudi::kMetaColumns[hudi::kKeyColumn]);  // The keys are generated.
    std::ranges::copy(table->config().partition_fields(), std::back_inserter(fields));
    const arrow::Schema columns(hudi::ColumnsHolding(*hudi::WithMetaColumns(*newest.schema()), fields));
    return newest.NewScan({.columns = columns.field_names(), .where = where}).ToReader();
  };
  return Guarded(options_, [&] { return catalog::WriteAndSync(HudiFolder(*this), find_keys, options); });
}

Commit Table::Overwrite(const Input& rows, bool whole_table) const {
  return Apply(whole_table ? "insert_overwrite_table" : "insert_overwrite", rows);
}

Commit Table::DeletePartitions(const std::vector<std::string>& partitions) const {
  for (const std::string& partition : partitions) {
    if (SplitList(partition) != std::vector{partition})
      Reject("'{}' cannot name a partition. Put * in place of a comma, or of a space at either end.", partition);
  }
  if (partitions.empty()) return {};
  Table named = *this;
  named.options_[option::kPartitionsToDelete] = lakedex::Join(partitions, ",");
  return named.Apply("delete_partition", Unwrap(arrow::Table::MakeEmpty(arrow::schema(arrow::FieldVector()))));
}

}  // namespace lakedex
