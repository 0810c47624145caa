#pragma once

#include <memory>

#include "base/limits.h"
#include "storage/storage.h"
#include "write/core/table_services.h"

namespace lakedex::delta {

std::unique_ptr<TableServices> OpenServices(std::shared_ptr<Storage> folder, const Options& options,
                                            const Resources& resources);

}  // namespace lakedex::delta
