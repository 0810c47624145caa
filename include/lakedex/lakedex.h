#pragma once

// The whole public API. Start at table.h.

#include <string_view>

#include "lakedex/connection.h"
#include "lakedex/description.h"
#include "lakedex/error.h"
#include "lakedex/fork.h"
#include "lakedex/iceberg_catalog.h"
#include "lakedex/index_handler.h"
#include "lakedex/interrupt.h"
#include "lakedex/plugin.h"
#include "lakedex/progress.h"
#include "lakedex/query.h"
#include "lakedex/source.h"
#include "lakedex/stream.h"
#include "lakedex/table.h"
#include "lakedex/workers.h"
#include "lakedex/write_index.h"

namespace lakedex {

std::string_view LibraryVersion();

}  // namespace lakedex
