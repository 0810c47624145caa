#pragma once

#include <cstdint>
#include <string_view>

#include "base/columns.h"

namespace lakedex {

/// The types that would hold every value seen so far without changing what its text says.
class TypeGuess {
 public:
  /// A value whose spelling is all there is to go by. "007", "+1" and digits that a number would lose are text.
  void SeeSpelling(std::string_view text);
  /// A value that is text whatever it spells.
  void SeeText();
  void Merge(const TypeGuess& other);

  bool is_text() const { return candidates_ == 0; }
  /// Text if no value was seen.
  TypePtr Type(bool is_identifier) const;

 private:
  static constexpr uint8_t kUnseen = 0xff;
  uint8_t candidates_ = kUnseen;
};

}  // namespace lakedex
