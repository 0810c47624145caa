#pragma once

#include <arrow/type.h>

#include <string>
#include <string_view>

#include "base/columns.h"

namespace lakedex {

/// The nearest types that a table format can hold without loss. Each function throws, naming the column, if there is
/// none.
struct StorableTypes {
  TypePtr Of(const TypePtr& type, const std::string& column) const;
  /// All nullable. `prefix` leads to them, as in "address.".
  arrow::FieldVector Fields(const arrow::FieldVector& fields, const std::string& prefix = "") const;

  std::string_view format;  ///< Its name with an article, for messages.
  bool has_small_integers = false;
  bool has_times_of_day = false;
  bool needs_text_map_keys = false;
  /// Throws for a name that the format cannot hold. If it is null, any will do.
  void (*check_name)(const std::string& name, const std::string& column) = nullptr;

 private:
  [[noreturn]] void Refuse(const std::string& column, const arrow::DataType& type, std::string_view remedy) const;
  TypePtr Decimal(const arrow::DecimalType& type, const std::string& column) const;
  TypePtr Map(const arrow::MapType& type, const std::string& column) const;
};

}  // namespace lakedex
