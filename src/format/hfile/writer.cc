#include "format/hfile/writer.h"

#include "base/bytes.h"
#include "base/errors.h"
#include "base/gzip.h"
#include "base/parallel.h"
#include "format/hadoop/writable.h"
#include "format/hfile/gzip.h"
#include "format/protobuf.h"

namespace lakedex::hfile {
namespace {

/// Hudi's own default is 1 MiB, all of which a lookup must then inflate.
constexpr size_t kBlockBytes = 64 << 10;
constexpr int64_t kSmallValueBytes = 256;
constexpr int64_t kBytesPerChecksum = 16384;
/// HBase's part of a key: no column family, the latest timestamp, and the type "put".
constexpr std::string_view kAfterRow = {"\0\x7f\xff\xff\xff\xff\xff\xff\xff\x04", 10};

std::string StoredKey(std::string_view row) {
  std::string key;
  PutBigEndian(key, static_cast<int16_t>(row.size()));
  return key.append(row).append(kAfterRow);
}

void PutIndexEntry(std::string& out, const IndexEntry& block, std::string_view key) {
  PutBigEndian(out, block.offset);
  PutBigEndian(out, static_cast<int32_t>(block.size_bytes));
  hadoop::PutText(out, key);
}

template <typename T>
std::string BigEndian(T value) {
  return std::string(BytesOf(SwapBytes(value)));
}

}  // namespace

void CheckKeyFits(std::string_view key) {
  if (key.size() > kMaxKeyBytes) {
    Reject("the key '{:.40}...' takes {} bytes, and Hudi's metadata table allows {}. Use another index.", key,
           key.size(), kMaxKeyBytes);
  }
}

std::string_view Writer::first_key() const { return data_blocks_.empty() ? std::string_view() : data_blocks_[0].key; }

void Writer::Add(std::string_view key, std::string_view value) {
  CheckKeyFits(key);
  if (cells_ > 0 && key <= last_key_) Fail(ErrorKind::kCorrupt, "the key '{}' is out of order in an HFile", key);
  if (waiting_.empty() || waiting_.back().bytes.size() >= kBlockBytes) {
    if (waiting_.size() >= ThreadCount() * 8) FlushData();
    waiting_.emplace_back();
    if (cells_ > 0) waiting_.back().bytes.reserve(kBlockBytes + (kBlockBytes / 16));
    data_blocks_.push_back({.key = std::string(key)});
  }
  std::string& block = waiting_.back().bytes;
  const size_t key_bytes = sizeof(int16_t) + key.size() + kAfterRow.size();
  const size_t start = block.size();
  block.resize(start + (2 * sizeof(int32_t)) + key_bytes + value.size() + 1);  // It ends with the sequence number, 0.
  char* at = block.data() + start;
  const auto put = [&](std::string_view bytes) { at += bytes.copy(at, bytes.size()); };
  put(BytesOf(SwapBytes(static_cast<int32_t>(key_bytes))));
  put(BytesOf(SwapBytes(static_cast<int32_t>(value.size()))));
  put(BytesOf(SwapBytes(static_cast<int16_t>(key.size()))));
  put(key);
  put(kAfterRow);
  put(value);
  last_key_ = key;
  ++waiting_.back().cells;
  waiting_.back().value_bytes += std::ssize(value);
  ++cells_;
  key_bytes_ += static_cast<int64_t>(key_bytes);
  value_bytes_ += std::ssize(value);
}

void Writer::FlushData() {
  // A large value, such as a list of files, repeats within itself, which only a general compressor finds.
  // Each block chooses alone, so that a retried task writes the same bytes whatever its threads.
  std::vector<std::string> compressed = ParallelMap(waiting_, [](const Payload& block) {
    return block.value_bytes <= block.cells * kSmallValueBytes ? GzipCells(block.bytes) : Gzip(block.bytes);
  });
  for (size_t i = 0; i < waiting_.size(); ++i) {
    const size_t number = data_blocks_.size() - waiting_.size() + i;
    const size_t raw_bytes = waiting_[i].bytes.size();
    IndexEntry entry = WriteBlock(magic::kData, std::move(compressed[i]), raw_bytes,
                                  number == 0 ? -1 : data_blocks_[number - 1].offset);
    entry.key = std::move(data_blocks_[number].key);
    data_blocks_[number] = std::move(entry);
  }
  waiting_.clear();
}

IndexEntry Writer::WriteBlock(std::string_view magic, std::string stored, size_t raw_bytes, int64_t previous) {
  // Room for checksums is left even though their type is "none".
  const int64_t checked_bytes = kBlockHeaderBytes + std::ssize(stored);
  const int64_t checksum_bytes = (checked_bytes + kBytesPerChecksum - 1) / kBytesPerChecksum * 4;
  const IndexEntry entry = {.offset = size_bytes_, .size_bytes = checked_bytes + checksum_bytes};
  if (entry.size_bytes > INT32_MAX) Fail(ErrorKind::kUnsupported, "an HFile block would take over 2 GiB");
  std::string header(magic);
  PutBigEndian(header, static_cast<int32_t>(entry.size_bytes - kBlockHeaderBytes));
  PutBigEndian(header, static_cast<int32_t>(raw_bytes));
  PutBigEndian(header, previous);
  header += '\0';
  PutBigEndian(header, static_cast<int32_t>(kBytesPerChecksum));
  PutBigEndian(header, static_cast<int32_t>(checked_bytes));
  sink_(std::move(header));
  sink_(std::move(stored));
  sink_(std::string(checksum_bytes, '\0'));
  size_bytes_ += entry.size_bytes;
  raw_bytes_ += kBlockHeaderBytes + static_cast<int64_t>(raw_bytes);
  return entry;
}

IndexEntry Writer::CompressAndWrite(std::string_view magic, std::string_view raw) {
  FlushData();
  return WriteBlock(magic, Gzip(raw), raw.size());
}

void Writer::AddMetaBlock(std::string_view name, std::string_view content) {
  meta_blocks_.emplace_back(CompressAndWrite(magic::kMeta, content)).key = name;
}

void Writer::AddPagedMetaBlock(std::string_view name, std::string_view pages) {
  FlushData();
  meta_blocks_.emplace_back(WriteBlock(magic::kMeta, GzipPages(pages), pages.size())).key = name;
}

std::string Writer::Trailer(int64_t root_offset, int64_t info_offset) const {
  protobuf::Builder message;
  message.Add(trailer::kFileInfoOffset, info_offset);
  message.Add(trailer::kRootIndexOffset, root_offset);
  message.Add(trailer::kIndexBytes, info_offset - root_offset);
  message.Add(trailer::kRawBytes, raw_bytes_);
  message.Add(trailer::kRootEntries, std::ssize(data_blocks_));
  message.Add(trailer::kMetaEntries, std::ssize(meta_blocks_));
  message.Add(trailer::kCells, cells_);
  message.Add(trailer::kIndexLevels, 1);
  message.Add(trailer::kFirstBlockOffset, data_blocks_.empty() ? -1 : 0);
  message.Add(trailer::kLastBlockOffset, data_blocks_.empty() ? -1 : data_blocks_.back().offset);
  message.Add(trailer::kComparator, "org.apache.hudi.io.storage.HoodieHBaseKVComparator");
  message.Add(trailer::kCodec, static_cast<int>(Codec::kGzip));
  std::string bytes = std::string(magic::kTrailer) + message.Delimited();
  bytes.resize(kTrailerBytes);
  bytes.back() = kVersion;
  bytes[kTrailerBytes - sizeof(int32_t)] = kVersion;  // The minor version.
  return bytes;
}

int64_t Writer::Finish(FileInfo info) {
  FlushData();
  std::string index;
  for (const IndexEntry& block : data_blocks_) PutIndexEntry(index, block, StoredKey(block.key));
  const int64_t root_offset = CompressAndWrite(magic::kRootIndex, index).offset;
  index.clear();
  for (const IndexEntry& block : meta_blocks_) PutIndexEntry(index, block, block.key);
  CompressAndWrite(magic::kRootIndex, index);

  info["KEY_VALUE_VERSION"] = BigEndian<int32_t>(1);
  info["MAX_MEMSTORE_TS_KEY"] = BigEndian<int64_t>(0);
  info["hfile.AVG_KEY_LEN"] = BigEndian(static_cast<int32_t>(key_bytes_ / std::max<int64_t>(cells_, 1)));
  info["hfile.AVG_VALUE_LEN"] = BigEndian(static_cast<int32_t>(value_bytes_ / std::max<int64_t>(cells_, 1)));
  info["hfile.CREATE_TIME_TS"] = BigEndian<int64_t>(0);  // Two attempts at a task must write the same bytes.
  if (cells_ > 0) info["hfile.LASTKEY"] = StoredKey(last_key_);
  protobuf::Builder message;
  for (const auto& [name, value] : info) {
    protobuf::Builder pair;
    pair.Add(1, name);
    pair.Add(2, value);
    message.Add(1, pair);
  }
  const int64_t info_offset =
      CompressAndWrite(magic::kFileInfo, std::string(magic::kProtobuf) + message.Delimited()).offset;
  sink_(Trailer(root_offset, info_offset));
  return size_bytes_ + kTrailerBytes;
}

}  // namespace lakedex::hfile
