#include "format/hfile/reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "format/hadoop/writable.h"
#include "format/hfile/gzip.h"
#include "format/protobuf.h"
#include "storage/prefetch.h"

namespace lakedex::hfile {
namespace {

constexpr int64_t kMaxIndexLevels = 16;

int64_t ReadHadoopNumber(ByteReader& in) {
  const int64_t value = hadoop::ReadVLong(in);
  if (value < 0) Fail(ErrorKind::kCorrupt, "an HFile holds a negative length");
  return value;
}

/// A stored key starts with the row, which is all that Hudi uses of it.
std::string_view RowOf(std::string_view stored_key) {
  ByteReader in(stored_key);
  return in.Take(in.BigEndian<uint16_t>());
}

std::vector<IndexEntry> ParseRoot(std::string_view payload, int64_t count) {
  std::vector<IndexEntry> entries;
  for (ByteReader in(payload); count > 0; --count) {
    IndexEntry& entry = entries.emplace_back();
    entry.offset = in.BigEndian<int64_t>();
    entry.size_bytes = in.BigEndian<uint32_t>();
    entry.key = in.Take(ReadHadoopNumber(in));
  }
  return entries;
}

/// count | where each entry starts, and the last one ends | entries
void ParseIndexBlock(std::string_view payload, std::vector<IndexEntry>& entries) {
  ByteReader in(payload);
  const uint64_t count = in.BigEndian<uint32_t>();
  ByteReader bounds(in.Take((count + 1) * sizeof(uint32_t)));
  for (auto start = bounds.BigEndian<uint32_t>(); !bounds.done();) {
    const auto end = bounds.BigEndian<uint32_t>();
    ByteReader stored(in.Take(end - std::exchange(start, end)));
    IndexEntry& entry = entries.emplace_back();
    entry.offset = stored.BigEndian<int64_t>();
    entry.size_bytes = stored.BigEndian<uint32_t>();
    entry.key = RowOf(stored.rest());
  }
}

FileInfo ParseFileInfo(std::string_view payload) {
  ByteReader in(payload);
  if (in.Take(magic::kProtobuf.size()) != magic::kProtobuf) Fail(ErrorKind::kCorrupt, "an HFile's info is damaged");
  FileInfo info;
  for (const protobuf::Message& pair : protobuf::Message(in.Take(in.Varint())).Children(1)) {
    info.emplace(pair.Bytes(1), pair.Bytes(2));
  }
  return info;
}

std::vector<IndexEntry> Covering(std::vector<IndexEntry> entries, std::span<const std::string_view> keys,
                                 bool are_prefixes) {
  std::vector<bool> is_wanted(entries.size());
  for (const std::string_view key : keys) {
    auto after = std::ranges::upper_bound(entries, key, {}, &IndexEntry::key);
    if (after != entries.begin()) is_wanted[after - entries.begin() - 1] = true;
    for (; are_prefixes && after != entries.end() && after->key.starts_with(key); ++after)
      is_wanted[after - entries.begin()] = true;
  }
  std::vector<IndexEntry> wanted;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (is_wanted[i]) wanted.push_back(std::move(entries[i]));
  }
  return wanted;
}

std::shared_ptr<const void> PrefetchBlocks(InputFile& file, int64_t start, std::span<const IndexEntry> blocks) {
  std::vector<arrow::io::ReadRange> ranges;
  for (const IndexEntry& block : blocks) {
    if (block.offset >= 0 && block.offset < INT64_MAX - start)
      ranges.push_back({start + block.offset, block.size_bytes});
  }
  return Prefetch(file, ranges);
}

}  // namespace

