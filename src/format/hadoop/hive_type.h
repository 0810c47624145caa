#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/columns.h"

namespace lakedex::hadoop {

/// A type of Hive's, with what Arrow's lacks. A timestamp has microseconds and no zone.
struct HiveType {
  /// From a name such as "map<string,decimal(10,2)>". Throws, listing the types, if it is none of them.
  static HiveType Parse(std::string_view name);
  /// From names with colons between them.
  static std::vector<HiveType> ParseList(std::string_view names);

  std::string name;  ///< As the metastore spells it.
  TypePtr arrow;
  size_t max_characters = 0;  ///< Of char and varchar.
  bool is_padded = false;
  std::vector<HiveType> children;  ///< A map has two.
};

/// The type of Hive's that holds every value of `type`; Arrow's own name if there is none.
std::string HiveTypeName(const arrow::DataType& type);

}  // namespace lakedex::hadoop
