#pragma once

#include <parquet/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include "base/columns.h"
#include "format/legacy_calendar.h"
#include "format/parquet/thrift.h"

namespace parquet {
class ArrowReaderProperties;
class ColumnDescriptor;
}  // namespace parquet

namespace lakedex::pq {

/// How a leaf's stored values compare, for its statistics.
enum class Order : uint8_t { kUnknown, kInt32, kInt64, kFloat, kDouble, kBytes, kDecimal };

/// One column as Parquet stores it: a primitive at the end of a path through structs, lists and maps.
struct Leaf {
  const parquet::ColumnDescriptor* descriptor = nullptr;
  int field = 0;               ///< The top-level column that it is part of.
  std::vector<FieldPtr> path;  ///< From that column down to the primitive.
  std::vector<int> route;      ///< Which child each step of `path` after the first is.
  int width = 0;               ///< Bytes a value, one for a boolean; 0 if they vary.
  bool is_boolean = false;
  int16_t max_definition = 0;
  int16_t max_repetition = 0;
  Order order = Order::kUnknown;
  bool is_int96 = false;
  bool is_writable = false;                ///< We can encode pages and statistics that belong beside its own.
  std::optional<LegacyCalendar> calendar;  ///< If its dates or times are stored in that.
};

/// What decides the meaning of a file's values, besides its schema.
struct LayoutHints {
  std::map<std::string, std::string> metadata;  ///< The footer's key-value pairs from Arrow and Spark.
  std::set<int> nano_fields;                    ///< The columns whose INT96 times are read in nanoseconds.
};

/// A file's schema in Parquet's terms and in Arrow's.
class Layout {
 public:
  /// From a footer that has no key-value pairs and no row groups.
  explicit Layout(thrift::Value bare_footer, const LayoutHints& hints = {});
  /// The layout that we give a new file.
  static std::shared_ptr<const Layout> For(const arrow::Schema& schema, bool has_integer_decimals = false);

  /// This layout, but each column `i` as `parent` stores its column `sources[i]`, unless that is negative.
  std::shared_ptr<const Layout> MixedWith(const Layout& parent, std::span<const int> sources) const;

  const thrift::Value& bare_footer() const { return bare_footer_; }
  const SchemaPtr& schema() const { return schema_; }
  const std::vector<Leaf>& leaves() const { return leaves_; }
  /// The index of a top-level column's first leaf, or -1.
  int FindLeaf(std::string_view column) const;

  /// Whether we can encode pages of these rows that belong beside the file's own.
  bool Accepts(const arrow::Table& rows) const;
  /// The same for one top-level column, of this name and type. Its values may be in no other calendar.
  bool Accepts(int field, const arrow::Field& wanted) const;

  /// Whether Arrow's reader would give some leaf other values or another type than it has here.
  bool converts() const { return converts_; }
  /// From what Arrow's reader gave for some leaves, by File::arrow_metadata(), to their values.
  TablePtr FromStored(const TablePtr& rows, const std::vector<int>& leaves) const;
  /// Rows that it accepts, in the file's calendar; null if that lacks one of their dates.
  TablePtr ToStored(const TablePtr& rows) const;

 private:
  void AddLeaves(Leaf leaf);

  thrift::Value bare_footer_;
  std::shared_ptr<parquet::FileMetaData> metadata_;  ///< Owns the descriptors.
  SchemaPtr schema_;
  std::vector<Leaf> leaves_;
  bool converts_ = false;
};

std::shared_ptr<parquet::FileMetaData> ToArrowMetadata(const thrift::Value& footer);
parquet::ArrowReaderProperties ArrowReadSettings();

}  // namespace lakedex::pq
