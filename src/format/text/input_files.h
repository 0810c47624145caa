#pragma once

#include "format/text/input_rows.h"
#include "format/text/json_input.h"
#include "lakedex/input.h"

namespace lakedex {

/// The rows of all the files, in order. Text is parsed by the table's types. Other columns get the type that their text
/// shows; key and partition fields become integers or text.
InputRows ReadInputFiles(const InputFiles& files, const InputTarget& target);

bool AreJsonLines(const InputFiles& files);
InputRows ReadJsonText(const NamedText& text, const InputTarget& target);

}  // namespace lakedex
