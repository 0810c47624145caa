#pragma once

#include <string_view>

#include "lakedex/options.h"

namespace lakedex {

/// The `lakedex.storage.*` options for one kind of store ("aws", "gcs", "azure" or "hdfs"), by their bare names in
/// lower case. A name that starts with a kind and "_" is for that kind alone, and loses the start.
Options StorageOptionsFor(std::string_view kind, const Options& options);

/// Whether it can stand in a host's name without changing the meaning of the URL.
bool IsHostName(std::string_view text);

}  // namespace lakedex
