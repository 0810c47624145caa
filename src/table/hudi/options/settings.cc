#include "table/hudi/options/settings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/stored_options.h"
#include "table/hudi/plans/cluster_plan.h"

namespace lakedex::hudi {
namespace {

struct PolicyOption {
  std::string_view name;
  const char* count_option;
  int64_t count;
};

/// In the order of CleanPolicy.
constexpr std::array<PolicyOption, 3> kCleanPolicies = {
    {{"KEEP_LATEST_COMMITS", "hoodie.clean.commits.retained", 10},
     {"KEEP_LATEST_FILE_VERSIONS", "hoodie.clean.fileversions.retained", 3},
     {"KEEP_LATEST_BY_HOURS", "hoodie.clean.hours.retained", 24}}};

Operation ParseOperation(const std::string& name) {
  const auto* found = std::ranges::find(kOperationNames, name);
  if (found != kOperationNames.end()) return static_cast<Operation>(found - kOperationNames.begin());
  Fail(name == "bootstrap" ? ErrorKind::kUnsupported : ErrorKind::kInvalidArgument,
       "lakedex has no operation '{}'. Use one of {}.", name, fmt::join(kOperationNames, ", "));
}

std::optional<Txn> TxnOf(const Options& options) {
  const std::optional<std::string> app = TextOption(options, "lakedex.txn.app");
  const std::optional<std::string> number = TextOption(options, kTxnNumberOption);
  if (!app && !number) return std::nullopt;
  Txn txn = Txn::Parse(app.value_or(""), number.value_or(""));
  if (txn.app.empty() || txn.number < 0) Reject("a transaction needs an app's name and a whole number from 0 up");
  return txn;
}

pq::WriterOptions ParquetSettings(const Options& options) {
  pq::WriterOptions parquet;
  if (const auto codec = TextOption(options, "hoodie.parquet.compression.codec")) {
    parquet.codec = pq::FindCodec(Lower(*codec));
    if (!parquet.codec)
      Reject("hoodie.parquet.compression.codec must be none, snappy, gzip, zstd or lz4_raw, not '{}'", *codec);
  }
  parquet.page_rows = IntegerOption(options, "lakedex.parquet.page.rows", 1).value_or(parquet.page_rows);
  parquet.page_bytes = IntegerOption(options, "hoodie.parquet.page.size", 1).value_or(parquet.page_bytes);
  parquet.row_group_rows = IntegerOption(options, "lakedex.parquet.row.group.rows", 1).value_or(parquet.row_group_rows);
  parquet.row_group_bytes = IntegerOption(options, "hoodie.parquet.block.size", 1).value_or(parquet.row_group_bytes);
  parquet.use_dictionary = BoolOption(options, "hoodie.parquet.dictionary.enabled").value_or(true);
  return parquet;
}

FileSettings FileSettingsOf(const Options& options) {
  constexpr int64_t kHudisSplitRows = 500'000;
  FileSettings files;
  files.max_bytes = IntegerOption(options, "hoodie.parquet.max.file.size", 1).value_or(files.max_bytes);
  files.small_bytes = IntegerOption(options, "hoodie.parquet.small.file.limit", -1).value_or(files.small_bytes);
  const int64_t split_rows =
      IntegerOption(options, "hoodie.copyonwrite.insert.split.size", 1).value_or(kHudisSplitRows);
  if (!BoolOption(options, "hoodie.copyonwrite.insert.auto.split").value_or(true)) files.rows_per_file = split_rows;
  files.bloom_error_rate = PositiveOption(options, "hoodie.index.bloom.fpp");
  if (files.bloom_error_rate >= 1) Reject("hoodie.index.bloom.fpp is a probability, and must be below 1");
  files.splice = BoolOption(options, "lakedex.splice").value_or(true);
  files.parquet = ParquetSettings(options);
  return files;
}

void ChooseCleanPolicy(const Options& options, ServiceSettings& services) {
  // As in Hudi, naming one policy's number alone chooses that policy.
  const auto is_given = [&](const PolicyOption& policy) {
    return IntegerOption(options, policy.count_option, 1).has_value();
  };
  const auto* policy = std::ranges::count_if(kCleanPolicies, is_given) == 1
                           ? std::ranges::find_if(kCleanPolicies, is_given)
                           : kCleanPolicies.begin();
  if (const auto name = TextOption(options, option::kCleanPolicy)) {
    policy = std::ranges::find(kCleanPolicies, Upper(*name), &PolicyOption::name);
    if (policy == kCleanPolicies.end()) {
      Reject("there is no cleaning policy '{}'. Use {}, {} or {}.", *name, kCleanPolicies[0].name,
             kCleanPolicies[1].name, kCleanPolicies[2].name);
    }
  }
  services.clean_policy = static_cast<CleanPolicy>(policy - kCleanPolicies.begin());
  services.retained = IntegerOption(options, policy->count_option, 1).value_or(policy->count);
}

void ChooseArchiving(const Options& options, ServiceSettings& services) {
  int64_t& min = services.min_active_commits;
  int64_t& max = services.max_active_commits;
  min = IntegerOption(options, "hoodie.keep.min.commits", 1).value_or(min);
  max = IntegerOption(options, "hoodie.keep.max.commits", 1).value_or(max);
  if (max <= min)
    Reject("hoodie.keep.max.commits is {}, and must be above hoodie.keep.min.commits, which is {}", max, min);
  services.archived_commits =
      IntegerOption(options, "lakedex.archive.commits.retained", -1).value_or(services.archived_commits);
}

ServiceSettings ServiceSettingsOf(const Options& options) {
  ServiceSettings services;
  const bool enabled = BoolOption(options, "hoodie.table.services.enabled").value_or(true);
  services.clean = BoolOption(options, "hoodie.clean.automatic").value_or(true) && enabled;
  services.archive = BoolOption(options, "hoodie.archive.automatic").value_or(true) && enabled;
  ChooseCleanPolicy(options, services);
  ChooseArchiving(options, services);

  const auto every = [&](const char* inline_option, bool by_default, const char* count_option, int64_t count) {
    count = IntegerOption(options, count_option, 1).value_or(count);
    return BoolOption(options, inline_option).value_or(by_default) && enabled ? std::optional(count) : std::nullopt;
  };
  services.compact_every = every("hoodie.compact.inline", true, "hoodie.compact.inline.max.delta.commits", 5);
  if (!options.contains("hoodie.compact.inline.max.delta.commits"))
    services.compact_log_share = PositiveOption(options, kLogShareOption).value_or(0);
  services.cluster_every = every("hoodie.clustering.inline", false, "hoodie.clustering.inline.max.commits", 4);
  return services;
}

}  // namespace

std::string_view Name(CleanPolicy policy) { return kCleanPolicies.at(static_cast<size_t>(policy)).name; }

const char* CountOptionOf(CleanPolicy policy) { return kCleanPolicies.at(static_cast<size_t>(policy)).count_option; }

Settings::Settings(const WriteOptions& given, const Resources& resources) {
  this->resources = resources;
  KnownOptions known = ReviewOptions(given);
  options = std::move(known.options);
  warnings = std::move(known.warnings);

  operation = ParseOperation(TextOption(options, kOperationOption).value_or("upsert"));
  const bool drops_duplicates = BoolOption(options, "hoodie.datasource.write.insert.drop.duplicates").value_or(false);
  if (drops_duplicates && operation == Operation::kUpsert) operation = Operation::kInsert;  // As Spark does.
  skips_stored_keys = drops_duplicates && (operation == Operation::kInsert || operation == Operation::kBulkInsert);
  combines = BoolOption(options, "hoodie.combine.before.insert").value_or(false) || skips_stored_keys ||
             operation == Operation::kUpsert || operation == Operation::kDelete;
  check_stored_bytes = IntegerOption(options, "lakedex.mor.check.stored.bytes", 0).value_or(check_stored_bytes);
  index = TextOption(options, option::kIndex).value_or("simple");
  is_partial = BoolOption(options, "lakedex.write.partial").value_or(false);
  fills_missing_columns = BoolOption(options, "hoodie.write.set.null.for.missing.columns") == true ||
                          BoolOption(options, "hoodie.datasource.write.reconcile.schema") == true;
  checks_text_order = BoolOption(options, "lakedex.precombine.as.text") != true;
  partitions_to_delete = SplitList(TextOption(options, option::kPartitionsToDelete).value_or(""));
  txn = TxnOf(options);
  deletes_retained_hours = RetainedHoursOf(options);
  unlock_bytes = IntegerOption(options, "lakedex.write.unlock.bytes", 0).value_or(unlock_bytes);
  files = FileSettingsOf(options);
  services = ServiceSettingsOf(options);
  if (services.cluster_every) std::ignore = ClusterSettings(options, files.max_bytes);  // Refused now, if at all.
}

void Settings::Adopt(const StoredOptions& stored) {
  options = stored.options();
  index = stored.index();
  deletes_retained_hours = RetainedHoursOf(options);
  const bool dry_run = services.dry_run;
  services = ServiceSettingsOf(options);
  services.dry_run = dry_run;
  services.knows_retention = stored.knows_retention();
}

}  // namespace lakedex::hudi
