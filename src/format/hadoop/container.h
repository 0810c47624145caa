#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/hadoop/codec.h"
#include "lakedex/options.h"

/// What sequence and RC files share: the header, and a marker that may stand before any record or block.
namespace lakedex::hadoop {

inline constexpr std::string_view kSyncEscape = "\xff\xff\xff\xff";
inline constexpr int64_t kSyncBytes = 16;

struct FileHeader {
  /// Throws unless the file is a SequenceFile of version 6 or an RCFile.
  static FileHeader Read(InputFile& file);

  /// How many of these bytes, which start a record or a block, are a marker. Throws if it is not this file's.
  int64_t MarkerBytes(std::string_view start) const;

  std::string value_class;  ///< Empty in an RCFile that is not of the oldest kind.
  std::optional<Codec> codec;
  bool has_blocks = false;
  Options metadata;
  std::string sync;
  int64_t size_bytes = 0;
};

/// Up to `length` bytes; fewer at the end of the file.
BufferPtr ReadUpTo(InputFile& file, int64_t offset, int64_t length);

/// `stored` itself if there is no codec. What it makes is added to `owners`.
std::string_view Expand(const std::optional<Codec>& codec, std::string_view stored, std::vector<BufferPtr>& owners);

}  // namespace lakedex::hadoop
