#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lakedex/source.h"
#include "shuffle/job.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

std::shared_ptr<const Source> MakeSource();

/// Those that workers run for Hudi's services.
void AddJobs(Jobs& jobs);

}  // namespace lakedex::hudi
