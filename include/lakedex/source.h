#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lakedex/commit.h"
#include "lakedex/options.h"

/// A table is a series of immutable snapshots, and a snapshot is a set of splits. A source describes them; lakedex
/// prunes, reads and filters. All of these objects are called from several threads at once.
namespace lakedex {

/// A column's index in the snapshot's schema, then that of each struct field on the way down.
using ColumnPath = std::vector<int>;

/// What is known of a column's values without reading them. The defaults know nothing. A bound may be loose, but one
/// that excludes a stored value loses that row.
struct ColumnStatistics {
  std::shared_ptr<arrow::Scalar> min;  ///< Of the values other than null and NaN; null if unknown.
  std::shared_ptr<arrow::Scalar> max;
  bool may_hold_null = true;
  bool may_hold_value = true;  ///< False if every row is null.
  bool may_hold_nan = true;
};

/// How to find a field of the schema in a data file.
struct FieldMapping {
  std::optional<int32_t> id;       ///< Decides alone in a file that has field ids.
  std::vector<std::string> names;  ///< The first that the file has.
  bool ignore_case = false;
  bool widens_as_java = false;  ///< A stored float 1.1 is the double 1.1, and a stored double 1e7 the string "1.0E7".
  std::shared_ptr<arrow::Scalar> absent_value;  ///< For a file without the field; null means null.
  std::vector<FieldMapping> children;           ///< One for each child of the field's Arrow type.
};

/// How a split's rows differ from those of its data file.
struct RowChanges {
  std::vector<int64_t> deleted;          ///< Positions in the file, ascending.
  std::shared_ptr<arrow::Table> added;   ///< May be null.
  std::vector<int64_t> added_positions;  ///< Of a table that lakedex writes: the position of each added row.
};

struct SplitFile {
  std::string location;            ///< An absolute path or a URI; empty if all of the split's rows are added ones.
  std::string format = "parquet";  ///< Or orc, avro, csv, jsonl; or Hive's textfile, sequencefile, rcfile.
  int64_t size_bytes = 0;
  std::optional<int64_t> rows;  ///< If the table records the count, a file with another is reported as damaged.
  /// For Hive's formats, as Hive names them: "columns", "columns.types", "serialization.lib" and the SerDe's own.
  std::shared_ptr<const Options> properties;
};

/// One data file, with whatever changes its rows.
class SourceSplit {
 public:
  explicit SourceSplit(SplitFile file) : file_(std::move(file)) {}
  virtual ~SourceSplit() = default;

  const SplitFile& file() const { return file_; }
  /// Tells the file from any other content that its location has had. By default, its size.
  virtual std::string Fingerprint() const { return std::to_string(file_.size_bytes); }
  /// The same in every process that lists the split, and another once its rows have changed.
  virtual std::string Name() const { return file_.location + "#" + Fingerprint(); }
  /// What a write calls the split when it addresses the split's rows.
  virtual std::string Address() const { return file_.location; }

  /// How many rows the file has, deleted ones too, if the table's metadata says.
  virtual std::optional<int64_t> RecordedRows() const { return file_.rows; }
  /// The value, possibly a null scalar, that a top-level column has in every row. Null to read it from the file.
  virtual std::shared_ptr<arrow::Scalar> PartitionValue(int /*column*/) const { return nullptr; }
  /// In place of the snapshot's mapping, for a file that has columns under names of its own; null for any other.
  virtual const std::vector<FieldMapping>* Mapping() const { return nullptr; }

  /// These must cover the added rows too.
  virtual ColumnStatistics Statistics(const ColumnPath& /*column*/) const { return {}; }
  /// False if ReadChanges() would add no rows; a split in which an index finds nothing is then left unopened.
  virtual bool MayAddRows() const { return true; }
  /// If the table's own index has found the only rows of the file that can match: their positions, ascending.
  virtual const std::vector<int64_t>* MatchingPositions() const { return nullptr; }
  /// Added rows need only `columns`, which are some of the snapshot's.
  virtual RowChanges ReadChanges(const std::shared_ptr<arrow::Schema>& /*columns*/) const { return {}; }

 private:
  SplitFile file_;
};

/// What a scan looks for, so that a source can leave whole parts of a table unlisted. It need not.
class SplitFilter {
 public:
  virtual ~SplitFilter() = default;
  /// False only if no row with these statistics can match.
  virtual bool MayMatch(const std::function<ColumnStatistics(const ColumnPath&)>& statistics) const = 0;
  /// The distinct values, null among them, to which the filter confines a column; null if there is no short list.
  virtual std::shared_ptr<arrow::Array> Values(const ColumnPath& column) const = 0;
};

struct SplitListing {
  std::vector<std::shared_ptr<const SourceSplit>> splits;
  std::vector<std::string> indexes;  ///< The table's own indexes that narrowed the list, for Scan::Explain().
};

/// What indexes may assume of a table. The defaults assume nothing.
struct SourceTraits {
  bool is_folder = false;                    ///< The table's location is a folder.
  bool splices_files = false;                ///< A data file may record how it differs from an older one.
  bool has_key_filters = false;              ///< A footer holds a filter of all its file's keys, and so is large.
  bool files_hold_partition_values = false;  ///< A partition's value can be read from any row of its files.
  std::string file_name_column;              ///< A meta column that changes in every row when a file is written anew.
  std::vector<std::string> key;              ///< The columns that identify a row, if the table records them.
};

/// One version of a table.
class SourceSnapshot {
 public:
  virtual ~SourceSnapshot() = default;

  virtual SourceTraits traits() const { return {}; }
  /// As `as_of` would name it; empty if the table has no versions.
  virtual std::string version() const { return ""; }
  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  /// How many of the first columns a scan leaves out unless it is asked for them.
  virtual int meta_column_count() const { return 0; }
  /// One for each column. By default, data files go by the schema's names.
  virtual std::vector<FieldMapping> Mapping() const;
  /// SQL that a stored row must also meet to be a row of this snapshot; empty if all of them are.
  virtual std::string RowCondition() const { return ""; }
  /// At least every split that may hold a match. They may point into the snapshot, which outlives them.
  virtual SplitListing Splits(const SplitFilter& filter) const = 0;
};

/// A table format. `location` is an absolute path or a URI, and `options` are those given to Table::Open().
class Source {
 public:
  virtual ~Source() = default;
  /// A quick look. It should claim a damaged table too, lest its data files be read as plain files.
  virtual bool Recognizes(const std::string& location, const Options& options) const = 0;
  /// If `location` names one version of a table, the folder that all its versions share. Indexes are kept there.
  virtual std::string Home(const std::string& location) const { return location; }
  /// The newest version unless `as_of` is given.
  virtual std::shared_ptr<const SourceSnapshot> Open(const std::string& location, const Options& options,
                                                     const std::optional<Version>& as_of) const = 0;
  /// Those rows of the version `until`, or of the newest, that were written after `since`. Null if it cannot tell.
  virtual std::shared_ptr<const SourceSnapshot> OpenChanges(const std::string& /*location*/, const Options& /*options*/,
                                                            const Version& /*since*/,
                                                            const std::optional<Version>& /*until*/) const {
    return nullptr;
  }
  /// Oldest first.
  virtual std::vector<HistoryEntry> History(const std::string& /*location*/, const Options& /*options*/) const {
    return {};
  }
};

/// Makes `format` known to Table::Open() in this process. Detection asks it before the built-in sources.
void RegisterSource(const std::string& format, std::shared_ptr<const Source> source);

std::vector<std::string> SourceNames();

}  // namespace lakedex
