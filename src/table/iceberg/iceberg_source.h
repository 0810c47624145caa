#pragma once

#include <memory>

#include "lakedex/source.h"
#include "table/iceberg/metadata/metadata_store.h"

namespace lakedex::iceberg {

std::shared_ptr<const Source> MakeSource(StoreOpener open_catalog);

}  // namespace lakedex::iceberg
