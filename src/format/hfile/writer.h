#pragma once

#include <functional>
#include <vector>

#include "format/hfile/spec.h"

namespace lakedex::hfile {

/// Throws if the key is too long.
void CheckKeyFits(std::string_view key);

/// Writes an HFile front to back: first the cells, then any meta blocks, then Finish().
/// It is always gzip, whose checksums are the only ones that Hudi's reader verifies.
class Writer {
 public:
  using Sink = std::function<void(std::string bytes)>;

  explicit Writer(Sink sink) : sink_(std::move(sink)) {}

  /// Keys must ascend.
  void Add(std::string_view key, std::string_view value);
  /// Names must ascend.
  void AddMetaBlock(std::string_view name, std::string_view content);
  /// `pages` is one or more whole pages; see Reader::ReadPages().
  void AddPagedMetaBlock(std::string_view name, std::string_view pages);
  /// Gives the file's size.
  int64_t Finish(FileInfo info);

  int64_t cells() const { return cells_; }
  std::string_view first_key() const;
  std::string_view last_key() const { return last_key_; }

 private:
  struct Payload {
    std::string bytes;
    int64_t cells = 0;
    int64_t value_bytes = 0;
  };

  void FlushData();
  IndexEntry WriteBlock(std::string_view magic, std::string stored, size_t raw_bytes, int64_t previous = -1);
  IndexEntry CompressAndWrite(std::string_view magic, std::string_view raw);
  std::string Trailer(int64_t root_offset, int64_t info_offset) const;

  Sink sink_;
  int64_t size_bytes_ = 0;
  int64_t raw_bytes_ = 0;
  int64_t cells_ = 0;
  int64_t key_bytes_ = 0;
  int64_t value_bytes_ = 0;
  std::string last_key_;
  std::vector<Payload> waiting_;  ///< Of the last of `data_blocks_`, to be compressed together.
  std::vector<IndexEntry> data_blocks_;
  std::vector<IndexEntry> meta_blocks_;
};

}  // namespace lakedex::hfile
