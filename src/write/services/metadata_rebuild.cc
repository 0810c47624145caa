#include "write/services/metadata_rebuild.h"

#include "source/hudi/history.h"
#include "write/metadata/build.h"
#include "write/options/index_choice.h"

namespace lakedex {

MetadataRebuild::MetadataRebuild(LockedTable& table, const Options& options)
    : table_(table), wishes_(table.snapshot(), options) {
  // The record index may be all that shows which write index the table has.
  if (IndexChoice choice(table.snapshot(), options); choice.name() == wishes_.record_index)
    choice.Store(table.snapshot().storage());
  wishes_.takes_doubled_keys = !wishes_.builds && hudi::MayRepeatKeys(table.snapshot());
  metadata::KeepOnly(table.snapshot(), {});
  table.Refresh();
}

void MetadataRebuild::Finish() {
  table_.Refresh();
  if ((wishes_.kept.empty() && !wishes_.builds) || table_.snapshot().timeline().commits().empty()) return;
  metadata::Build(table_.snapshot(), wishes_);
  table_.Refresh();
}

}  // namespace lakedex
