#include "write/files/file_options.h"

#include <arrow/type.h>

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "format/text/csv_layout.h"

namespace lakedex {
namespace {

/// The starts of the names of options that change how a Hudi table is kept, and not which rows it holds.
constexpr std::array kUpkeepOfOthers = {"hoodie.archive.",   "hoodie.clean", "hoodie.clustering.",
                                        "hoodie.compact",    "hoodie.keep.", "hoodie.metadata.",
                                        "hoodie.table.name", "lakedex.mor.", "lakedex.write.unlock."};

}  // namespace

WriteSettings ParseFileOptions(const FormatOptions& format, const WriteOptions& given, const Resources& resources) {
  Options properties;
  std::vector<std::string> ignored;
  KnownOptions known = FoldOptions(given, format.own, [&](const std::string& name, const std::string& value) {
    if (format.is_property(name)) return void(properties[name] = value);
    if (std::ranges::count(format.versions, name) > 0)
      Reject("only the newest version can be changed. Open the table without {}.", name);
    if (std::ranges::any_of(kUpkeepOfOthers, [&](const char* start) { return name.starts_with(start); }))
      return ignored.push_back(name);
    if (!name.starts_with("hoodie.")) RejectUnknownOption(name, format.own);
    Fail(ErrorKind::kUnsupported, "{} is not an option of {} tables. Leave it out.", name, format.title);
  });
  known.options.merge(properties);
  if (!ignored.empty()) known.warnings.push_back("ignored options that only Hudi tables take: " + Join(ignored, ", "));
  return ParseSettings(std::move(known), resources);
}

std::optional<bool> AsksForMergeOnRead(const Options& options) {
  const std::optional<std::string> type = TextOption(options, option::kTableType);
  if (!type) return std::nullopt;
  if (type != "COPY_ON_WRITE" && type != "MERGE_ON_READ") Reject("the table type must be cow or mor, not '{}'", *type);
  return type == "MERGE_ON_READ";
}

bool KeepsKeyIndex(const Options& options, bool by_default) {
  const std::string index = TextOption(options, option::kIndex).value_or(by_default ? "key" : "simple");
  if (index == "key" || index == "record") return true;
  if (index == "simple" || index == "global_simple") return false;
  Reject("only a Hudi table can have the write index '{}'. Use key, or simple, which searches the files.", index);
}

void AddRemembered(const Options& from, Options& into) {
  for (const char* name : {option::kIndex, option::kRetainedDeletes}) {
    if (from.contains(name)) into.emplace(name, from.at(name));
  }
}

void CheckAgrees(std::string_view table, std::string_view what, const std::string& stored, const std::string& asked) {
  if (stored == asked) return;
  Reject("cannot write to {}: its {} is {}, but this write asks for '{}'. Leave that out, or use a new table.", table,
         what, stored.empty() ? "not set" : "'" + stored + "'", asked);
}

RowIdentity RowIdentity::With(const RowIdentity& given, std::string_view table, const arrow::Schema& schema,
                              bool fixed) const {
  const auto choose = [&](const std::vector<std::string>& recorded, const std::vector<std::string>& named,
                          std::string_view role) {
    if (named.empty()) return recorded;
    if (fixed) CheckAgrees(table, role, Join(recorded, ","), Join(named, ","));
    for (const std::string& name : named) {
      if (!FindField(schema, name))
        Reject("{} has no column '{}' for its {}.{}", table, name, role, DidYouMean(name, schema.field_names()));
    }
    return named;
  };
  return {choose(key, given.key, "key"), choose(precombine, given.precombine, "precombine column")};
}

std::vector<std::string> GivenColumns(const Options& options, const char* name,
                                      const std::function<bool(const std::string&)>& can_have) {
  std::vector<std::string> columns = SplitList(TextOption(options, name).value_or(""));
  for (std::string& column : columns) {
    if (!can_have(column) && column.find('.') == std::string::npos) column = PlainName(column);
  }
  return columns;
}

}  // namespace lakedex
