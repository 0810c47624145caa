#include "write/files/file_services.h"

#include "base/overlap.h"
#include "write/files/check_files.h"
#include "write/files/compaction.h"
#include "write/files/key_upkeep.h"

namespace lakedex {

ServiceResult FileServices::Tidied(FileTable& table, ServiceResult result) {
  if (!result.instant) return result;
  try {
    table.KeepMetadata();
    KeepKeyIndex(table.snapshot());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and the next write tries again.
  }
  return result;
}

Description FileServices::Describe() const {
  const std::unique_ptr<FileTable> table = Open(Access::kRead);
  const TableShape& shape = table->snapshot().shape();
  return {.key = shape.key,
          .precombine = shape.precombine,
          .partition_by = shape.partition,
          .table_type = shape.marks_deletes ? "mor" : "cow",
          .write_index = table->snapshot().keeps_key_index() ? "key" : "simple",
          .settings = PropertiesOf(*table)};
}

std::vector<FileGroup> FileServices::Files() const {
  const std::unique_ptr<FileTable> table = Open(Access::kRead);
  std::vector<FileGroup> groups;
  for (FileSlice& slice : table->snapshot().AllSlices()) {
    slice.file_id = NameOf(slice.base->path);
    groups.push_back({slice.partition, slice.file_id, {slice}});
  }
  return groups;
}

ServiceResult FileServices::Compact(bool dry_run) const {
  const std::unique_ptr<FileTable> table = Open(AccessFor(dry_run));
  return Tidied(*table, CompactFiles(*table, dry_run));
}

ServiceResult FileServices::Cluster(const ClusterOptions& options) const {
  const std::unique_ptr<FileTable> table = Open(AccessFor(options.dry_run));
  const RowOrder order = options.sort_by.empty() ? OwnOrder(*table) : RowOrder{options.sort_by, options.zorder};
  return Tidied(*table, ClusterFiles(*table, order, options.dry_run));
}

CheckReport FileServices::Check() const { return CheckFiles(Open(Access::kRead)->snapshot()); }

CheckReport FileServices::Repair(bool mends_rows) const { return RepairFiles(*Open(Access::kChange), mends_rows); }

void FileServices::CheckCanErase(bool /*dry_run*/) const {
  const std::unique_ptr<FileTable> table = Open(Access::kDryRun);
  table->snapshot().ledger().CheckCanPurge();
}

Erasure FileServices::ErasePast(const std::string& /*deleted_at*/, bool dry_run,
                                const std::function<void()>& verify) const {
  const std::unique_ptr<FileTable> table = Open(AccessFor(dry_run));
  const OverlapScope overlap(table->snapshot().folder()->is_remote());
  if (!dry_run) table->Recover();
  Erasure erasure = {.files_rewritten = std::ssize(RewriteFilesWithTraces(*table, dry_run).files)};
  erasure.files_deleted = dry_run ? erasure.files_rewritten : 0;
  ForgetVersions(*table, dry_run, erasure);
  if (dry_run) return erasure;
  const FileSnapshot& now = table->snapshot();
  now.ledger().Prune(now.LedgerInstant(), {}, /*is_thorough=*/true);
  now.folder()->DeleteTree(kKeyIndexFolder);
  table->Look();
  KeepKeyIndex(table->snapshot());
  verify();
  return erasure;
}

}  // namespace lakedex
