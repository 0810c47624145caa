#include <utility>

#include "api/built_ins.h"
#include "base/limits.h"
#include "index/worker_build.h"
#include "lakedex/workers.h"
#include "shuffle/job.h"
#include "table/hudi/hudi_source.h"
#include "write/core/key_changes.h"
#include "write/files/rewrite.h"
#include "write/plan/overwrite.h"
#include "write/staged/staged_rows.h"

namespace lakedex {
namespace {

thread_local Workers* current_workers = nullptr;

Jobs AllJobs() {
  AddBuiltIns();
  Jobs jobs;
  for (const auto add : {AddIndexJobs, AddStagedJobs, AddKeyJobs, AddOverwriteJobs, AddFileJobs, hudi::AddJobs})
    add(jobs);
  return jobs;
}

}  // namespace

UsingWorkers::UsingWorkers(Workers* workers) : outer_(std::exchange(current_workers, workers)) {}
UsingWorkers::~UsingWorkers() { current_workers = outer_; }

Resources CallResources() { return {.workers = current_workers}; }

std::string RunWorkerTask(std::string_view task, const WorkerSetting& setting) {
  static const Jobs kJobs = AllJobs();
  return ServeRequest(kJobs, task, setting);
}

}  // namespace lakedex
