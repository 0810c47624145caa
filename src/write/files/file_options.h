#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/columns.h"
#include "write/core/settings.h"

/// The options of a write to a FileTable, and those that the table remembers.
namespace lakedex {

/// The version of the two properties that follow. Only a table that lakedex has created has them.
inline constexpr const char* kOursProperty = "lakedex.properties.version";
/// Each lists columns by what stays the same when they are renamed.
inline constexpr const char* kKeyProperty = "lakedex.key";
inline constexpr const char* kPrecombineProperty = "lakedex.precombine";

struct FormatOptions {
  std::string_view title;  ///< The format's name in messages.
  std::vector<OptionNames> own;
  std::vector<std::string> versions;  ///< The options that choose an earlier version to read.
  bool (*is_property)(std::string_view name) = nullptr;
};

/// Throws for an unknown option, and for one that only Hudi tables can honour.
WriteSettings ParseFileOptions(const FormatOptions& format, const WriteOptions& given, const Resources& resources);

/// Absent if the options give no table type.
std::optional<bool> AsksForMergeOnRead(const Options& options);
bool KeepsKeyIndex(const Options& options, bool by_default);

/// Adds to `into` the options of `from` that a table remembers. Those that it has already stay.
void AddRemembered(const Options& from, Options& into);

/// Throws unless a write asks for what the table has.
void CheckAgrees(std::string_view table, std::string_view what, const std::string& stored, const std::string& asked);

/// The key and the precombine columns.
struct RowIdentity {
  /// The columns that the options name, or else these. Throws if `schema` lacks one, or if these are `fixed` and the
  /// options contradict them.
  RowIdentity With(const RowIdentity& given, std::string_view table, const arrow::Schema& schema, bool fixed) const;

  std::vector<std::string> key;
  std::vector<std::string> precombine;
};

/// A column of a text file has a plain name, so "Order ID" stands for Order_ID unless the table `can_have` it.
std::vector<std::string> GivenColumns(const Options& options, const char* name,
                                      const std::function<bool(const std::string&)>& can_have);

}  // namespace lakedex
