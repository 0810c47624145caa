#pragma once

#include <arrow/io/interfaces.h>

#include <functional>
#include <initializer_list>
#include <memory>
#include <span>

#include "storage/storage.h"

namespace lakedex {

/// Whether reading the file takes requests, so that Prefetch() is worth the trouble.
bool IsRemote(InputFile& file);

/// Fetches ranges of a remote file in few requests, side by side, and holds them for as long as the result lives.
std::shared_ptr<const void> Prefetch(InputFile& file, std::span<const arrow::io::ReadRange> ranges);

/// On remote storage, fetches these files side by side: small ones whole, and the two ends of others. It passes over
/// those that are gone, which whoever reads them reports.
std::shared_ptr<const void> PrefetchFiles(const Storage& storage, std::span<const std::string> paths);

/// Runs steps that do not depend on each other: at once if they wait for remote storage, and otherwise in turn.
void Together(const Storage& storage, std::initializer_list<std::function<void()>> steps);

}  // namespace lakedex
