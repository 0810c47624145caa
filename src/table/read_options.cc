#include "table/read_options.h"

#include <algorithm>
#include <vector>

#include "base/errors.h"
#include "base/text.h"
#include "source/registry.h"
#include "table/hudi/options/option_catalog.h"
#include "table/iceberg/metadata/properties.h"
#include "table/version_options.h"

namespace lakedex {
namespace {

/// Those that only reads take.
std::vector<std::string> ReadOptionNames() {
  std::vector<std::string> names = VersionOptionNames();
  names.insert(names.end(), {"lakedex.delta.partition.timezone", "lakedex.files.guess_from", "lakedex.hive.table",
                             "lakedex.iceberg.guess_version", "lakedex.scan.use_indexes"});
  return names;
}

void CheckKnown(const std::string& name) {
  static const std::vector<std::string> kReadNames = ReadOptionNames();
  if (std::ranges::count(kReadNames, name) > 0) return;
  try {
    hudi::ReviewOptions({.options = {{name, ""}}});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnsupported) return;  // Its value matters only to a write.
    if (const std::string hint = DidYouMean(name, kReadNames); !hint.empty())
      Reject("unknown option '{}'.{}", name, hint);
    throw;
  }
}

}  // namespace

bool IsKnownOption(const std::string& name) {
  try {
    CheckKnown(name);
    return true;
  } catch (const Error&) {
    return false;
  }
}

void CheckTableOptions(const Options& options, std::string_view format) {
  if (options.empty() || !IsBuiltInFormat(std::string(format))) return;
  for (const auto& [name, value] : options) {
    const bool is_property =
        format == "delta" ? name.starts_with("delta.") : format == "iceberg" && iceberg::IsProperty(name);
    if (!is_property) CheckKnown(name);
  }
  const std::vector<std::string> own = VersionOptionNames(format);
  for (const std::string& name : VersionOptionNames()) {
    if (!options.contains(name) || std::ranges::count(own, name) > 0) continue;
    Reject("{} is not an option of the {} format. {}", name, format,
           own.empty() ? "It has no versions." : fmt::format("Use a scan's as_of, or {}.", Join(own, " or ")));
  }
}

}  // namespace lakedex
