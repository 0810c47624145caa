#include "base/option_values.h"

#include <algorithm>
#include <cstdlib>
#include "base/errors.h"
#include "base/text.h"

namespace lakedex {

std::optional<std::string> TextOption(const Options& options, std::string_view name) {
  const auto found = options.find(name);
  if (found == options.end()) return std::nullopt;
  return std::string(Trim(found->second));
}

std::optional<bool> BoolOption(const Options& options, std::string_view name) {
  const auto text = TextOption(options, name);
  if (!text) return std::nullopt;
  if (Lower(*text) != "true" && Lower(*text) != "false") Reject("{} must be true or false, not '{}'", name, *text);
  return Lower(*text) == "true";
}

std::optional<int64_t> IntegerOption(const Options& options, std::string_view name, int64_t at_least) {
  const auto text = TextOption(options, name);
  if (!text) return std::nullopt;
  const auto value = ParseInteger(*text);
  if (!value || *value < at_least) Reject("{} must be a whole number of at least {}, not '{}'", name, at_least, *text);
  return value;
}

std::optional<double> PositiveOption(const Options& options, std::string_view name) {
  const auto text = TextOption(options, name);
  if (!text) return std::nullopt;
  const auto value = ParseDouble(*text);
  if (!value || !(*value > 0)) Reject("{} must be a number above 0, not '{}'", name, *text);
  return value;
}

Options WithEnvironment(const Options& options, std::initializer_list<const char*> names) {
  Options all;
  for (const char* name : names) {
    std::string variable = Upper(name);
    std::ranges::replace(variable, '.', '_');
    const char* value = std::getenv(variable.c_str());  // NOLINT(concurrency-mt-unsafe): we never set one.
    if (const auto given = options.find(name); given != options.end()) value = given->second.c_str();
    if (value != nullptr && *value != '\0') all.emplace(name, value);
  }
  return all;
}

}  // namespace lakedex
