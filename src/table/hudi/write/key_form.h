#pragma once

#include "table/hudi/keys/key_generator.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

inline constexpr const char* kBareComplexKeys = "hoodie.write.complex.keygen.new.encoding";

/// The generator that spells keys and partitions as the table's rows do. Hudi's releases, write paths and time zones
/// differ on some of them, and a table does not record which made it; so this tries each form on stored rows, and
/// throws if none fits. Under a global index, some rows may lie in a partition that their values do not name.
KeyGenerator KeyGeneratorFor(const Snapshot& table, const Options& options, bool has_global_index);

}  // namespace lakedex::hudi
