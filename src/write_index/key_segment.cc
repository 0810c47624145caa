#include "write_index/key_segment.h"

#include <arrow/buffer.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "base/bytes.h"
#include "base/errors.h"
#include "base/parallel.h"
#include "storage/prefetch.h"

namespace lakedex {
namespace {

using Range = arrow::io::ReadRange;

constexpr std::string_view kSegmentMagic = "LDXKEYS";
constexpr char kSegmentVersion = 1;
constexpr int64_t kEntryBytes = sizeof(KeyEntry);

/// One for each bucket, and one more at the end. A bucket ends where the next one starts.
struct Slot {
  uint32_t first_entry = 0;
  uint32_t checksum = 0;
};
constexpr int64_t kSlotBytes = sizeof(Slot);

struct Trailer {
  uint64_t header_bytes = 0;
  uint64_t header_checksum = 0;
  std::array<char, kSegmentMagic.size()> magic{};
  char version = kSegmentVersion;
};

/// A bucket then has 32 to 64 entries on average.
int BucketBits(int64_t rows) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(rows) / 64)); }

/// The seed ties the entries to their bucket, so that a damaged slot is noticed too.
uint32_t ChecksumOf(std::span<const KeyEntry> entries, uint64_t bucket) {
  return static_cast<uint32_t>(XXH3_64bits_withSeed(entries.data(), entries.size_bytes(), bucket));
}

