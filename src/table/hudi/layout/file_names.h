#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lakedex::hudi {

/// Makes a folder a partition.
inline constexpr std::string_view kPartitionMarker = ".hoodie_partition_metadata";

struct FileName {
  std::string file_id;
  std::string instant;  ///< Of its writer; but a log of table version 6 has that of its slice.
  std::string token;    ///< Tells apart the attempts of a Spark task.
  bool is_log = false;
  int log_version = 0;
  std::string writer;  ///< The instant that wrote a log of version 6, if its name is from SliceLogName().
};

/// Absent for anything but a base file or a log that holds rows.
std::optional<FileName> ParseFileName(std::string_view name);

/// A change log lists the rows in which the base file of its instant differs from the one before.
std::optional<FileName> ParseChangeLogName(std::string_view name);
std::string ChangeLogName(std::string_view file_id, std::string_view instant);

/// Whether lakedex, and not Spark or Flink, named the base file or log.
bool IsOurFile(std::string_view name);

std::string BaseFileName(std::string_view file_id, std::string_view instant);
/// Its token is random. A metadata table that is built again repeats its instants, and a running Spark caches HFile
/// blocks by their path.
std::string NewHFileName(std::string_view file_id, std::string_view instant);
std::string LogFileName(std::string_view file_id, std::string_view instant);
/// For table version 6. The token holds `writer`, so that two writers never choose one name.
std::string SliceLogName(std::string_view file_id, std::string_view slice_instant, int version,
                         std::string_view writer);
std::string NewFileId();

std::string PartitionMarkerContent(std::string_view partition, std::string_view instant);

}  // namespace lakedex::hudi
