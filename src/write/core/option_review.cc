#include "write/core/option_review.h"

#include <algorithm>
#include <map>

#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"
#include "storage/locations.h"
#include "storage/lock_wait.h"
#include "write/core/settings.h"

namespace lakedex {
namespace {

/// A table's options serve its scans too, and an index of the user's has options that we cannot know.
bool IsForOthers(std::string_view name) {
  return name == "hoodie.datasource.query.type" || name == "lakedex.index.location" || name == "lakedex.index.use" ||
         MayBeSecret(name) || name.starts_with(option::kCommitMetadata) ||
         (name.starts_with("lakedex.index.") && std::ranges::count(name, '.') >= 3);
}

std::string NormalValue(std::string_view name, std::string_view value) {
  if (name == option::kTableType) {
    const std::string type = Upper(Trim(value));
    return type == "COW" ? "COPY_ON_WRITE" : type == "MOR" ? "MERGE_ON_READ" : type;
  }
  if (name == kOperationOption || name == option::kIndex) return Lower(Trim(value));
  const bool is_list = name == option::kKey || name == option::kPrecombine || name == option::kPartitionBy;
  return is_list ? Join(SplitList(value), ",") : std::string(Trim(value));
}

void Put(Options& options, std::string_view name, std::string_view given) {
  const std::string value = NormalValue(name, given);
  const auto [entry, is_new] = options.emplace(name, value);
  if (!is_new && entry->second != value) {
    Reject("{} is given twice, as '{}' and as '{}'. Give it once.", name, entry->second, value);
  }
}

const OptionNames* FindOption(std::span<const OptionNames> options, const std::string& name) {
  const auto found =
      std::ranges::find_if(options, [&](const OptionNames& names) { return std::ranges::count(names, name) > 0; });
  return found == options.end() ? nullptr : &*found;
}

}  // namespace

const std::vector<OptionNames>& SharedOptions() {
  static const std::vector<OptionNames> options = {
      // The table
      {option::kKey, "hoodie.table.recordkey.fields"},
      {option::kPrecombine, "hoodie.table.ordering.fields", "hoodie.table.precombine.field",
       "hoodie.datasource.write.precombine.fields", "hoodie.payload.ordering.field"},
      {option::kPartitionBy, "hoodie.table.partition.fields"},
      {option::kTableType, "hoodie.table.type", "hoodie.datasource.write.storage.type"},
      {option::kIndex},
      {option::kServices},
      {kLogShareOption},
      // The schema
      {"hoodie.write.set.null.for.missing.columns"},
      {"hoodie.datasource.write.reconcile.schema"},
      {"lakedex.schema.evolution"},
      // Limits
      {kMemoryLimitOption},
      {kThreadsOption},
      {kSpillBytesOption},
      {kSpillFolderOption},
      {kLockWaitOption},
      // The write
      {kOperationOption},
      {option::kPartitionsToDelete},
      {"hoodie.combine.before.insert"},
      {"hoodie.datasource.write.insert.drop.duplicates"},
      {"lakedex.write.partial"},
      {"lakedex.txn.app"},
      {"lakedex.txn.number"},
      // Input
      {"lakedex.input.encoding"},
      {"lakedex.input.padding"},
      {"lakedex.precombine.as.text"},
      {"lakedex.csv.null"},
      {"lakedex.csv.separator"},
      {"lakedex.csv.decimal"},
      {"lakedex.csv.date.order"},
      {"lakedex.debezium.decimal"},
      {"lakedex.debezium.time.unit"},
      {"lakedex.debezium.null.arrays"},
      {"lakedex.debezium.source"},
      {option::kRetainedDeletes},
      {"lakedex.stream.dead.letters"},
      {"lakedex.stream.commit.rows"},
      {"lakedex.stream.commit.seconds"},
      // Files
      {"hoodie.parquet.max.file.size"},
      {"hoodie.parquet.small.file.limit"},
      {"hoodie.copyonwrite.insert.auto.split"},
      {"hoodie.copyonwrite.insert.split.size"},
      {"hoodie.parquet.compression.codec"},
      {"hoodie.parquet.block.size"},
      {"hoodie.parquet.page.size"},
      {"hoodie.parquet.dictionary.enabled"},
      {"lakedex.parquet.page.rows"},
      {"lakedex.parquet.row.group.rows"},
      {"lakedex.splice"},
  };
  return options;
}

KnownOptions FoldOptions(const WriteOptions& given, std::span<const OptionNames> own,
                         const std::function<void(const std::string&, const std::string&)>& other) {
  KnownOptions known;
  const std::map<std::string_view, std::string> named = {{kOperationOption, given.operation},
                                                         {option::kKey, Join(given.key, ",")},
                                                         {option::kPrecombine, Join(given.precombine, ",")},
                                                         {option::kPartitionBy, Join(given.partition_by, ",")},
                                                         {option::kTableType, given.table_type},
                                                         {option::kIndex, given.index}};
  for (const auto& [name, value] : named) {
    if (!value.empty()) Put(known.options, name, value);
  }
  for (const auto& [name, value] : given.options) {
    const OptionNames* shared = FindOption(SharedOptions(), name);
    if (const OptionNames* honoured = shared != nullptr ? shared : FindOption(own, name)) {
      Put(known.options, honoured->front(), value);
    } else if (IsForOthers(name)) {
      known.options.emplace(name, value);
    } else {
      other(name, value);
    }
  }
  return known;
}

void RejectUnknownOption(const std::string& name, std::span<const OptionNames> own) {
  std::vector<std::string> names;
  for (const auto options : {std::span(SharedOptions()), own}) {
    for (const OptionNames& aliases : options) names.insert(names.end(), aliases.begin(), aliases.end());
  }
  if (name.starts_with("delta.") || name.starts_with("write.") || name == "format-version") {
    Reject("'{}' is an option of another table format. To create such a table, give format= (--table-format).", name);
  }
  Reject("unknown option '{}'.{} See docs/options.md for those that lakedex takes.", name, DidYouMean(name, names));
}

}  // namespace lakedex
