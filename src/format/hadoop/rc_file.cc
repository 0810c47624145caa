// A row group is three 32-bit lengths (all of it, its key, its key as stored), the key, and each column's bytes. The
// key is the row count and, for each column, its stored and plain sizes and its cells' lengths, where ~n repeats one n
// times.

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/random.h"
#include "format/hadoop/container.h"
#include "format/hadoop/record_file.h"
#include "format/hadoop/writable.h"

namespace lakedex::hadoop {
namespace {

constexpr const char* kColumnCount = "hive.io.rcfile.column.number";
/// Hive closes a group at 4 MB, which only a group of nulls can stay under for so long.
constexpr int64_t kMaxGroupRows = 1 << 24;

Cells CutCells(std::string_view stored_lengths, std::string_view bytes, int64_t rows) {
  ByteReader lengths(stored_lengths);
  ByteReader values(bytes);
  Cells cells;
  for (int64_t length = 0; std::ssize(cells) < rows;) {
    const int64_t number = ReadVLong(lengths);
    if (number >= 0) length = number;
    for (int64_t left = std::min(number >= 0 ? 1 : ~number, rows - std::ssize(cells)); left > 0; --left)
      cells.push_back(values.Take(length));
  }
  return cells;
}

class RcFile : public std::enable_shared_from_this<RcFile> {
 public:
  explicit RcFile(FileToRead file)
      : file_(std::move(file)), header_(FileHeader::Read(*file_.input)), next_(header_.size_bytes) {
    if (!header_.metadata.contains(kColumnCount)) Fail(ErrorKind::kCorrupt, "it is not an RCFile");
    column_count_ = IntegerOption(header_.metadata, kColumnCount, 0).value_or(0);
  }

  std::optional<Run> Next() {
    while (next_ < Unwrap(file_.input->GetSize())) {
      Run run = {.first_row = rows_, .block_offset = next_};
      const std::shared_ptr<const Group> group = ReadKey();
      rows_ += group->rows;
      if (group->rows == 0 || !file_.wanted.Overlaps(run.first_row, rows_ - 1)) continue;
      run.decode = [self = shared_from_this(), group](auto columns) { return self->Decode(*group, columns); };
      return run;
    }
    return std::nullopt;
  }

 private:
  struct Column {
    int64_t offset = 0;
    int64_t stored_bytes = 0;
    std::string_view lengths;
  };
  struct Group {
    std::vector<BufferPtr> owners;
    int64_t rows = 0;
    std::vector<Column> columns;
  };

  /// Moves on to the next group.
  std::shared_ptr<const Group> ReadKey() {
    const BufferPtr head = ReadUpTo(*file_.input, next_, 32);
    ByteReader in{std::string_view(*head)};
    in.Take(header_.MarkerBytes(in.rest()) + 2 * sizeof(int32_t));
    const int64_t key_bytes = in.BigEndian<uint32_t>();
    next_ += head->size() - std::ssize(in.rest());
    const auto group = std::make_shared<Group>();
    const std::string_view stored(*group->owners.emplace_back(ReadRange(*file_.input, next_, key_bytes)));
    next_ += key_bytes;
    ByteReader key(Expand(header_.codec, stored, group->owners));
    group->rows = ReadVLong(key);
    if (group->rows < 0 || group->rows > kMaxGroupRows)
      Fail(ErrorKind::kCorrupt, "a group claims {} rows", group->rows);
    for (int64_t i = 0; i < column_count_; ++i) {
      const int64_t stored_bytes = static_cast<uint32_t>(ReadVLong(key));
      ReadVLong(key);
      group->columns.push_back({next_, stored_bytes, ReadText(key)});
      next_ += stored_bytes;
    }
    if (next_ > Unwrap(file_.input->GetSize())) Fail(ErrorKind::kCorrupt, "it ends in the middle of a row group");
    return group;
  }

  DecodedRows Decode(const Group& group, std::span<const int> columns) const {
    std::vector<BufferPtr> owners;
    std::vector<Cells> cells;
    for (const int index : columns) {
      if (index >= column_count_) {  // The table has gained it since.
        cells.emplace_back(group.rows);
        continue;
      }
      const Column& column = group.columns[index];
      const std::string_view stored(*owners.emplace_back(ReadRange(*file_.input, column.offset, column.stored_bytes)));
      const std::string_view bytes = Expand(header_.codec, stored, owners);
      cells.push_back(CutCells(column.lengths, bytes.empty() ? "" : bytes, group.rows));
    }
    return {file_.serde->DecodeCells(cells, columns, group.rows)};
  }

  FileToRead file_;
  FileHeader header_;
  int64_t column_count_;
  int64_t next_;
  int64_t rows_ = 0;
};

class RcWriter final : public RecordWriter {
 public:
  explicit RcWriter(const Options& properties) : serde_("rcfile", properties) {}

  std::string Header() const override {
    std::string out = "RCF\1";
    out += '\0';  // No compression
    PutBigEndian<int32_t>(out, 1);
    PutText(out, kColumnCount);
    PutText(out, std::to_string(serde_.schema()->num_fields()));
    return out + sync_;
  }

  std::string Encode(const arrow::RecordBatch& rows) const override {
    constexpr size_t kSyncEveryBytes = 2000;
    std::string key;
    std::string values;
    PutVLong(key, rows.num_rows());
    for (int column = 0; column < rows.num_columns(); ++column) {
      const int64_t start = std::ssize(values);
      const std::string lengths = EncodeColumn(rows, column, values);
      for (int copies = 0; copies < 2; ++copies) PutVLong(key, std::ssize(values) - start);
      PutText(key, lengths);
    }
    if (key.size() + values.size() > INT32_MAX) Reject("the rows are too long for an RCFile. Use another format.");
    std::string out = values.size() < kSyncEveryBytes ? "" : std::string(kSyncEscape) + sync_;
    for (const size_t bytes : {key.size() + values.size(), key.size(), key.size()})
      PutBigEndian(out, static_cast<int32_t>(bytes));
    return out + key + values;
  }

 private:
  /// Gives the lengths.
  std::string EncodeColumn(const arrow::RecordBatch& rows, int column, std::string& values) const {
    std::vector<int64_t> lengths;
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      const int64_t start = std::ssize(values);
      serde_.EncodeCell(rows, column, row, values);
      lengths.push_back(std::ssize(values) - start);
    }
    std::string out;
    for (auto run = lengths.begin(), end = run; run != lengths.end(); run = end) {
      end = std::find_if(run, lengths.end(), [&](int64_t length) { return length != *run; });
      PutVLong(out, *run);
      if (end - run > 1) PutVLong(out, ~(end - run - 1));
    }
    return out;
  }

  SerDe serde_;
  std::string sync_ = RandomBytes(kSyncBytes);
};

}  // namespace

RunSequence ReadRcFile(FileToRead file) {
  return [rc = std::make_shared<RcFile>(std::move(file))] { return rc->Next(); };
}

std::unique_ptr<RecordWriter> MakeRcWriter(const Options& properties) { return std::make_unique<RcWriter>(properties); }

}  // namespace lakedex::hadoop
