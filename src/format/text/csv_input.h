#pragma once

#include <string_view>

#include "base/columns.h"

namespace lakedex {

/// Every column as strings; an empty field is null unless it is quoted. The first line names the columns, and shows
/// whether commas, semicolons or tabs separate them.
TablePtr ParseCsv(std::string_view text);

}  // namespace lakedex
