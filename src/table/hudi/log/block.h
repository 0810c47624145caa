#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/storage.h"

/// A log file is a series of blocks, each with a type, a header and content. This is their framing.
namespace lakedex::hudi {

enum class BlockType : uint8_t {
  kCommand = 0,
  kDelete = 1,
  kAvroData = 3,
  kHFileData = 4,
  kParquetData = 5,
  kChanges = 6
};

enum class HeaderKey : uint8_t {
  kInstant,
  kTargetInstant,
  kSchema,
  kCommand,
  kCompactedInstants,
  kPositions,
  kBlockIdentifier,
  kIsPartial,
  kPositionsInstant
};

using BlockHeader = std::map<HeaderKey, std::string>;

/// A stored block. Its content is read when asked for.
struct LogBlock {
  /// Empty if the header lacks the key.
  std::string_view Header(HeaderKey key) const;
  std::string_view instant() const { return Header(HeaderKey::kInstant); }
  BufferPtr ReadContent() const { return ReadRange(*file, content_offset, content_bytes); }

  BlockType type = BlockType::kCommand;
  BlockHeader header;
  std::string location;  ///< Of the file, for messages.
  std::shared_ptr<InputFile> file;
  int64_t content_offset = 0;
  int64_t content_bytes = 0;
};

/// A block to write.
struct NewBlock {
  BlockType type = BlockType::kCommand;
  BlockHeader header;
  std::vector<BufferPtr> content;
};

/// A failed write may leave a torn block, which is skipped. But if `is_committed(offset)` of it, rows have been lost,
/// and this throws.
std::vector<LogBlock> ReadLogFile(const Storage& table, const std::string& path,
                                  const std::function<bool(int64_t offset)>& is_committed);

/// Creates the file, and gives its size. The caller syncs it.
int64_t WriteLogFile(Storage& table, const std::string& path, std::span<const NewBlock> blocks);

}  // namespace lakedex::hudi
