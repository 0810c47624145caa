#pragma once

#include <string_view>

namespace lakedex::hudi {

/// Whether the option changes how Spark works, or how it reads, and not which rows a table holds.
bool IsTuning(std::string_view name);

}  // namespace lakedex::hudi
