#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "format/parquet/writer.h"

namespace lakedex::pq {

/// Changes to the rows of a file. The other rows keep their order.
struct Edit {
  std::vector<int64_t> replaced;  ///< Row positions, ascending.
  TablePtr replacements;          ///< A row for each of `replaced`. Never null, and neither is `appended`.
  std::vector<int64_t> deleted;   ///< Row positions, ascending, none of them in `replaced`.
  TablePtr appended;
  std::map<int, std::string> constants;  ///< Top-level string columns that get one value in every row.
  std::set<int> unchanged;               ///< Top-level columns known to be the same in each replacement.

  /// For a splice into other columns than the parent's: the parent's column for each, as Layout::MixedWith() takes
  /// them. One that has none is encoded afresh, from the values that `read_stored` gives for the parent's rows.
  std::vector<int> sources;
  std::function<ColumnPtr(const RowGroup& group, int column)> read_stored;

  TablePtr WithConstants(const arrow::Table& rows) const;
  /// Which rows of the row group, followed by all of `replacements`, make up the edited row group.
  std::vector<int64_t> EditedRows(const RowGroup& group, bool replaces = true) const;
};

/// False if the edit's rows do not fit the file's layout, as after a schema change.
bool CanSplice(const File& parent, const Edit& edit);

/// For each top-level column other than the constants, those of Edit::replaced in which its value differs.
using ChangedRows = std::vector<std::vector<int64_t>>;

/// Copies every column chunk and page whose values stay as they are, and encodes the rest.
/// `writer` has the parent's layout, or the one that Edit::sources make.
ChangedRows Splice(const File& parent, const Edit& edit, Writer& writer);

/// On remote storage, fetches at once what will be compared or encoded anew. Of a chunk that is long enough for the
/// server to copy, that is only the pages with replaced rows. The parent's column `also_read` is fetched whole.
std::shared_ptr<const void> PrefetchForEdit(const File& parent, const Edit& edit, bool splices, const OutputFile& out,
                                            int also_read = -1);

/// The same rows by decoding and encoding everything, a row group at a time. `writer` has the layout for `schema`.
void Rewrite(const File& parent, const Edit& edit, const SchemaPtr& schema, Writer& writer);

}  // namespace lakedex::pq
