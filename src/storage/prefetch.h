#pragma once

#include <arrow/io/interfaces.h>

#include <memory>
#include <span>

#include "storage/storage.h"

namespace lakedex {

/// Whether reading the file takes requests, so that Prefetch() is worth the trouble.
bool IsRemote(InputFile& file);

/// Fetches ranges of a remote file in few requests, side by side, and holds them for as long as the result lives.
std::shared_ptr<const void> Prefetch(InputFile& file, std::span<const arrow::io::ReadRange> ranges);

}  // namespace lakedex
