// A record is its length, its key's length, the key, which Hive ignores, and the value. A block is a marker, a count,
// and four compressed buffers: the lengths of the keys, the keys, the lengths of the values, the values.

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "base/errors.h"
#include "base/random.h"
#include "format/hadoop/container.h"
#include "format/hadoop/record_file.h"
#include "format/hadoop/writable.h"

namespace lakedex::hadoop {
namespace {

constexpr std::string_view kTextClass = "org.apache.hadoop.io.Text";
constexpr std::string_view kBytesClass = "org.apache.hadoop.io.BytesWritable";
/// Holds a marker and two lengths.
constexpr int64_t kHeadBytes = 40;

class SequenceFile : public std::enable_shared_from_this<SequenceFile> {
 public:
  explicit SequenceFile(FileToRead file)
      : file_(std::move(file)),
        size_(Unwrap(file_.input->GetSize())),
        header_(FileHeader::Read(*file_.input)),
        next_(header_.size_bytes) {
    if (header_.value_class == kTextClass || header_.value_class == kBytesClass) return;
    Fail(ErrorKind::kUnsupported, "its values are '{:.200}', and not Text or BytesWritable", header_.value_class);
  }

  std::optional<Run> Next() { return header_.has_blocks ? NextBlock() : NextRecords(); }

 private:
  struct Records {
    std::vector<BufferPtr> owners;
    Cells values;
    std::vector<int64_t> offsets;
  };

  std::string_view Payload(std::string_view value) const {
    ByteReader in(value);
    return header_.value_class == kTextClass ? ReadText(in) : in.Take(in.BigEndian<uint32_t>());
  }

  /// Those that start in the range, which starts with one.
  void ReadRecords(ByteRange range, Records& records) {
    std::string_view held;
    const auto hold = [&](int64_t bytes) {
      if (std::ssize(held) >= std::min(bytes, size_ - next_)) return;
      const int64_t ahead = std::max(bytes, range.end - next_ + 512);
      held = std::string_view(*records.owners.emplace_back(ReadUpTo(*file_.input, next_, ahead)));
    };
    for (next_ = range.begin; next_ < range.end;) {
      hold(kHeadBytes);
      const int64_t marker = header_.MarkerBytes(held);
      if (next_ + marker == size_) return static_cast<void>(next_ = size_);
      const int64_t bytes = marker + 8 + ByteReader(held.substr(marker)).BigEndian<uint32_t>();
      hold(bytes);
      ByteReader in(held);
      ByteReader record(in.Take(bytes).substr(marker + 4));
      record.Take(record.BigEndian<uint32_t>());
      if (file_.wanted.Contains(next_)) {
        records.values.push_back(record.rest());
        records.offsets.push_back(next_);
      }
      held = in.rest();
      next_ += bytes;
    }
  }

  std::optional<Run> NextRecords() {
    constexpr size_t kMaxReads = 512;
    const auto records = std::make_shared<Records>();
    for (int64_t bytes = 0; bytes < kRunBytes && records->owners.size() < kMaxReads;) {
      const ByteRange range = NextRead(file_.wanted, next_, size_);
      if (range.begin == range.end) break;
      ReadRecords(range, *records);
      bytes += range.end - range.begin;
    }
    if (records->owners.empty()) return std::nullopt;
    return Run{.decode = [self = shared_from_this(), records](std::span<const int> columns) {
      std::vector<BufferPtr> owners;
      Cells rows;
      for (const std::string_view value : records->values)
        rows.push_back(self->Payload(Expand(self->header_.codec, value, owners)));
      return DecodedRows{self->file_.serde->DecodeRows(rows, columns), records->offsets};
    }};
  }

