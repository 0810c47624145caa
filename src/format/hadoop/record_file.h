#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "expr/interval_set.h"
#include "format/hadoop/serde.h"
#include "storage/storage.h"

/// Hive's text, sequence and RC files. A row's position is its first byte where rows are stored one by one, and its
/// number where they are stored in blocks.
namespace lakedex::hadoop {

using Positions = expr::IntervalSet<int64_t>;

struct DecodedRows {
  TablePtr rows;
  std::vector<int64_t> offsets;  ///< The first byte of each row, unless they are a block.
};

/// Some consecutive rows of a file, or the wanted ones among them.
struct Run {
  std::optional<int64_t> first_row;                                 ///< Of a block.
  std::optional<int64_t> block_offset;                              ///< Its first byte.
  std::function<DecodedRows(std::span<const int> columns)> decode;  ///< For any thread.
};

/// Gives each run that has a wanted position, then nothing.
using RunSequence = std::function<std::optional<Run>()>;

struct FileToRead {
  std::string name;
  std::shared_ptr<InputFile> input;
  std::shared_ptr<const SerDe> serde;
  Options properties;
  Positions wanted = Positions::All();  ///< Where these are bytes, each range starts with a row.
};

RunSequence ReadTextFile(FileToRead file);
RunSequence ReadSequenceFile(FileToRead file);
RunSequence ReadRcFile(FileToRead file);

/// Gives the bytes of a file, without compression.
class RecordWriter {
 public:
  virtual ~RecordWriter() = default;
  virtual std::string Header() const = 0;
  /// For any thread. The results may follow the header in any order.
  virtual std::string Encode(const arrow::RecordBatch& rows) const = 0;
};

std::unique_ptr<RecordWriter> MakeTextWriter(const Options& properties);
std::unique_ptr<RecordWriter> MakeSequenceWriter(const Options& properties);
std::unique_ptr<RecordWriter> MakeRcWriter(const Options& properties);

struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;
};

/// The first wanted bytes from `from` on, with any others that are near enough to share a read; empty if none is left.
ByteRange NextRead(const Positions& wanted, int64_t from, int64_t size);

inline constexpr int64_t kRunBytes = 2 << 20;

}  // namespace lakedex::hadoop
