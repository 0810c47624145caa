#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>

#include "table/hudi/metadata/metadata_table.h"
#include "table/hudi/metadata/record_schema.h"
#include "table/hudi/metadata/stats_record.h"

/// The records of Spark's indexes: statistics, bloom filters and secondary keys. Whichever release wrote one, its value
/// is given in the form of MetadataRecordSchema().
namespace lakedex::hudi {

std::string EncodeStats(RecordType type, const StatsRecord& record);
/// `filter` is as a base file's footer has it. A record without one deletes the file's filter.
std::string EncodeFilter(std::string_view filter_type, std::string_view instant, std::string_view filter);
std::string EncodeSecondaryEntry();

/// Visits the records of one file group in key order. It streams the largest layer and holds the others in memory.
void ScanRecords(std::span<const Layer> layers, const hfile::Reader::Visitor& visit);

/// The records of one file group that have one of the keys, or whose keys start with one.
std::map<std::string, std::string> FindRecords(std::span<const Layer> layers, std::span<const std::string> keys,
                                               bool are_prefixes = false);

/// Those of the keys that an index of statistics has.
std::map<std::string, StatsRecord> FindStats(const MetadataTable& table, const std::string& index,
                                             std::span<const std::string> keys);

}  // namespace lakedex::hudi