  /// Passes an integer, after any marker.
  int64_t TakeNumber() {
    const BufferPtr head = ReadUpTo(*file_.input, next_, kHeadBytes);
    ByteReader in{std::string_view(*head)};
    in.Take(header_.MarkerBytes(in.rest()));
    const int64_t number = ReadVLong(in);
    if (number < 0 || number > INT32_MAX) Fail(ErrorKind::kCorrupt, "a block has the length {}", number);
    next_ += head->size() - std::ssize(in.rest());
    return number;
  }

  ByteRange TakeBuffer() {
    const int64_t length = TakeNumber();
    if (length > size_ - next_) Fail(ErrorKind::kCorrupt, "it ends in the middle of a block");
    next_ += length;
    return {next_ - length, next_};
  }

  std::optional<Run> NextBlock() {
    while (next_ < size_) {
      Run run = {.first_row = rows_, .block_offset = next_};
      const int64_t count = TakeNumber();
      const std::array buffers = {TakeBuffer(), TakeBuffer(), TakeBuffer(), TakeBuffer()};
      rows_ += count;
      if (count == 0 || !file_.wanted.Overlaps(run.first_row, rows_ - 1)) continue;
      run.decode = [self = shared_from_this(), buffers, count](std::span<const int> columns) {
        return self->DecodeBlock(buffers[2], buffers[3], count, columns);
      };
      return run;
    }
    return std::nullopt;
  }

  DecodedRows DecodeBlock(ByteRange length_range, ByteRange value_range, int64_t count,
                          std::span<const int> columns) const {
    std::vector<BufferPtr> owners;
    const auto open = [&](ByteRange range) {
      const std::string_view stored(
          *owners.emplace_back(ReadRange(*file_.input, range.begin, range.end - range.begin)));
      return ByteReader(Expand(header_.codec, stored, owners));
    };
    ByteReader lengths = open(length_range);
    ByteReader values = open(value_range);
    Cells rows;
    for (int64_t row = 0; row < count; ++row) rows.push_back(Payload(values.Take(ReadVLong(lengths))));
    return {file_.serde->DecodeRows(rows, columns)};
  }

  FileToRead file_;
  int64_t size_;
  FileHeader header_;
  int64_t next_;
  int64_t rows_ = 0;
};

class SequenceWriter final : public RecordWriter {
 public:
  explicit SequenceWriter(const Options& properties) : serde_("sequencefile", properties) {}

  std::string Header() const override {
    std::string out = "SEQ\6";
    PutText(out, kBytesClass);
    PutText(out, serde_.is_binary() ? kBytesClass : kTextClass);
    out.append(2 + sizeof(int32_t), '\0');  // No compression, no blocks and no metadata
    return out + sync_;
  }

  std::string Encode(const arrow::RecordBatch& rows) const override {
    constexpr size_t kSyncEveryBytes = 100 << 10;
    constexpr uint32_t kKeyBytes = 4;
    std::string out;
    std::string value;
    std::string prefix;
    for (int64_t row = 0, synced = 0; row < rows.num_rows(); ++row) {
      if (out.size() > synced + kSyncEveryBytes) synced = std::ssize(out.append(kSyncEscape).append(sync_));
      value.clear();
      prefix.assign(kKeyBytes, '\0');
      serde_.EncodeRow(rows, row, value);
      serde_.is_binary() ? PutBigEndian(prefix, static_cast<uint32_t>(value.size()))
                         : PutVLong(prefix, std::ssize(value));
      PutBigEndian(out, static_cast<uint32_t>(prefix.size() + value.size()));
      PutBigEndian(out, kKeyBytes);
      out.append(prefix).append(value);
    }
    return out;
  }

 private:
  SerDe serde_;
  std::string sync_ = RandomBytes(kSyncBytes);
};

}  // namespace

RunSequence ReadSequenceFile(FileToRead file) {
  return [sequence = std::make_shared<SequenceFile>(std::move(file))] { return sequence->Next(); };
}

std::unique_ptr<RecordWriter> MakeSequenceWriter(const Options& properties) {
  return std::make_unique<SequenceWriter>(properties);
}

}  // namespace lakedex::hadoop
