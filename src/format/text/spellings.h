#pragma once

#include <string>

#include "base/columns.h"
#include "lakedex/options.h"

/// Dates and numbers as people write them, put as Arrow parses them.
namespace lakedex {

inline constexpr const char* kDateOrderOption = "lakedex.csv.date.order";
inline constexpr const char* kDecimalOption = "lakedex.csv.decimal";

/// That of one column of a file, whose rows may come in pieces. What one piece shows holds for the next.
class Spelling {
 public:
  /// `type` is the table's for the column, or null if it has none.
  Spelling(std::string name, TypePtr type, char separator, const Options& options);

  /// `strings` as they are, unless every one is a date, or a number with a decimal comma. Throws, naming the option
  /// that decides, if they can be read in two ways.
  ColumnPtr Standardize(const ColumnPtr& strings);
  /// For a column that turned out to be text: throws if a piece of it was changed.
  void CheckUnchanged() const;

 private:
  ColumnPtr StandardDates(const ColumnPtr& strings);
  ColumnPtr StandardNumbers(const ColumnPtr& strings);

  std::string name_;
  TypePtr type_;
  char separator_;
  std::string date_order_;
  std::string decimal_mark_;
  bool has_changed_ = false;
};

}  // namespace lakedex
