#include "table/hudi/write/storable_types.h"

#include <algorithm>

#include "base/errors.h"
#include "base/text.h"
#include "format/text/csv_layout.h"

namespace lakedex::hudi {
namespace {

bool IsNameCharacter(char c) { return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Java's Avro takes letters beyond ASCII too, but not every character there is a letter.
bool IsAvroName(std::string_view name) {
  return !name.empty() && !IsDigit(name[0]) && std::ranges::all_of(name, IsNameCharacter);
}

void CheckAvroName(const std::string& name, const std::string& column) {
  if (IsAvroName(name)) return;
  Reject(
      "column '{}' has a name that Hudi cannot hold. Rename it with letters, digits and _ only, not starting with a "
      "digit.",
      column);
}

}  // namespace

const StorableTypes& Storable() {
  static const StorableTypes types = {.format = "a Hudi", .needs_text_map_keys = true, .check_name = CheckAvroName};
  return types;
}

WriteOptions WithPlainNames(WriteOptions options) {
  for (std::vector<std::string>* names : {&options.key, &options.precombine, &options.partition_by}) {
    for (std::string& name : *names) name = name.find_first_of(".:,") == std::string::npos ? PlainName(name) : name;
  }
  return options;
}

std::string AsAvroName(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !IsNameCharacter(c); }, '_');
  return IsAvroName(name) ? name : "_" + name;
}

}  // namespace lakedex::hudi
