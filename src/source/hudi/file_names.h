#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lakedex::hudi {

/// Makes a folder a partition.
inline constexpr std::string_view kPartitionMarker = ".hoodie_partition_metadata";

struct FileName {
  std::string file_id;
  std::string instant;
  std::string token;  ///< Tells apart the attempts of a Spark task.
  bool is_log = false;
  int log_version = 0;
};

/// Absent for anything but a base file or a log that holds rows.
std::optional<FileName> ParseFileName(std::string_view name);

std::string BaseFileName(std::string_view file_id, std::string_view instant, std::string_view extension = "parquet");
std::string LogFileName(std::string_view file_id, std::string_view instant);
std::string NewFileId();

std::string PartitionMarkerContent(std::string_view partition, std::string_view instant);

}  // namespace lakedex::hudi
