#include "write/core/settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"

namespace lakedex {
namespace {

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
  constexpr int64_t kUsualSplitRows = 500'000;
  FileSettings files;
  files.max_bytes = IntegerOption(options, "hoodie.parquet.max.file.size", 1).value_or(files.max_bytes);
  files.small_bytes = IntegerOption(options, "hoodie.parquet.small.file.limit", -1).value_or(files.small_bytes);
  const int64_t split_rows =
      IntegerOption(options, "hoodie.copyonwrite.insert.split.size", 1).value_or(kUsualSplitRows);
  if (!BoolOption(options, "hoodie.copyonwrite.insert.auto.split").value_or(true)) files.rows_per_file = split_rows;
  files.bloom_error_rate = PositiveOption(options, "hoodie.index.bloom.fpp");
  if (files.bloom_error_rate >= 1) Reject("hoodie.index.bloom.fpp is a probability, and must be below 1");
  files.splice = BoolOption(options, "lakedex.splice").value_or(true);
  files.parquet = ParquetSettings(options);
  return files;
}

std::map<std::string, std::string> CommitMetadataOf(const Options& options) {
  std::map<std::string, std::string> entries;
  for (const auto& [option, value] : options) {
    if (!option.starts_with(option::kCommitMetadata)) continue;
    const std::string name = option.substr(std::string_view(option::kCommitMetadata).size());
    if (name.empty() || name == "schema" || name == "latest_schema" || name.starts_with("lakedex."))
      Reject("a commit's metadata cannot have the name '{}', which is reserved. Choose another.", name);
    entries[name] = value;
  }
  return entries;
}

}  // namespace

double RetainedHoursOf(const Options& options) {
  constexpr const char* kName = option::kRetainedDeletes;
  constexpr double kCenturies = 1e7;
  const std::string text = TextOption(WithEnvironment(options, {kName}), kName).value_or("168");
  const double hours = ParseDouble(text).value_or(-1);
  if (hours >= 0) return std::min(hours, kCenturies);
  Reject("{} must be a number from 0 up, not '{}'", kName, text);
}

WriteSettings ParseSettings(KnownOptions known, const Resources& resources) {
  WriteSettings settings = {std::move(known.options), resources, std::move(known.warnings)};
  const Options& options = settings.options;
  Operation& operation = settings.operation;
  operation = ParseOperation(TextOption(options, kOperationOption).value_or("upsert"));
  const bool drops_duplicates = BoolOption(options, "hoodie.datasource.write.insert.drop.duplicates").value_or(false);
  if (drops_duplicates && operation == Operation::kUpsert) operation = Operation::kInsert;  // As Spark does.
  settings.skips_stored_keys =
      drops_duplicates && (operation == Operation::kInsert || operation == Operation::kBulkInsert);
  settings.combines = BoolOption(options, "hoodie.combine.before.insert").value_or(false) ||
                      settings.skips_stored_keys || operation == Operation::kUpsert || operation == Operation::kDelete;
  settings.is_partial = BoolOption(options, "lakedex.write.partial").value_or(false);
  settings.fills_missing_columns = BoolOption(options, "hoodie.write.set.null.for.missing.columns") == true ||
                                   BoolOption(options, "hoodie.datasource.write.reconcile.schema") == true;
  settings.checks_text_order = BoolOption(options, "lakedex.precombine.as.text") != true;
  settings.partitions_to_delete = SplitList(TextOption(options, option::kPartitionsToDelete).value_or(""));
  settings.txn = TxnOf(options);
  settings.commit_metadata = CommitMetadataOf(options);
  settings.deletes_retained_hours = RetainedHoursOf(options);
  settings.files = FileSettingsOf(options);
  return settings;
}

}  // namespace lakedex
