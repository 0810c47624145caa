#include "write/settings.h"

#include <algorithm>
#include <array>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "write/option_catalog.h"

namespace lakedex {
namespace {

constexpr std::array<std::string_view, 4> kOperationNames = {"upsert", "insert", "bulk_insert", "delete"};

Operation ParseOperation(const std::string& name) {
  const auto* found = std::ranges::find(kOperationNames, name);
  if (found != kOperationNames.end()) return static_cast<Operation>(found - kOperationNames.begin());
  const bool is_hudis = name.starts_with("insert_overwrite") || name == "delete_partition" || name == "bootstrap";
  Fail(is_hudis ? ErrorKind::kUnsupported : ErrorKind::kInvalidArgument,
       "lakedex has no operation '{}'. Use upsert, insert, bulk_insert or delete.", name);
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

ServiceSettings ServiceSettingsOf(const Options& options) {
  ServiceSettings services;
  const bool enabled = BoolOption(options, "hoodie.table.services.enabled").value_or(true);
  services.clean = BoolOption(options, "hoodie.clean.automatic").value_or(true) && enabled;
  services.retained = IntegerOption(options, "hoodie.clean.commits.retained", 1).value_or(services.retained);

  // As in Hudi, naming a number of versions alone chooses that policy.
  const auto versions = IntegerOption(options, "hoodie.clean.fileversions.retained", 1);
  const bool by_versions = versions && !options.contains("hoodie.clean.commits.retained");
  const std::string policy = Upper(TextOption(options, "hoodie.clean.policy")
                                       .value_or(by_versions ? "KEEP_LATEST_FILE_VERSIONS" : "KEEP_LATEST_COMMITS"));
  if (policy == "KEEP_LATEST_FILE_VERSIONS") {
    services.clean_policy = CleanPolicy::kFileVersions;
    services.retained = versions.value_or(3);
  } else if (policy != "KEEP_LATEST_COMMITS") {
    Fail(ErrorKind::kUnsupported,
         "lakedex has no cleaning policy '{}'. Use KEEP_LATEST_COMMITS or KEEP_LATEST_FILE_VERSIONS.", policy);
  }

  const auto every = [&](const char* inline_option, bool by_default, const char* count_option, int64_t count) {
    count = IntegerOption(options, count_option, 1).value_or(count);
    return BoolOption(options, inline_option).value_or(by_default) && enabled ? std::optional(count) : std::nullopt;
  };
  services.compact_every = every("hoodie.compact.inline", true, "hoodie.compact.inline.max.delta.commits", 5);
  services.cluster_every = every("hoodie.clustering.inline", false, "hoodie.clustering.inline.max.commits", 4);
  return services;
}

}  // namespace

std::string_view Name(Operation operation) { return kOperationNames.at(static_cast<size_t>(operation)); }

WriteSettings::WriteSettings(const WriteOptions& given) {
  KnownOptions known = ReviewOptions(given);
  options = std::move(known.options);
  warnings = std::move(known.warnings);

  operation = ParseOperation(TextOption(options, option::kOperation).value_or("upsert"));
  const bool drops_duplicates = BoolOption(options, "hoodie.datasource.write.insert.drop.duplicates").value_or(false);
  if (drops_duplicates && operation == Operation::kUpsert) operation = Operation::kInsert;  // As Spark does.
  const bool inserts = operation == Operation::kInsert || operation == Operation::kBulkInsert;
  skips_stored_keys = drops_duplicates && inserts;
  combines = BoolOption(options, "hoodie.combine.before.insert").value_or(false) || skips_stored_keys || !inserts;
  check_stored_bytes = IntegerOption(options, "lakedex.mor.check.stored.bytes", 0).value_or(check_stored_bytes);
  files = FileSettingsOf(options);
  services = ServiceSettingsOf(options);
}

}  // namespace lakedex
