#include "table/hudi/services/alter.h"

#include <algorithm>

#include "base/parallel.h"
#include "shuffle/pieces.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/services/compact.h"
#include "table/hudi/services/rewrite.h"
#include "table/hudi/snapshot/slice_rows.h"
#include "table/hudi/write/base_file.h"
#include "table/hudi/write/storable_types.h"
#include "table/hudi/write/table_schema.h"

namespace lakedex::hudi {
namespace {

bool NeedsRewrite(const arrow::Schema& before, const SchemaChange& change) {
  const auto is_read_as_it_is = [&](const std::pair<const std::string, TypePtr>& retyped) {
    const arrow::DataType& from = *before.GetFieldByName(retyped.first)->type();
    return from.Equals(retyped.second) ||
           (from.id() == arrow::Type::INT32 && retyped.second->id() == arrow::Type::INT64);
  };
  return !change.renamed.empty() || !change.dropped.empty() || !std::ranges::all_of(change.retyped, is_read_as_it_is) ||
         std::ranges::any_of(change.added,
                             [](const SchemaChange::Added& added) { return added.stored_value != nullptr; });
}

FileChange RewriteSlice(const WriteSnapshot& table, const FileSlice& slice, const SchemaChange& change,
                        const SchemaPtr& after, FileChange file) {
  const Limits& limits = *table.resources().limits;
  const auto spool = std::make_shared<Spool>(limits.spill_bytes / static_cast<int64_t>(limits.threads));
  int64_t count = 0;
  VisitRows(table, slice, table.StoredSchema(*table.schema()), [&](const TablePtr& rows) {
    count += rows->num_rows();
    spool->Add(change.Apply(*rows, after));
  });
  RowCutter rows(Spool::Read(spool, 0, spool->size()));
  StoreNewBaseFile(table.storage(), after, rows, count, table.settings().files, file);
  file.inserted = 0;
  return file;
}

}  // namespace

Commit AlterSchema(LockedTable& locked, const AlterPlanner& plan) {
  locked.AwaitRivals();
  AlterPlan wanted = plan(locked.snapshot());
  SchemaChange& change = wanted.change;
  for (SchemaChange::Added& added : change.added) added.field = Storable().Fields({added.field})[0];
  for (auto& [column, type] : change.retyped) type = Storable().Of(type, column);
  const TableSchema after = SchemaAfter(locked.snapshot(), change);
  const bool rewrites = NeedsRewrite(*locked.snapshot().schema(), change);
  locked.Recover();
  locked.StopYielding();  // The change was checked against this version.
  if (rewrites) CompactGroups(locked, {});
  if (rewrites && !locked.snapshot().BusyGroups().empty()) {
    Fail(ErrorKind::kConflict,
         "cannot alter {}: a clustering is pending. Run it with `lakedex cluster`, or cancel it with `lakedex "
         "rollback`.",
         locked.snapshot().location());
  }
  const std::optional<Committed> done = RunAndRefresh(locked, [&] {
    const WriteSnapshot& table = locked.snapshot();
    CommitIntent intent = IntentToKeep(table);
    intent.commit.operation = "ALTER_SCHEMA";
    intent.commit.schema = after.text;
    intent.scope.is_whole_table = true;
    Change planned = {.transaction = NewTransaction(locked, std::move(intent)), .ledger = wanted.ledger};
    const std::vector<FileSlice> slices = rewrites ? table.AllSlices() : std::vector<FileSlice>();
    for (const FileSlice& slice : slices)
      planned.files.push_back(planned.transaction->NameFile({slice.partition, slice.file_id, slice}));
    planned.run_tasks = [&, slices](const Change& named) {
      const std::vector<int64_t> numbers = Sequence(std::ssize(slices));
      return FileChanges{ParallelMap("alter", numbers, [&](int64_t i) {
        return RewriteSlice(table, slices[i], change, table.StoredSchema(*after.arrow), named.files[i]);
      })};
    };
    return std::optional(std::move(planned));
  });
  Commit commit = {.instant = done->instant, .files_written = std::ssize(done->files)};
  for (const FileChange& file : done->files) commit.bytes_written += file.size_bytes;
  return commit;
}

}  // namespace lakedex::hudi
