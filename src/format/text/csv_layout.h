#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/columns.h"

/// From a CSV file as someone saved it to the rows that they meant.
namespace lakedex {

/// The header is the first line that names all of `key`, or failing that any of `known`; the lines above it are a
/// title. Blank rows and blank unnamed columns go, and a column that differs from one of `known` only in case, spaces
/// or punctuation takes that name. A `separator` of 0 is found from the header.
class SavedCsv {
 public:
  SavedCsv(std::span<const std::string> key, std::span<const std::string> known, char separator)
      : key_(key), known_(known), separator_(separator) {}

  /// Takes the whole rows from the start of `text`, which goes on from where the last call left off. Null if it has
  /// none yet.
  TablePtr Parse(std::string_view& text, bool is_last);
  char separator() const { return separator_; }

 private:
  std::string_view SkipTitle(std::string_view text);

  std::span<const std::string> key_;
  std::span<const std::string> known_;
  char separator_;
  std::string header_;
};

}  // namespace lakedex
