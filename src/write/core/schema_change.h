#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/columns.h"

namespace lakedex {

/// A change to a table's top-level columns. Existing columns go by their present names.
struct SchemaChange {
  struct Added {
    FieldPtr field;
    ScalarPtr stored_value;  ///< For the rows that the table has; if null, they have none.
  };

  bool is_empty() const { return added.empty() && renamed.empty() && dropped.empty() && retyped.empty(); }

  SchemaPtr Apply(const arrow::Schema& before) const;
  /// Rows of the old schema in the columns of `after`. Throws if a value does not fit its new type exactly.
  TablePtr Apply(const arrow::Table& rows, const SchemaPtr& after) const;

  std::vector<Added> added;
  std::map<std::string, std::string> renamed;
  std::set<std::string> dropped;
  std::map<std::string, TypePtr> retyped;
};

}  // namespace lakedex
