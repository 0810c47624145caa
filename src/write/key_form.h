#pragma once

#include "source/hudi/key_generator.h"
#include "source/hudi/snapshot.h"

namespace lakedex {

/// The generator that spells keys as the table's rows do. Hudi's releases and write paths differ on some kinds of key,
/// and a table does not record which made it; so this tries stored rows, and throws if we cannot match them.
hudi::KeyGenerator KeyGeneratorFor(const hudi::Snapshot& table);

}  // namespace lakedex
