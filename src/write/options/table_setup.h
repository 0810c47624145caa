#pragma once

#include "lakedex/options.h"
#include "source/hudi/table_config.h"
#include "storage/storage.h"

namespace lakedex {

/// The properties of a table that `options` would create. Throws if the folder holds other things already.
hudi::TableConfig ConfigForNewTable(const Storage& folder, const Options& options);

/// `config`, plus what `options` say of things that it does not record. Version 6 leaves several to each writer.
hudi::TableConfig WithUnrecorded(hudi::TableConfig config, const Options& options);

/// Throws if an option asks for something other than what the table was created with.
void CheckOptionsFitTable(const Storage& table, const hudi::TableConfig& recorded, const Options& options);

}  // namespace lakedex