Reader::Reader(std::shared_ptr<InputFile> file, int64_t offset, int64_t size_bytes)
    : file_(std::move(file)), offset_(offset), size_bytes_(size_bytes) {
  const BufferPtr tail = Read(size_bytes_ - kTrailerBytes, kTrailerBytes);
  ByteReader in{std::string_view(*tail)};
  if (in.Take(magic::kTrailer.size()) != magic::kTrailer || in.rest().back() != kVersion) {
    Fail(ErrorKind::kCorrupt, "it does not end as an HFile of version {} does; it may be cut short", kVersion);
  }
  const protobuf::Message message(in.Take(in.Varint()));
  const auto number = [&](int field) { return static_cast<int64_t>(message.Number(field)); };
  codec_ = static_cast<Codec>(number(trailer::kCodec));
  if (codec_ != Codec::kGzip && codec_ != Codec::kNone) {
    Fail(ErrorKind::kUnsupported, "it uses HFile codec number {}. Set hoodie.hfile.compression.algorithm=GZ in Spark.",
         number(trailer::kCodec));
  }
  cells_ = number(trailer::kCells);
  root_offset_ = number(trailer::kRootIndexOffset);
  root_entries_ = number(trailer::kRootEntries);
  index_levels_ = number(trailer::kIndexLevels);
  if (index_levels_ < 1 || index_levels_ > kMaxIndexLevels || (cells_ == 0) != (root_entries_ == 0)) {
    Fail(ErrorKind::kCorrupt, "an HFile's trailer is damaged");
  }

  const BufferPtr root_header = Read(root_offset_, kBlockHeaderBytes);
  const auto root_bytes =
      ByteReader(std::string_view(*root_header).substr(magic::kRootIndex.size())).BigEndian<uint32_t>();
  const auto [meta_index, info_offset] = ReadBlock(root_offset_ + kBlockHeaderBytes + root_bytes, magic::kRootIndex);
  meta_blocks_ = ParseRoot(std::string_view(*meta_index), number(trailer::kMetaEntries));
  info_ = ParseFileInfo(std::string_view(*ReadBlock(info_offset, magic::kFileInfo).first));
  const auto cell_version = info_.find("KEY_VALUE_VERSION");
  has_sequence_numbers_ = cell_version == info_.end() || cell_version->second.ends_with('\1');
}

BufferPtr Reader::Read(int64_t offset, int64_t length) const {
  if (offset < 0 || length > size_bytes_ - offset) {
    Fail(ErrorKind::kCorrupt, "an HFile of {} bytes refers to {} at offset {}", size_bytes_, length, offset);
  }
  return ReadRange(*file_, offset_ + offset, length);
}

/// magic | size with checksums | raw size | previous block | checksum type | bytes a checksum | size with header
std::pair<BufferPtr, int64_t> Reader::ReadBlock(int64_t offset, std::string_view magic) const {
  const BufferPtr header = Read(offset, kBlockHeaderBytes);
  ByteReader in{std::string_view(*header)};
  if (in.Take(magic.size()) != magic) Fail(ErrorKind::kCorrupt, "the HFile block at byte {} is damaged", offset);
  const int64_t next = offset + kBlockHeaderBytes + in.BigEndian<uint32_t>();
  const int64_t raw_bytes = in.BigEndian<uint32_t>();
  in.Take(in.rest().size() - sizeof(uint32_t));
  const BufferPtr stored = Read(offset + kBlockHeaderBytes, in.BigEndian<uint32_t>() - kBlockHeaderBytes);
  if (codec_ == Codec::kGzip) return {GunzipBlock(std::string_view(*stored), raw_bytes), next};
  if (stored->size() != raw_bytes) Fail(ErrorKind::kCorrupt, "the HFile block at byte {} is damaged", offset);
  return {stored, next};
}

std::vector<IndexEntry> Reader::ReadRootIndex() const {
  std::vector<IndexEntry> entries =
      ParseRoot(std::string_view(*ReadBlock(root_offset_, magic::kRootIndex).first), root_entries_);
  for (IndexEntry& entry : entries) entry.key = std::string(RowOf(entry.key));
  return entries;
}

std::vector<IndexEntry> Reader::Descend(std::span<const IndexEntry> entries, int64_t levels_below) const {
  const auto fetched = PrefetchBlocks(*file_, offset_, entries);
  std::vector<IndexEntry> below;
  for (const IndexEntry& entry : entries) {
    const std::string_view magic = levels_below == 1 ? magic::kLeafIndex : magic::kInnerIndex;
    ParseIndexBlock(std::string_view(*ReadBlock(entry.offset, magic).first), below);
    if (std::ssize(below) > size_bytes_ / kBlockHeaderBytes) Fail(ErrorKind::kCorrupt, "an HFile's index is damaged");
  }
  return below;
}

