#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "storage/storage.h"

namespace lakedex {

/// The same file, adding the bytes of each read to `total`.
std::shared_ptr<InputFile> CountReads(std::shared_ptr<InputFile> file, std::shared_ptr<std::atomic<int64_t>> total);
/// The file under one that CountReads() made; any other file itself.
InputFile& Uncounted(InputFile& file);

}  // namespace lakedex
