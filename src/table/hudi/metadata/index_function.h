#pragma once

#include <functional>
#include <optional>

#include "base/time_zone.h"
#include "expr/value.h"
#include "table/hudi/metadata/index_definitions.h"

namespace lakedex::hudi {

/// The function of Spark SQL that an expression index applies to its column.
struct IndexFunction {
  struct Result {
    expr::Value value;
    bool is_prefix = false;  ///< Only the start of the text is known, since Java's rules for the rest are its own.
  };

  /// Absent for a function that we cannot compute. `zone` is asked for that of Spark's session, if the function
  /// depends on it.
  static std::optional<IndexFunction> Of(const IndexDefinition& index, const TypePtr& input,
                                         const std::function<TimeZone()>& zone);

  TypePtr type;                                           ///< Of the results.
  std::function<Result(const expr::Value& value)> apply;  ///< Null gives null, and is not passed.
};

}  // namespace lakedex::hudi
