#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "format/hfile/spec.h"
#include "storage/storage.h"

namespace lakedex::hfile {

/// An open HFile. Opening it reads neither data nor the data index. Thread-safe.
class Reader {
 public:
  /// The views last until the call returns.
  using Visitor = std::function<void(std::string_view key, std::string_view value)>;

  /// For an HFile that takes up this range of `file`.
  Reader(std::shared_ptr<InputFile> file, int64_t offset, int64_t size_bytes);

  int64_t cells() const { return cells_; }
  const FileInfo& info() const { return info_; }

  /// Visits every cell, in order.
  void Scan(const Visitor& visit) const;
  /// Visits, in order, the cells of just those blocks that could hold one of `keys`, or a key that starts with one.
  void ScanNear(std::span<const std::string_view> keys, const Visitor& visit, bool are_prefixes = false) const;

  std::optional<std::string> ReadMetaBlock(std::string_view name) const;
  /// For a block from Writer::AddPagedMetaBlock(): visits each of `pages`, which are ascending and distinct.
  void ReadPages(std::string_view name, std::span<const int64_t> pages,
                 const std::function<void(int64_t page, std::string_view bytes)>& visit) const;

 private:
  BufferPtr Read(int64_t offset, int64_t length) const;
  /// The payload of the block at `offset`, and where the next block starts.
  std::pair<BufferPtr, int64_t> ReadBlock(int64_t offset, std::string_view magic) const;
  std::vector<IndexEntry> ReadRootIndex() const;
  std::vector<IndexEntry> Descend(std::span<const IndexEntry> entries, int64_t levels_below) const;
  void ScanBlocks(std::span<const IndexEntry> blocks, const Visitor& visit) const;

  std::shared_ptr<InputFile> file_;
  int64_t offset_;
  int64_t size_bytes_;
  Codec codec_ = Codec::kNone;
  int64_t cells_ = 0;
  int64_t root_offset_ = 0;
  int64_t root_entries_ = 0;
  int64_t index_levels_ = 0;
  bool has_sequence_numbers_ = false;
  std::vector<IndexEntry> meta_blocks_;
  FileInfo info_;
};

}  // namespace lakedex::hfile
