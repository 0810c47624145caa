// Lines end in LF, CR or both. Any range of bytes is read on its own, as the lines that start in it.

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cstring>

#include "base/errors.h"
#include "base/option_values.h"
#include "format/hadoop/codec.h"
#include "format/hadoop/record_file.h"

namespace lakedex::hadoop {
namespace {

constexpr int64_t kMaxLineBytes = int64_t{1} << 30;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

int64_t HeaderLines(const Options& properties) {
  if (IntegerOption(properties, "skip.footer.line.count", 0).value_or(0) > 0)
    Fail(ErrorKind::kUnsupported, "skip.footer.line.count is not supported. Leave it out, and filter those rows.");
  return IntegerOption(properties, "skip.header.line.count", 0).value_or(0);
}

struct Lines {
  std::vector<BufferPtr> buffers;
  Cells texts;
  std::vector<int64_t> offsets;
};

class TextFile {
 public:
  explicit TextFile(FileToRead file) : file_(std::move(file)), size_(Unwrap(file_.input->GetSize())) {
    if (const std::optional<Codec> codec = Codec::OfFile(file_.name)) {
      const BufferPtr text = codec->Decompress(std::string_view(*ReadRange(*file_.input, 0, size_)));
      file_.input = std::make_shared<arrow::io::BufferReader>(text);
      size_ = text->size();
    }
    for (int64_t left = HeaderLines(file_.properties); left > 0 && next_ < size_; --left) {
      Lines header;
      next_ = ReadLines({next_, next_ + 1}, header);
    }
  }

  /// Each read costs about as much as decoding this many bytes.
  std::vector<ByteRange> NextRanges() {
    constexpr int64_t kBytesPerRead = 4 << 10;
    std::vector<ByteRange> ranges;
    for (int64_t bytes = 0; bytes < kRunBytes;) {
      const ByteRange range = NextRead(file_.wanted, next_, size_);
      if (range.begin == range.end) break;
      bytes += range.end - range.begin + kBytesPerRead;
      next_ = ranges.emplace_back(range).end;
    }
    return ranges;
  }

  DecodedRows Decode(std::span<const ByteRange> ranges, std::span<const int> columns) const {
    Lines lines;
    for (const ByteRange& range : ranges) ReadLines(range, lines);
    return {file_.serde->DecodeRows(lines.texts, columns), std::move(lines.offsets)};
  }

 private:
  /// From `begin` to past the end of the line that holds the byte before `end`.
  BufferPtr ReadThroughLine(int64_t begin, int64_t end) const {
    for (int64_t extra = 512; extra < 4 * kMaxLineBytes; extra *= 8) {
      BufferPtr bytes = ReadRange(*file_.input, begin, std::min(end + extra, size_) - begin);
      const std::string_view text(*bytes);
      if (end + extra >= size_ || text.find_first_of("\r\n", end - begin - 1) < text.size() - 1) return bytes;
    }
    Fail(ErrorKind::kCorrupt, "it has a line of over {} bytes", kMaxLineBytes);
  }

  /// Gives the offset of the line after them.
  int64_t ReadLines(ByteRange range, Lines& lines) const {
    const int64_t base = std::max<int64_t>(range.begin - 1, 0);
    const std::string_view text(*lines.buffers.emplace_back(ReadThroughLine(base, range.end)));
    const bool has_returns = text.find('\r') != std::string_view::npos;
    int64_t at = 0;
    while (base + at < range.end) {
      const size_t end = std::min(has_returns ? text.find_first_of("\r\n", at) : text.find('\n', at), text.size());
      if (base + at >= range.begin && file_.wanted.Contains(base + at)) {
        const size_t mark = base + at == 0 && text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
        lines.texts.push_back(text.substr(at + mark, end - at - mark));
        lines.offsets.push_back(base + at);
      }
      at = static_cast<int64_t>(end) + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    return base + at;
  }

  FileToRead file_;
  int64_t size_;
  int64_t next_ = 0;
};

class TextWriter final : public RecordWriter {
 public:
  explicit TextWriter(const Options& properties)
      : serde_("textfile", properties), header_lines_(HeaderLines(properties)) {}

  std::string Header() const override { return std::string(header_lines_, '\n'); }  // NOLINT(*-braced-init-list)

  std::string Encode(const arrow::RecordBatch& rows) const override {
    std::string out;
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      serde_.EncodeRow(rows, row, out);
      out += '\n';
    }
    return out;
  }

 private:
  SerDe serde_;
  int64_t header_lines_;
};

}  // namespace

ByteRange NextRead(const Positions& wanted, int64_t from, int64_t size) {
  constexpr int64_t kGapBytes = 2 << 10;
  const std::vector<int64_t>& edges = wanted.edges();
  auto edge = std::ranges::upper_bound(edges, from);
  const auto take_edge = [&] { return edge == edges.end() ? size : std::min(*edge++, size); };
  ByteRange range = {.begin = wanted.Contains(from) ? std::min(from, size) : take_edge()};
  range.end = take_edge();
  while (edge != edges.end() && *edge - range.end < kGapBytes && *edge - range.begin < kRunBytes) {
    take_edge();
    range.end = take_edge();
  }
  range.end = std::min(range.end, range.begin + kRunBytes);
  return range;
}

RunSequence ReadTextFile(FileToRead file) {
  return [text = std::make_shared<TextFile>(std::move(file))]() -> std::optional<Run> {
    std::vector<ByteRange> ranges = text->NextRanges();
    if (ranges.empty()) return std::nullopt;
    return Run{.decode = [text, ranges = std::move(ranges)](auto columns) { return text->Decode(ranges, columns); }};
  };
}

std::unique_ptr<RecordWriter> MakeTextWriter(const Options& properties) {
  return std::make_unique<TextWriter>(properties);
}

}  // namespace lakedex::hadoop
