#pragma once

#include <string>
#include <string_view>

#include "format/hadoop/flat_value.h"

namespace lakedex::hadoop {

/// As in Hive, text that does not spell a value of the type is null. Bytes may point into `scratch`.
FlatValue ParseValue(const HiveType& type, std::string_view text, std::string& scratch);

/// The reverse, for a value that is not null.
void PutValue(const HiveType& type, const FlatValue& value, std::string& out);

}  // namespace lakedex::hadoop
