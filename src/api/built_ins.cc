#include "api/built_ins.h"

#include <mutex>

#include "catalog/iceberg_entries.h"
#include "lakedex/source.h"
#include "lakedex/write_index.h"
#include "source/registry.h"
#include "table/delta/delta_source.h"
#include "table/files/files_source.h"
#include "table/hive/hive_source.h"
#include "table/hudi/hudi_source.h"
#include "table/hudi/indexes/built_ins.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/metadata/index_definitions.h"
#include "table/iceberg/iceberg_source.h"
#include "write/files/key_index.h"
#include "write_index/built_ins.h"
#include "write_index/registry.h"

namespace lakedex {

void AddBuiltIns() {
  static std::once_flag added;
  std::call_once(added, [] {
    AddSource(hive::kFormat, hive::MakeSource());
    for (const char* format : {"jsonl", "csv", "avro", "orc", "parquet"}) AddSource(format, files::MakeSource(format));
    AddSource(kFilesFormat, files::MakeSource(""));
    AddSource(iceberg::kFormat, iceberg::MakeSource(catalog::OpenIcebergStore));
    AddSource("delta", delta::MakeSource());
    AddSource(hudi::kFormat, hudi::MakeSource());

    AddWriteIndex("simple", FileSearchIndexes(/*asks_footers=*/false));
    AddWriteIndex("bloom", FileSearchIndexes(/*asks_footers=*/true));
    AddWriteIndex("global_simple",
                  FileSearchIndexes(/*asks_footers=*/false, "hoodie.simple.index.update.partition.path"));
    AddWriteIndex("global_bloom", FileSearchIndexes(/*asks_footers=*/true, "hoodie.bloom.index.update.partition.path"));
    AddWriteIndex(kKeyIndex, MakeKeyIndex);
    AddWriteIndex("hbase", MakeHBaseIndex);
    AddWriteIndex("bucket", hudi::MakeBucketIndex);
    AddWriteIndex("consistent_bucket", hudi::MakeConsistentBucketIndex);
    AddWriteIndex(hudi::kGlobalRecordIndex, hudi::MakeRecordIndex);
    AddWriteIndex(hudi::kPartitionedRecordIndex, hudi::MakePartitionedRecordIndex);
  });
}

void RegisterSource(const std::string& format, std::shared_ptr<const Source> source) {
  AddBuiltIns();
  AddSource(format, std::move(source), /*is_built_in=*/false);
}

std::vector<std::string> SourceNames() {
  AddBuiltIns();
  return KnownSources();
}

void RegisterWriteIndex(const std::string& name, WriteIndexFactory factory) {
  AddBuiltIns();
  AddWriteIndex(name, std::move(factory));
}

std::vector<std::string> WriteIndexNames() {
  AddBuiltIns();
  return KnownWriteIndexes();
}

}  // namespace lakedex
