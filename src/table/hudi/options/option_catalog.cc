#include "table/hudi/options/option_catalog.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex::hudi {
namespace {

/// Beside those that every format takes.
const std::vector<OptionNames>& Honoured() {
  static const std::vector<OptionNames> options = {
      // The table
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
      // The write
      {"lakedex.mor.check.stored.bytes"},
      // Other writers
      {"hoodie.write.concurrency.mode"},
      {"hoodie.write.lock.provider"},
      {"hoodie.write.lock.filesystem.path"},
      {"hoodie.write.lock.filesystem.expire"},
      {"lakedex.write.unlock.bytes"},
      // Files
      {"hoodie.index.bloom.fpp"},
      // Indexes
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
      {"hoodie.meta.sync.client.tool.class"},
      {"hoodie.datasource.meta.sync.glue.catalogId"},
      // Services
      {"hoodie.clean.automatic"},
      {option::kCleanPolicy, "hoodie.cleaner.policy"},
      {"hoodie.clean.commits.retained", "hoodie.cleaner.commits.retained"},
      {"hoodie.clean.fileversions.retained", "hoodie.cleaner.fileversions.retained"},
      {"hoodie.clean.hours.retained", "hoodie.cleaner.hours.retained"},
      {"hoodie.archive.automatic"},
      {"hoodie.keep.min.commits"},
      {"hoodie.keep.max.commits"},
      {"lakedex.archive.commits.retained"},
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
                                "hoodie.datasource.meta.sync.",
                                "hoodie.datasource.meta_sync.",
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
                                "hoodie.meta.sync.",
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

bool IsTuning(std::string_view name) {
  return name.ends_with(".parallelism") ||
         std::ranges::any_of(kTuning, [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace

bool IsHonoured(const std::string& name) {
  const auto is_it = [&](const OptionNames& names) { return names.front() == name; };
  return std::ranges::any_of(Honoured(), is_it) || std::ranges::any_of(SharedOptions(), is_it);
}

KnownOptions ReviewOptions(const WriteOptions& given) {
  std::vector<std::string> ignored;
  KnownOptions known = FoldOptions(given, Honoured(), [&](const std::string& name, const std::string& value) {
    if (const auto fixed = Fixed().find(name); fixed != Fixed().end()) {
      if (Lower(Trim(value)) == Lower(fixed->second)) return;
      Fail(ErrorKind::kUnsupported, "lakedex does not support {}={}. Leave the option out, or write with Spark.", name,
           value);
    }
    if (!IsTuning(name)) {
      std::vector<OptionNames> names = Honoured();
      for (const auto& [fixed, only_value] : Fixed()) names.push_back({fixed});
      RejectUnknownOption(name, names);
    }
    ignored.push_back(name);
  });
  if (!ignored.empty()) known.warnings.push_back("ignored options that only tune Spark: " + Join(ignored, ", "));
  return known;
}

}  // namespace lakedex::hudi
