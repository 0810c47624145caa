#pragma once

#include <functional>
#include <memory>

#include "lakedex/commit.h"
#include "lakedex/input.h"
#include "lakedex/options.h"
#include "storage/storage.h"

namespace lakedex {

/// Whether the files are Debezium's events, or the options ask for a commit every so often.
bool IsStream(const InputFiles& files, const Options& options);

/// WriteStream(), on any storage. `commit` is called for each write, and must run it.
Commit WriteLines(const std::shared_ptr<Storage>& folder, const InputFiles& files, const WriteOptions& options,
                  const std::function<Commit(const std::function<Commit()>& write)>& commit);

}  // namespace lakedex
