#pragma once

#include <string>

#include "lakedex/options.h"

namespace lakedex::catalog {

/// The options of a connection, with Iceberg's own names for those of a catalog and of S3 turned into ours.
Options UnderOwnNames(const Options& given);

/// The options of the catalog without their prefix, and any from the environment. Throws for an unknown one.
Options SettingsOf(const Options& options);

/// The storage options that a catalog offers under Iceberg's names, less those that `options` settle already.
Options OfferedStorageOptions(const Options& offered, const Options& options);

}  // namespace lakedex::catalog
