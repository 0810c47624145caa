#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lakedex/options.h"

/// Typed values of options. Each is absent if the option is, and throws, naming it, if its text is not of that type.
namespace lakedex {

std::optional<std::string> TextOption(const Options& options, std::string_view name);
std::optional<bool> BoolOption(const Options& options, std::string_view name);
std::optional<int64_t> IntegerOption(const Options& options, std::string_view name, int64_t at_least);
std::optional<double> PositiveOption(const Options& options, std::string_view name);

}  // namespace lakedex
