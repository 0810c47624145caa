#include "lakedex/workers.h"

#include "api/sources.h"
#include "index/worker_build.h"
#include "write/metadata/compact.h"
#include "write/metadata/shards.h"
#include "write/plan/overwrite.h"
#include "write/services/cluster_rows.h"
#include "write/services/compact.h"
#include "write/staged/staged_rows.h"

namespace lakedex {
namespace {

Jobs AllJobs() {
  Jobs jobs;
  for (const auto add : {AddStagedJobs, AddKeyJobs, AddOverwriteJobs, AddCompactionJobs, AddClusterJobs,
                         metadata::AddShardJobs, metadata::AddCompactionJobs})
    add(jobs);
  AddIndexJobs(jobs, [](IndexedTable& table, const std::string& version) {
    const auto as_of = version.empty() ? std::nullopt : std::optional<Version>(version);
    table.snapshot = FindSource(table.format)->Open(table.location, table.options, as_of);
  });
  return jobs;
}

}  // namespace

std::string RunWorkerTask(std::string_view task, const WorkerSetting& setting) {
  static const Jobs kJobs = AllJobs();
  return ServeOrder(kJobs, task, setting);
}

}  // namespace lakedex
