#pragma once

#include "write_index/registry.h"

/// One maker for each of Hudi's indexes. registry.cc gives them their names.
namespace lakedex {

std::unique_ptr<WriteIndex> MakeSimpleIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakeBloomIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakeGlobalSimpleIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakeGlobalBloomIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakeBucketIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakeConsistentBucketIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakeRecordIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakePartitionedRecordIndex(const hudi::Snapshot& table, const Options& options);
std::unique_ptr<WriteIndex> MakeHBaseIndex(const hudi::Snapshot& table, const Options& options);

}  // namespace lakedex