template <typename T>
std::string_view BytesOfAll(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

/// Shows `visit` the bytes of each range. Those that lie close together are read as one.
void VisitRanges(InputFile& file, std::span<const Range> ranges,
                 const std::function<void(size_t, std::string_view)>& visit) {
  constexpr int64_t kMaxGapBytes = 4 << 10;
  constexpr int64_t kMaxReadBytes = 128 << 10;
  const auto fetched = Prefetch(file, ranges);
  for (size_t next = 0; next < ranges.size();) {
    const int64_t start = ranges[next].offset;
    int64_t end = start;
    size_t last = next;
    for (; last < ranges.size() && ranges[last].offset >= start && ranges[last].offset <= end + kMaxGapBytes &&
           end - start < kMaxReadBytes;
         ++last)
      end = std::max(end, ranges[last].offset + ranges[last].length);
    const BufferPtr bytes = ReadRange(file, start, end - start);
    for (; next < last; ++next)
      visit(next, std::string_view(*bytes).substr(ranges[next].offset - start, ranges[next].length));
  }
}

/// Puts the entries in the order of their buckets, which are `count` from `first_bucket` on, and gives a slot for each.
std::vector<Slot> SortIntoBuckets(std::vector<KeyEntry>& entries, int bits, uint64_t first_bucket, size_t count) {
  const auto bucket_of = [&](const KeyEntry& entry) { return PrefixOf(entry.hash, bits) - first_bucket; };
  std::vector<uint32_t> ends(count);
  for (const KeyEntry& entry : entries) ++ends[bucket_of(entry)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<KeyEntry> sorted(entries.size());
  for (const KeyEntry& entry : entries) sorted[ends[bucket_of(entry)]++] = entry;
  entries = std::move(sorted);
  std::vector<Slot> slots;
  for (uint32_t start = 0; const uint32_t end : ends) {
    slots.push_back({start, ChecksumOf(std::span(entries).subspan(start, end - start), first_bucket + slots.size())});
    start = end;
  }
  return slots;
}

}  // namespace

KeyEntry KeyEntry::Of(std::string_view key, uint64_t seed) {
  const XXH128_hash_t hash = XXH3_128bits_withSeed(key.data(), key.size(), seed);
  return {hash.high64, static_cast<uint32_t>(hash.low64)};
}

int64_t SegmentHeader::rows() const {
  return std::transform_reduce(files.begin(), files.end(), int64_t{0}, std::plus(), std::mem_fn(&KeyedFile::rows));
}

KeySegment::KeySegment(std::shared_ptr<InputFile> file) : file_(std::move(file)) {
  const int64_t trailer_at = Unwrap(file_->GetSize()) - static_cast<int64_t>(sizeof(Trailer));
  if (trailer_at < 0) Fail(ErrorKind::kCorrupt, "it is cut short");
  const auto trailer = Load<Trailer>(ReadRange(*file_, trailer_at, sizeof(Trailer))->data_as<char>());
  if (!std::ranges::equal(trailer.magic, kSegmentMagic) || trailer.header_bytes > static_cast<uint64_t>(trailer_at))
    Fail(ErrorKind::kCorrupt, "it is cut short");
  if (trailer.version != kSegmentVersion) Fail(ErrorKind::kUnsupported, "a later release of lakedex wrote it");
  const int64_t header_at = trailer_at - static_cast<int64_t>(trailer.header_bytes);
  const BufferPtr stored = ReadRange(*file_, header_at, trailer_at - header_at);
  if (XXH3_64bits(stored->data(), stored->size()) != trailer.header_checksum)
    Fail(ErrorKind::kCorrupt, "its header is damaged");
  header_ = nlohmann::json::from_cbor(std::string_view(*stored));
  for (const KeyedFile& covered : header_.files)
    first_rows_.push_back(first_rows_.back() + std::clamp<int64_t>(covered.rows, 0, kMaxSegmentRows));
  bits_ = BucketBits(first_rows_.back());
  if (header_at != first_rows_.back() * kEntryBytes + ((int64_t{1} << bits_) + 1) * kSlotBytes)
    Fail(ErrorKind::kCorrupt, "its size does not match its header");
}

std::pair<size_t, int64_t> KeySegment::PlaceOf(const KeyEntry& entry) const {
  const auto next = std::ranges::upper_bound(first_rows_, entry.row);
  if (next == first_rows_.end()) Fail(ErrorKind::kCorrupt, "an entry lies beyond its files");
  return {next - first_rows_.begin() - 1, entry.row - *(next - 1)};
}

void KeySegment::VisitBuckets(std::span<const uint64_t> buckets, const BucketVisitor& visit) const {
  const int64_t rows = first_rows_.back();
  std::vector<Range> ranges;
  for (const uint64_t bucket : buckets)
    ranges.push_back({rows * kEntryBytes + static_cast<int64_t>(bucket) * kSlotBytes, 2 * kSlotBytes});
  std::vector<uint32_t> checksums(buckets.size());
  VisitRanges(*file_, std::vector(ranges), [&](size_t i, std::string_view bytes) {
    const auto [slot, next] = Load<std::array<Slot, 2>>(bytes.data());
    if (slot.first_entry > next.first_entry || next.first_entry > rows) Fail(ErrorKind::kCorrupt, "it is damaged");
    ranges[i] = {slot.first_entry * kEntryBytes, (next.first_entry - slot.first_entry) * kEntryBytes};
    checksums[i] = slot.checksum;
  });
  std::vector<KeyEntry> entries;
  VisitRanges(*file_, ranges, [&](size_t i, std::string_view bytes) {
    entries.resize(bytes.size() / kEntryBytes);
    std::ranges::copy(bytes, reinterpret_cast<char*>(entries.data()));
    if (ChecksumOf(entries, buckets[i]) != checksums[i]) Fail(ErrorKind::kCorrupt, "it is damaged");
    visit(buckets[i], entries);
  });
}

std::vector<std::pair<uint32_t, KeyEntry>> KeySegment::Find(std::span<const KeyEntry> wanted) const {
  constexpr size_t kKeysPerTask = 2048;
  std::vector<std::span<const KeyEntry>> tasks;
  for (size_t first = 0; first < wanted.size(); first += kKeysPerTask)
    tasks.push_back(wanted.subspan(first, std::min(kKeysPerTask, wanted.size() - first)));
  return Flatten(ParallelMap(tasks, [&](std::span<const KeyEntry> keys) {
    std::vector<uint64_t> buckets;
    for (const KeyEntry& key : keys) buckets.push_back(PrefixOf(key.hash, bits_));
    buckets.erase(std::ranges::unique(buckets).begin(), buckets.end());
    std::vector<std::pair<uint32_t, KeyEntry>> found;
    VisitBuckets(buckets, [&](uint64_t bucket, std::span<const KeyEntry> entries) {
      for (; !keys.empty() && PrefixOf(keys[0].hash, bits_) == bucket; keys = keys.subspan(1)) {
        for (const KeyEntry& entry : entries) {
          if (entry.hash == keys[0].hash && entry.more_hash == keys[0].more_hash)
            found.emplace_back(keys[0].row, entry);
        }
      }
    });
    return found;
  }));
}

std::vector<KeyEntry> KeySegment::Read(uint64_t prefix, int bits) const {
  std::vector<uint64_t> buckets(size_t{1} << std::max(bits_ - bits, 0));
  std::iota(buckets.begin(), buckets.end(), bits <= bits_ ? prefix << (bits_ - bits) : prefix >> (bits - bits_));
  std::vector<KeyEntry> found;
  VisitBuckets(buckets, [&](uint64_t /*bucket*/, std::span<const KeyEntry> entries) {
    std::ranges::copy_if(entries, std::back_inserter(found),
                         [&](const KeyEntry& entry) { return PrefixOf(entry.hash, bits) == prefix; });
  });
  return found;
}

void WriteKeySegment(OutputFile& out, const SegmentHeader& header, int64_t held_rows,
                     const std::function<std::vector<KeyEntry>(uint64_t, int)>& part) {
  const int64_t rows = header.rows();
  const int bits = BucketBits(rows);
  const int part_bits = std::min(bits, static_cast<int>(std::bit_width(static_cast<uint64_t>(rows / held_rows))));
  const size_t buckets_per_part = size_t{1} << (bits - part_bits);
  std::vector<Slot> slots;
  int64_t written = 0;
  for (uint64_t prefix = 0; prefix >> part_bits == 0; ++prefix) {
    std::vector<KeyEntry> entries = part(prefix, part_bits);
    for (const Slot& slot : SortIntoBuckets(entries, bits, slots.size(), buckets_per_part))
      slots.push_back({static_cast<uint32_t>(written + slot.first_entry), slot.checksum});
    out.Write(std::array{BytesOfAll(entries)});
    written += std::ssize(entries);
  }
  if (written != rows) Fail(ErrorKind::kCorrupt, "the key index has {} entries for {} rows", written, rows);
  slots.push_back({static_cast<uint32_t>(rows)});

  const std::vector<uint8_t> stored = nlohmann::json::to_cbor(header);
  Trailer trailer = {stored.size(), XXH3_64bits(stored.data(), stored.size())};
  std::ranges::copy(kSegmentMagic, trailer.magic.begin());
  out.Write(std::array{BytesOfAll(slots), BytesOfAll(stored), BytesOf(trailer)});
  out.Close();
}

}  // namespace lakedex
