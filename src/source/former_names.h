#pragma once

#include <string>
#include <vector>

#include "lakedex/source.h"

namespace lakedex {

/// A snapshot whose files go by names, and that knows what its columns were called in earlier versions.
class FormerNames {
 public:
  virtual ~FormerNames() = default;

  /// The latest first.
  virtual std::vector<std::string> FormerNamesOf(const std::string& column) const = 0;
  /// For each column, how the earlier `version` named it, if the table tracks that; else none.
  virtual std::vector<FieldMapping> MappingAt(const std::string& /*version*/) const { return {}; }
};

}  // namespace lakedex