/// Each cell is: key size | value size | key | value | sequence number
void Reader::ScanBlocks(std::span<const IndexEntry> blocks, const Visitor& visit) const {
  const size_t blocks_at_once = std::max<size_t>(ThreadCount() * 8, IsRemote(*file_) ? 64 : 0);
  while (!blocks.empty()) {
    auto some = blocks.first(std::min(blocks.size(), blocks_at_once));
    blocks = blocks.subspan(some.size());
    const auto fetched = PrefetchBlocks(*file_, offset_, some);
    const auto read = [&](const IndexEntry& block) { return ReadBlock(block.offset, magic::kData).first; };
    for (const BufferPtr& payload : ParallelMap(some, read)) {
      for (ByteReader in{std::string_view(*payload)}; !in.done();) {
        const auto key_bytes = in.BigEndian<uint32_t>();
        const auto value_bytes = in.BigEndian<uint32_t>();
        const std::string_view key = RowOf(in.Take(key_bytes));
        visit(key, in.Take(value_bytes));
        if (has_sequence_numbers_) ReadHadoopNumber(in);
      }
    }
  }
}

void Reader::Scan(const Visitor& visit) const {
  std::vector<IndexEntry> entries = ReadRootIndex();
  for (int64_t below = index_levels_ - 1; below > 0; --below) entries = Descend(entries, below);
  int64_t seen = 0;
  ScanBlocks(entries, [&](std::string_view key, std::string_view value) {
    ++seen;
    visit(key, value);
  });
  if (seen != cells_) Fail(ErrorKind::kCorrupt, "an HFile holds {} cells and claims {}", seen, cells_);
}

void Reader::ScanNear(std::span<const std::string_view> keys, const Visitor& visit, bool are_prefixes) const {
  std::vector<IndexEntry> entries = Covering(ReadRootIndex(), keys, are_prefixes);
  for (int64_t below = index_levels_ - 1; below > 0; --below)
    entries = Covering(Descend(entries, below), keys, are_prefixes);
  ScanBlocks(entries, visit);
}

std::optional<std::string> Reader::ReadMetaBlock(std::string_view name) const {
  const auto block = std::ranges::find(meta_blocks_, name, &IndexEntry::key);
  if (block == meta_blocks_.end()) return std::nullopt;
  return ReadBlock(block->offset, magic::kMeta).first->ToString();
}

void Reader::ReadPages(std::string_view name, std::span<const int64_t> pages,
                       const std::function<void(int64_t, std::string_view)>& visit) const {
  constexpr int64_t kPagesAtOnce = 48;  // They stay in the cache until they are visited.
  constexpr int64_t kMaxGap = 2;        // Copying this many pages costs about as much as another request.
  if (pages.empty()) return;
  const auto block = std::ranges::find(meta_blocks_, name, &IndexEntry::key);
  constexpr int64_t kStride = kStoredHeaderBytes + kPageBytes;
  constexpr int64_t kStart = kBlockHeaderBytes + kGzipHeader.size() + kStoredHeaderBytes;
  if (block == meta_blocks_.end() || block->offset < 0 || block->offset > size_bytes_ - block->size_bytes ||
      pages.back() >= block->size_bytes / kStride) {
    Fail(ErrorKind::kCorrupt, "the HFile block '{}' is missing or cut short", name);
  }
  std::vector<arrow::io::ReadRange> ranges;
  for (const int64_t page : IsRemote(*file_) ? pages : pages.first(0))
    ranges.push_back({offset_ + block->offset + kStart + (page * kStride), kPageBytes});
  const auto fetched = Prefetch(*file_, ranges);
  const BufferPtr buffer = Unwrap(arrow::AllocateBuffer(kPagesAtOnce * kStride));
  while (!pages.empty()) {
    size_t count = 1;
    while (count < pages.size() && pages[count] - pages[count - 1] <= kMaxGap + 1 &&
           pages[count] - pages[0] < kPagesAtOnce) {
      ++count;
    }
    const int64_t length = ((pages[count - 1] - pages[0]) * kStride) + kPageBytes;
    const int64_t at = offset_ + block->offset + kStart + (pages[0] * kStride);
    if (Unwrap(file_->ReadAt(at, length, buffer->mutable_data())) != length) {
      Fail(ErrorKind::kCorrupt, "it was cut short while being read");
    }
    for (const int64_t page : pages.first(count)) {
      visit(page, std::string_view(*buffer).substr((page - pages[0]) * kStride, kPageBytes));
    }
    pages = pages.subspan(count);
  }
}

}  // namespace lakedex::hfile
