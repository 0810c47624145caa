#include "table/hudi/layout/file_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "table/hudi/layout/properties.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kToken = "0-0-0";

constexpr std::string_view kChangeLogSuffix = ".cdc";
constexpr size_t kDateDigits = 8;
constexpr size_t kTimeDigits = 9;

/// A token is three numbers of 32 bits. Ours are zero, the writer's date and its time of day.
std::string WriterOf(std::string_view token) {
  const std::vector<std::string_view> parts = Split(token, '-');
  if (parts.size() != 3 || parts[1].size() != kDateDigits || parts[2].size() != kTimeDigits) return "";
  return std::string(parts[1]).append(parts[2]);
}

/// .<file id>_<instant>.log.<version>[_<token>]
std::optional<FileName> ParseLogName(std::string_view name) {
  constexpr std::string_view kInfix = ".log.";
  const size_t infix = name.rfind(kInfix);
  if (infix == std::string_view::npos || infix == 0) return std::nullopt;
  const std::string_view stem = name.substr(1, infix - 1);
  const size_t split = stem.rfind('_');
  const std::vector<std::string_view> tail = Split(name.substr(infix + kInfix.size()), '_');
  const bool has_suffix = tail.back().find('.') != std::string_view::npos;  // .cdc or .crc
  if (split == std::string_view::npos || has_suffix || !IsDigits(tail[0]) || !IsDigits(stem.substr(split + 1)))
    return std::nullopt;
  return FileName{.file_id = std::string(stem.substr(0, split)),
                  .instant = std::string(stem.substr(split + 1)),
                  .token = std::string(tail.size() > 1 ? tail[1] : ""),
                  .is_log = true,
                  .log_version = static_cast<int>(ParseInteger(tail[0]).value_or(0)),
                  .writer = WriterOf(tail.back())};
}

}  // namespace

std::optional<FileName> ParseFileName(std::string_view name) {
  if (name.starts_with('.')) return ParseLogName(name);
  if (!name.ends_with(".parquet") && !name.ends_with(".hfile") && !name.ends_with(".orc")) return std::nullopt;
  const std::vector<std::string_view> parts = Split(name.substr(0, name.rfind('.')), '_');
  if (parts.size() != 3 || !IsDigits(parts[2])) return std::nullopt;
  return FileName{.file_id = std::string(parts[0]), .instant = std::string(parts[2]), .token = std::string(parts[1])};
}

std::optional<FileName> ParseChangeLogName(std::string_view name) {
  if (!name.starts_with('.') || !name.ends_with(kChangeLogSuffix)) return std::nullopt;
  return ParseLogName(name.substr(0, name.size() - kChangeLogSuffix.size()));
}

std::string ChangeLogName(std::string_view file_id, std::string_view instant) {
  return LogFileName(file_id, instant).append(kChangeLogSuffix);
}

bool IsOurFile(std::string_view name) {
  const std::optional<FileName> parsed = ParseFileName(name);
  return parsed && (parsed->token == kToken || !parsed->writer.empty());
}

std::string BaseFileName(std::string_view file_id, std::string_view instant) {
  return fmt::format("{}_{}_{}.parquet", file_id, kToken, instant);
}

std::string NewHFileName(std::string_view file_id, std::string_view instant) {
  return fmt::format("{}_0-0-{}_{}.hfile", file_id, Random31Bits(), instant);
}

std::string LogFileName(std::string_view file_id, std::string_view instant) {
  return fmt::format(".{}_{}.log.1_{}", file_id, instant, kToken);
}

std::string SliceLogName(std::string_view file_id, std::string_view slice_instant, int version,
                         std::string_view writer) {
  return fmt::format(".{}_{}.log.{}_0-{}-{}", file_id, slice_instant, version, writer.substr(0, kDateDigits),
                     writer.substr(kDateDigits, kTimeDigits));
}

std::string NewFileId() {
  const std::string uuid = RandomUuid();
  return uuid.starts_with("0000") ? NewFileId() : uuid + "-0";  // Such a start would pass for a bucket's number.
}

std::string PartitionMarkerContent(std::string_view partition, std::string_view instant) {
  const auto depth = partition.empty() ? 0 : std::ranges::count(partition, '/') + 1;
  return FormatProperties({{"commitTime", std::string(instant)}, {"partitionDepth", std::to_string(depth)}});
}

}  // namespace lakedex::hudi
