#pragma once

#include "index/state/indexed_table.h"
#include "lakedex/alteration.h"
#include "lakedex/commit.h"
#include "write/core/schema_change.h"
#include "write/core/writable_table.h"

namespace lakedex {

/// Takes the lock, checks the change, and makes it in one commit. `indexed` is the same table.
Commit AlterColumns(WritableTable& table, const IndexedTable& indexed, const SchemaChange& change);

/// Throws for a type or a value that is misspelt.
SchemaChange ToSchemaChange(const Alteration& alteration);

}  // namespace lakedex
