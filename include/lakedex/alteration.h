#pragma once

#include <arrow/type_fwd.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace lakedex {

/// An Arrow type, or its name in SQL, such as "bigint" or "decimal(12,4)". A "timestamp" is an instant, as in Spark,
/// and a "timestamp_ntz" has no zone.
using ColumnType = std::variant<std::string, std::shared_ptr<arrow::DataType>>;

struct NewColumn {
  std::string name;
  ColumnType type;
  std::optional<std::string> fill;  ///< The value, as text, that the stored rows get. Without it they get null.
};

/// A change to a table's top-level columns, which go by the names that they have before it.
struct Alteration {
  std::vector<NewColumn> add;
  std::map<std::string, std::string> rename;
  std::vector<std::string> drop;
  std::map<std::string, ColumnType> types;  ///< Every stored value must fit the new type exactly.
};

}  // namespace lakedex
