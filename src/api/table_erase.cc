#include "api/guarded.h"
#include "index/forget.h"
#include "lakedex/table.h"
#include "table/hudi/hudi_source.h"

namespace lakedex {
namespace {

int64_t CountRows(const Table& table, const Where& where) {
  return table.NewScan({.columns = std::vector<std::string>(), .where = where, .use_indexes = false}).Explain().rows;
}

}  // namespace

Commit Table::Erase(const Where& where, bool dry_run) const {
  Table newest = Newest();
  // The purge would only undo what splicing and the services after a write do.
  newest.options_["lakedex.splice"] = "false";
  newest.options_[option::kServices] = "false";
  return Guarded(options_, [&] {
    ServicesOf(newest)->CheckCanErase(dry_run);
    Commit commit = dry_run ? Commit{.deleted = CountRows(newest, where)} : newest.DeleteWhere(where);
    try {
      // With the lock still held, no row can come between this look and the end of the purge.
      const auto verify = [&] {
        if (const int64_t left = dry_run ? 0 : CountRows(newest, where); left > 0)
          Fail(ErrorKind::kConflict, "{} rows that match have been written meanwhile.", left);
      };
      commit.erasure = ServicesOf(newest)->ErasePast(commit.instant.value_or(""), dry_run, verify);
      commit.erasure->indexes = indexes::ForgetThePast(Inner(newest), dry_run);
    } catch (const Error& error) {
      if (dry_run) throw;
      Fail(ErrorKind::kCommitUnknown, "the rows are deleted from {}, but not yet purged: {} Run the same call again.",
           path_, error.what());
    }
    return commit;
  });
}

}  // namespace lakedex
