#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <initializer_list>
#include "lakedex/options.h"

/// Typed values of options. Each is absent if the option is, and throws, naming it, if its text is not of that type.
namespace lakedex {

std::optional<std::string> TextOption(const Options& options, std::string_view name);
std::optional<bool> BoolOption(const Options& options, std::string_view name);
std::optional<int64_t> IntegerOption(const Options& options, std::string_view name, int64_t at_least);
std::optional<double> PositiveOption(const Options& options, std::string_view name);

/// Just these options. One that is absent comes from the environment, where `lakedex.threads` is LAKEDEX_THREADS.
Options WithEnvironment(const Options& options, std::initializer_list<const char*> names);

}  // namespace lakedex
