#include "table/hudi/options/option_catalog.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "base/errors.h"
#include "base/limits.h"
#include "base/text.h"
#include "storage/locations.h"

namespace lakedex::hudi {
namespace {

using Names = std::vector<std::string_view>;

/// Each line is one option: its usual name, then any others that Hudi takes for it.
const std::vector<Names>& Honoured() {
  static const std::vector<Names> options = {
      // The table
      {option::kKey, "hoodie.table.recordkey.fields"},
      {option::kPrecombine, "hoodie.table.ordering.fields", "hoodie.table.precombine.field",
       "hoodie.datasource.write.precombine.fields", "hoodie.payload.ordering.field"},
      {option::kPartitionBy, "hoodie.table.partition.fields"},
      {option::kTableType, "hoodie.table.type", "hoodie.datasource.write.storage.type"},
      {"hoodie.table.name", "hoodie.datasource.write.table.name"},
      {"hoodie.database.name"},
      {"hoodie.write.table.version", "hoodie.table.version"},
      {"hoodie.table.timeline.timezone"},
      {"lakedex.timeline.timezone"},
      {"hoodie.datasource.write.keygenerator.class", "hoodie.table.keygenerator.class"},
      {"hoodie.datasource.write.keygenerator.type", "hoodie.table.keygenerator.type"},
      {"hoodie.datasource.write.hive_style_partitioning"},
      {"hoodie.datasource.write.partitionpath.urlencode"},
      {"hoodie.write.record.merge.mode", "hoodie.record.merge.mode"},
      {"hoodie.datasource.write.payload.class", "hoodie.compaction.payload.class"},
      {"hoodie.populate.meta.fields"},
      // Keys
      {"hoodie.keygen.timebased.timestamp.type", "hoodie.deltastreamer.keygen.timebased.timestamp.type"},
      {"hoodie.keygen.timebased.timestamp.scalar.time.unit",
       "hoodie.deltastreamer.keygen.timebased.timestamp.scalar.time.unit"},
      {"hoodie.keygen.timebased.input.dateformat", "hoodie.deltastreamer.keygen.timebased.input.dateformat"},
      {"hoodie.keygen.timebased.input.dateformat.list.delimiter.regex",
       "hoodie.deltastreamer.keygen.timebased.input.dateformat.list.delimiter.regex"},
      {"hoodie.keygen.timebased.output.dateformat", "hoodie.deltastreamer.keygen.timebased.output.dateformat"},
      {"hoodie.keygen.timebased.timezone", "hoodie.deltastreamer.keygen.timebased.timezone"},
      {"hoodie.keygen.timebased.input.timezone", "hoodie.deltastreamer.keygen.timebased.input.timezone"},
      {"hoodie.keygen.timebased.output.timezone", "hoodie.deltastreamer.keygen.timebased.output.timezone"},
      {option::kConsistentTimestamps},
      {"hoodie.write.complex.keygen.new.encoding"},
      {option::kKeyZone},
      // The schema
      {"hoodie.write.set.null.for.missing.columns"},
      {"hoodie.datasource.write.reconcile.schema"},
      {"lakedex.schema.evolution"},
      // The write
      {kOperationOption},
      {option::kPartitionsToDelete},
      {"hoodie.combine.before.insert"},
      {"hoodie.datasource.write.insert.drop.duplicates"},
      {"lakedex.mor.check.stored.bytes"},
      // Limits
      {kMemoryLimitOption},
      {kThreadsOption},
      {kSpillBytesOption},
      {kSpillFolderOption},
      // Other writers
      {"hoodie.write.concurrency.mode"},
      {"hoodie.write.lock.provider"},
      {"hoodie.write.lock.wait_time_ms"},
      {"hoodie.write.lock.filesystem.path"},
      {"hoodie.write.lock.filesystem.expire"},
      {"lakedex.write.unlock.bytes"},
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
      {"lakedex.deletes.retained.hours"},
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
      {"hoodie.index.bloom.fpp"},
      {"lakedex.parquet.page.rows"},
      {"lakedex.parquet.row.group.rows"},
      {"lakedex.splice"},
      // Indexes
      {option::kIndex},
      {option::kSwitchIndex},
      {option::kIndexType},
      {option::kBucketEngine},
      {"hoodie.simple.index.update.partition.path"},
      {"hoodie.bloom.index.update.partition.path"},
      {"hoodie.record.index.update.partition.path"},
      {"hoodie.hbase.index.update.partition.path"},
      {"hoodie.index.hbase.zkquorum"},
      {"hoodie.index.hbase.zkport"},
      {"hoodie.index.hbase.zknode.path"},
      {"hoodie.index.hbase.table"},
      {"hoodie.index.hbase.get.batch.size"},
      {"hoodie.index.hbase.put.batch.size"},
      {"hoodie.index.hbase.zk.connection_timeout_ms"},
      {"hoodie.bucket.index.num.buckets"},
      {"hoodie.bucket.index.hash.field"},
      {"hoodie.bucket.index.min.num.buckets"},
      {"hoodie.bucket.index.max.num.buckets"},
      {"hoodie.bucket.index.split.threshold"},
      {"hoodie.bucket.index.merge.threshold"},
      // The metadata table
      {"hoodie.metadata.enable"},
      {"hoodie.metadata.compact.max.delta.commits"},
      {"hoodie.metadata.global.record.level.index.enable", "hoodie.metadata.record.index.enable"},
      {"hoodie.metadata.global.record.level.index.min.filegroup.count",
       "hoodie.metadata.record.index.min.filegroup.count"},
      {"hoodie.metadata.global.record.level.index.max.filegroup.count",
       "hoodie.metadata.record.index.max.filegroup.count"},
      {"hoodie.metadata.record.level.index.enable"},
      {"hoodie.metadata.record.level.index.min.filegroup.count",
       "hoodie.metadata.partitioned.record.index.min.filegroup.count"},
      {"hoodie.metadata.record.level.index.max.filegroup.count",
       "hoodie.metadata.partitioned.record.index.max.filegroup.count"},
      {"lakedex.metadata.drop.indexes"},
      // The metastore
      {"hoodie.datasource.hive_sync.enable"},
      {"hoodie.datasource.hive_sync.metastore.uris"},
      {"hoodie.datasource.hive_sync.mode"},
      {"hoodie.datasource.hive_sync.database"},
      {"hoodie.datasource.hive_sync.table"},
      {"hoodie.datasource.hive_sync.table.strategy"},
      {"hoodie.datasource.hive_sync.partition_fields"},
      {"hoodie.datasource.hive_sync.auto_create_database"},
      {"hoodie.datasource.hive_sync.create_managed_table"},
      {"hoodie.datasource.hive_sync.skip_ro_suffix"},
      {"hoodie.datasource.hive_sync.support_timestamp"},
      {"hoodie.datasource.hive_sync.omit_metadata_fields"},
      {"hoodie.datasource.hive_sync.sync_as_datasource"},
      {"hoodie.datasource.hive_sync.table_properties"},
      {"hoodie.datasource.hive_sync.serde_properties"},
      {"hoodie.datasource.meta.sync.enable"},
      // Services
      {"hoodie.table.services.enabled"},
      {"hoodie.clean.automatic"},
      {option::kCleanPolicy, "hoodie.cleaner.policy"},
      {"hoodie.clean.commits.retained", "hoodie.cleaner.commits.retained"},
      {"hoodie.clean.fileversions.retained", "hoodie.cleaner.fileversions.retained"},
      {"hoodie.clean.hours.retained", "hoodie.cleaner.hours.retained"},
      {"hoodie.archive.automatic"},
      {"hoodie.keep.min.commits"},
      {"hoodie.keep.max.commits"},
      {"lakedex.archive.commits.retained"},
      {kLogShareOption},
      {"hoodie.compact.inline"},
      {"hoodie.compact.inline.max.delta.commits"},
      {"hoodie.clustering.inline"},
      {"hoodie.clustering.inline.max.commits"},
      {"hoodie.clustering.plan.strategy.sort.columns"},
      {"hoodie.clustering.plan.strategy.small.file.limit"},
      {"hoodie.clustering.plan.strategy.target.file.max.bytes"},
      {"hoodie.clustering.plan.strategy.max.bytes.per.group"},
      {"hoodie.clustering.plan.strategy.max.num.groups"},
      {"hoodie.clustering.plan.strategy.partition.selected"},
      {"hoodie.layout.optimize.strategy"},
  };
  return options;
}

/// Options of which we implement one value; any other would change results. An empty value means "not set".
const std::map<std::string_view, std::string_view>& Fixed() {
  static const std::map<std::string_view, std::string_view> options = {
      {"hoodie.allow.operation.metadata.field", "false"},
      {"hoodie.base.file.format", "PARQUET"},
      {"hoodie.bootstrap.base.path", ""},
      {"hoodie.bucket.index.partition.expressions", ""},
      {"hoodie.combine.before.delete", "true"},
      {"hoodie.combine.before.upsert", "true"},
      {"hoodie.datasource.hive_sync.bucket_sync", "false"},
      {"hoodie.datasource.hive_sync.use_pre_apache_input_format", "false"},
      {"hoodie.datasource.insert.dup.policy", "none"},
      {"hoodie.datasource.write.drop.partition.columns", "false"},
      {"hoodie.datasource.write.schema.allow.auto.evolution.column.drop", "false"},
      {"hoodie.datasource.write.slash.separated.date.partitioning", "false"},
      {"hoodie.errortable.enable", "false"},
      {"hoodie.index.class", ""},
      {"hoodie.index.hbase.security.authentication", "simple"},
      {"hoodie.merge.allow.duplicate.on.inserts", "true"},
      {"hoodie.partition.ttl.inline", "false"},
      {"hoodie.precommit.validators", ""},
      {"hoodie.schema.on.read.enable", "false"},
      {"hoodie.table.base.file.format", "PARQUET"},
      {"hoodie.table.cdc.enabled", "false"},
      {"hoodie.table.format", "native"},
      {"hoodie.write.record.merge.custom.implementation.classes", ""},
  };
  return options;
}

/// The starts of the names of options that change how Spark works, and not which rows a table holds.
constexpr std::array kTuning = {"hoodie.allow.empty.commit",
                                "hoodie.archive.",
                                "hoodie.auto.adjust.lock.configs",
                                "hoodie.avro.schema.validate",
                                "hoodie.bloom.index.",
                                "hoodie.bucket.index.query.pruning",
                                "hoodie.bulkinsert.sort.",
                                "hoodie.bulkinsert.user.defined.",
                                "hoodie.clean.async",
                                "hoodie.clean.failed.writes.policy",
                                "hoodie.clean.incremental.",
                                "hoodie.clean.max.commits",
                                "hoodie.clean.multiple.",
                                "hoodie.clean.trigger.",
                                "hoodie.cleaner.incremental.mode",
                                "hoodie.cleaner.policy.failed.writes",
                                "hoodie.client.heartbeat.",
                                "hoodie.clustering.",
                                "hoodie.commits.archival.batch",
                                "hoodie.common.",
                                "hoodie.compact.inline.max.delta.seconds",
                                "hoodie.compact.inline.trigger.strategy",
                                "hoodie.compact.schedule.inline",
                                "hoodie.compaction.",
                                "hoodie.consistency.check.",
                                "hoodie.copyonwrite.record.size.estimate",
                                "hoodie.datasource.compaction.async.",
                                "hoodie.datasource.hive_sync.",
                                "hoodie.datasource.write.row.writer.enable",
                                "hoodie.datasource.write.streaming.",
                                "hoodie.embed.timeline.server",
                                "hoodie.enable.data.skipping",
                                "hoodie.fail.on.timeline.archiving",
                                "hoodie.file.group.reader.enabled",
                                "hoodie.file.index.",
                                "hoodie.filesystem.",
                                "hoodie.hfile.",
                                "hoodie.index.bloom.num_entries",
                                "hoodie.index.hbase.desired_puts_time_in_secs",
                                "hoodie.index.hbase.dynamic_qps",
                                "hoodie.index.hbase.max.qps.",
                                "hoodie.index.hbase.min.qps.",
                                "hoodie.index.hbase.put.batch.size.autocompute",
                                "hoodie.index.hbase.qps.",
                                "hoodie.index.hbase.rollback.sync",
                                "hoodie.index.hbase.sleep.ms.",
                                "hoodie.index.hbase.zk.session_timeout_ms",
                                "hoodie.index.hbase.zkpath.qps_root",
                                "hoodie.layout.optimize.",
                                "hoodie.log.compaction.",
                                "hoodie.logfile.",
                                "hoodie.markers.",
                                "hoodie.memory.",
                                "hoodie.merge.data.validation.enabled",
                                "hoodie.merge.small.file.",
                                "hoodie.merge.use.record.positions",
                                "hoodie.metadata.",
                                "hoodie.metrics.",
                                "hoodie.parquet.bloom.filter.enabled",
                                "hoodie.parquet.compression.ratio",
                                "hoodie.parquet.field_id.",
                                "hoodie.parquet.writelegacyformat.enabled",
                                "hoodie.payload.event.time.field",
                                "hoodie.record.index.",
                                "hoodie.record.size.",
                                "hoodie.rollback.",
                                "hoodie.simple.index.",
                                "hoodie.storage.layout.",
                                "hoodie.write.auto.upgrade",
                                "hoodie.write.buffer.",
                                "hoodie.write.complex.keygen.validation.enable",
                                "hoodie.write.executor.",
                                "hoodie.write.lock.",
                                "hoodie.write.markers.type",
                                "hoodie.write.record.positions",
                                "hoodie.write.status.storage.level"};

/// A table's options serve its scans too, and an index of the user's has options that we cannot know.
bool IsForOthers(std::string_view name) {
  return name == "hoodie.datasource.query.type" || name == "lakedex.index.location" || name == "lakedex.index.use" ||
         name.starts_with(kStorageOptionPrefix) ||
         (name.starts_with("lakedex.index.") && std::ranges::count(name, '.') >= 3);
}

bool IsTuning(std::string_view name) {
  return name.ends_with(".parallelism") ||
         std::ranges::any_of(kTuning, [&](std::string_view start) { return name.starts_with(start); });
}

[[noreturn]] void RejectUnknown(const std::string& name) {
  std::vector<std::string> names;
  for (const Names& aliases : Honoured()) names.insert(names.end(), aliases.begin(), aliases.end());
  for (const auto& [fixed, value] : Fixed()) names.emplace_back(fixed);
  Reject("unknown option '{}'.{} See docs/options.md for those that lakedex takes.", name, DidYouMean(name, names));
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

}  // namespace

bool IsHonoured(const std::string& name) {
  return std::ranges::any_of(Honoured(), [&](const Names& names) { return names.front() == name; });
}

KnownOptions ReviewOptions(const WriteOptions& given) {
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
  std::vector<std::string> ignored;
  for (const auto& entry : given.options) {
    const auto& [name, value] = entry;
    const auto honoured = std::ranges::find_if(
        Honoured(), [&](const Names& names) { return std::ranges::count(names, entry.first) > 0; });
    if (honoured != Honoured().end()) {
      Put(known.options, honoured->front(), value);
    } else if (const auto fixed = Fixed().find(name); fixed != Fixed().end()) {
      if (Lower(Trim(value)) == Lower(fixed->second)) continue;
      Fail(ErrorKind::kUnsupported, "lakedex does not support {}={}. Leave the option out, or write with Spark.", name,
           value);
    } else if (IsForOthers(name)) {
      known.options.emplace(name, value);
    } else if (IsTuning(name)) {
      ignored.push_back(name);
    } else {
      RejectUnknown(name);
    }
  }
  if (!ignored.empty()) known.warnings.push_back("ignored options that only tune Spark: " + Join(ignored, ", "));
  return known;
}

}  // namespace lakedex::hudi
