#pragma once

#include <functional>
#include <string>

#include "lakedex/commit.h"
#include "lakedex/input.h"
#include "lakedex/options.h"

namespace lakedex {

/// As Write(), for files or pipes that may take many commits: it tells `on_commit` of each, and gives their sum. Those
/// before a failure stand. See docs/streams.md.
Commit WriteStream(const std::string& path, const InputFiles& files, const WriteOptions& options,
                   const std::function<void(const Commit&)>& on_commit);

}  // namespace lakedex
