#pragma once

#include <string>
#include <vector>

namespace lakedex {

/// A snapshot whose files go by names, and that knows what its columns were called in earlier versions.
class FormerNames {
 public:
  virtual ~FormerNames() = default;

  /// The latest first.
  virtual std::vector<std::string> FormerNamesOf(const std::string& column) const = 0;
};

}  // namespace lakedex
