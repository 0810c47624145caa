#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "format/parquet/chunk_builder.h"
#include "format/parquet/file.h"
#include "format/parquet/stored_bounds.h"

namespace lakedex::pq {

/// A column chunk of another file with the same layout, to be copied as it is.
struct CopiedChunk {
  const File* file = nullptr;
  const thrift::Value* chunk = nullptr;
};

using Chunk = std::variant<BuiltChunk, CopiedChunk>;

struct WrittenFile {
  int64_t rows = 0;
  int64_t size_bytes = 0;
  int64_t copied_bytes = 0;
};

/// Spark refuses ancient dates in a file that does not say its calendar, and takes this mark for the Gregorian one.
inline void MarkGregorian(KeyValues& footer) { footer.emplace("org.apache.spark.version", "3.1.0"); }

/// Writes a Parquet file with statistics and page indexes, a row group at a time.
class Writer {
 public:
  Writer(OutputFile& out, std::shared_ptr<const Layout> layout, const WriterOptions& options);

  const Layout& layout() const { return *layout_; }
  const WriterOptions& options() const { return options_; }
  /// How many rows like these a row group should hold.
  int64_t RowGroupRows(const arrow::Table& rows) const;
  /// Whether a splice had better copy this row group than add rows to it.
  bool PrefersToCopy(const RowGroup& group) const;

  /// Encodes the rows as new row groups, on all cores.
  void Append(const arrow::Table& rows);
  /// One chunk for each leaf.
  void AppendRowGroup(int64_t rows, std::span<const Chunk> chunks);
  /// Of a leaf outside any list, in all that has been appended.
  LeafSummary Summarize(int leaf) const;
  /// Writes the footer and closes the file.
  WrittenFile Finish(KeyValues key_values);

 private:
  /// A written chunk whose indexes still wait for their place before the footer.
  struct Placed {
    thrift::Value meta;
    std::optional<thrift::Value> column_index;
    std::optional<thrift::Value> offset_index;
    std::string bloom_filter;
  };

  std::vector<Chunk> Encode(const arrow::Table& rows) const;
  Placed Place(const Leaf& leaf, const BuiltChunk& chunk);
  Placed Place(const CopiedChunk& copied);
  void AlignWith(ByteRange source);
  thrift::Value DescribeRowGroups(std::string& indexes);

  OutputFile& out_;
  std::shared_ptr<const Layout> layout_;
  WriterOptions options_;
  int64_t least_copy_bytes_;  ///< See LeastServerCopyBytes().
  WrittenFile written_;
  std::vector<int64_t> group_rows_;
  std::vector<Placed> placed_;  ///< By row group and then by leaf, whatever their order in the file.
};

}  // namespace lakedex::pq
