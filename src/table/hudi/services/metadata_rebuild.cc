#include "table/hudi/services/metadata_rebuild.h"

#include "table/hudi/metadata_writer/build.h"
#include "table/hudi/options/stored_options.h"

namespace lakedex::hudi {

MetadataRebuild::MetadataRebuild(LockedTable& table) : table_(table), wanted_(table.snapshot().metadata_settings()) {
  // The record index may be all that shows which write index the table has.
  if (StoredOptions stored(table.snapshot(), table.settings().options); stored.index() == wanted_.record_index)
    stored.Store(table.snapshot().storage());
  wanted_.takes_doubled_keys = !wanted_.builds;
  metadata::KeepOnly(table.snapshot(), {});
  table.Refresh();
}

void MetadataRebuild::Finish() {
  table_.Refresh();
  if ((wanted_.kept.empty() && !wanted_.builds) || table_.snapshot().timeline().commits().empty()) return;
  // Version 5 numbers its instants otherwise, and Spark builds the table again.
  if (table_.snapshot().config().version() < 6) return;
  metadata::Build(table_.snapshot(), wanted_);
  table_.Refresh();
}

}  // namespace lakedex::hudi
