#include "write/services/service.h"

#include "write/commit/rivals.h"
#include "write/metadata/upkeep.h"
#include "write/options/index_choice.h"
#include "write/options/table_setup.h"
#include "write/services/archive.h"
#include "write/services/clean.h"
#include "write/services/cluster.h"
#include "write/services/compact.h"

namespace lakedex {

void RunService(const std::shared_ptr<Storage>& folder, const Options& options, bool dry_run,
                const std::function<void(LockedTable&, const WriteSettings&)>& body) {
  RetryLostRaces(*folder, [&](bool /*has_lost*/) {
    WriteSettings settings({.options = options});
    LockedTable table = dry_run ? LockedTable::ToLookAt(folder) : LockedTable(folder);
    CheckOptionsFitTable(table.snapshot().storage(), table.snapshot().config(), settings.options);
    settings.options = IndexChoice(table.snapshot(), settings.options).options();
    settings.services.dry_run = dry_run;
    metadata::CheckUpkeep(table.snapshot(), settings.options);
    body(table, settings);
  });
}

void RunDueServices(LockedTable& table, const WriteSettings& settings) {
  CompactIfDue(table, settings);
  ClusterIfDue(table, settings);
  CleanIfDue(table, settings);
  ArchiveIfDue(table, settings);
}

}  // namespace lakedex
