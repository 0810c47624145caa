#include "table/hudi/options/option_catalog.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/hudi/layout/payloads.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/options/spark_tuning.h"

namespace lakedex::hudi {
namespace {

/// The options whose names start so are stored with the commit.
constexpr const char* kMetadataPrefix = "hoodie.datasource.write.commitmeta.key.prefix";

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
      {option::kMergeMode, "hoodie.record.merge.mode"},
      {option::kMergeStrategy, "hoodie.record.merge.strategy.id", "hoodie.datasource.write.record.merger.strategy",
       "hoodie.compaction.record.merger.strategy"},
      {option::kPayload, property::kPayloadClass, property::kLegacyPayloadClass},
      {property::kDeleteField, "hoodie.payload.delete.field"},
      {property::kDeleteMarker, "hoodie.payload.delete.marker"},
      {property::kPartialMode},
      {property::kPlaceholder, "hoodie.write.partial.update.unavailable.value"},
      {property::kDropsPartitionColumns},
      {property::kSlashDates},
      {property::kChangeLogs},
      {property::kChangeLogMode},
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
      {option::kKeyScope},
      // The write
      {"lakedex.mor.check.stored.bytes"},
      {kMetadataPrefix},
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
      {"hoodie.bucket.index.partition.expressions"},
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
      {"hoodie.assume.date.partitioning", "false"},
      {"hoodie.auto.commit", "true"},
      {"hoodie.base.file.format", "PARQUET"},
      {"hoodie.bootstrap.base.path", ""},
      {"hoodie.bucket.index.partition.rule.type", "regex"},
      {"hoodie.bulkinsert.overwrite.operation.type", ""},
      {"hoodie.clean.partition.filter.regex", ""},
      {"hoodie.clean.partition.filter.selected", ""},
      {"hoodie.cleaner.partition.filter.regex", ""},
      {"hoodie.cleaner.partition.filter.selected", ""},
      {"hoodie.client.init.callback.classes", ""},
      {"hoodie.combine.before.delete", "true"},
      {"hoodie.combine.before.upsert", "true"},
      {"hoodie.datasource.hive_sync.bucket_sync", "false"},
      {"hoodie.datasource.hive_sync.use_pre_apache_input_format", "false"},
      {"hoodie.datasource.insert.dup.policy", "none"},
      {"hoodie.datasource.overwrite.mode", ""},
      {"hoodie.datasource.write.record.merger.impls", ""},
      {"hoodie.datasource.write.schema.allow.auto.evolution.column.drop", "false"},
      {"hoodie.datasource.write.secondarykey.column", ""},
      {"hoodie.deltastreamer.keygen.datetime.parser.class", "org.apache.hudi.keygen.parser.HoodieDateTimeParser"},
      {"hoodie.errortable.enable", "false"},
      {"hoodie.index.class", ""},
      {"hoodie.index.hbase.security.authentication", "simple"},
      {"hoodie.keygen.datetime.parser.class", "org.apache.hudi.keygen.parser.HoodieDateTimeParser"},
      {"hoodie.merge.allow.duplicate.on.inserts", "true"},
      {"hoodie.metaserver.enabled", "false"},
      {"hoodie.parquet.write.utc-timezone.enabled", "true"},
      {"hoodie.partition.ttl.inline", "false"},
      {"hoodie.payload.update.on.same.ordering.field", "true"},
      {"hoodie.precommit.validators", ""},
      {"hoodie.prewrite.validators", ""},
      {"hoodie.static.overwrite.partition.paths", ""},
      {"hoodie.table.base.file.format", "PARQUET"},
      {"hoodie.table.format", "native"},
      {"hoodie.table.multiple.base.file.formats.enable", "false"},
      {"hoodie.table.ro.file.format", "PARQUET"},
      {"hoodie.table.service.manager.enabled", "false"},
      {"hoodie.write.commit.callback.on", "false"},
      {"hoodie.write.partial.update.schema", ""},
      {"hoodie.write.record.merge.custom.implementation.classes", ""},
      {"hoodie.write.rolling.metadata.keys", ""},
      {"hoodie.write.schema", ""},
      {"hoodie.write.track.event.time.watermark", "false"},
  };
  return options;
}

}  // namespace

bool IsHonoured(const std::string& name) {
  const auto is_it = [&](const OptionNames& names) { return names.front() == name; };
  return std::ranges::any_of(Honoured(), is_it) || std::ranges::any_of(SharedOptions(), is_it);
}

KnownOptions ReviewOptions(const WriteOptions& given) {
  std::vector<std::string> ignored;
  Options metadata;
  const std::string prefix = TextOption(given.options, kMetadataPrefix).value_or("_");
  KnownOptions known = FoldOptions(given, Honoured(), [&](const std::string& name, const std::string& value) {
    if (!prefix.empty() && name.starts_with(prefix)) {
      metadata[option::kCommitMetadata + name] = value;
      return;
    }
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
  known.options.merge(metadata);
  if (!ignored.empty()) known.warnings.push_back("ignored options that only tune Spark: " + Join(ignored, ", "));
  return known;
}

}  // namespace lakedex::hudi
