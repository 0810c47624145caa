#pragma once

#include <memory>

#include "base/limits.h"
#include "storage/storage.h"
#include "table/iceberg/metadata/metadata_store.h"
#include "write/core/table_services.h"

namespace lakedex::iceberg {

std::unique_ptr<TableServices> OpenServices(std::shared_ptr<Storage> folder, std::shared_ptr<MetadataStore> store,
                                            const Options& options, const Resources& resources);

}  // namespace lakedex::iceberg
