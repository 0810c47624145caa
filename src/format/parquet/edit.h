#pragma once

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

  TablePtr WithConstants(const arrow::Table& rows) const;
};

/// False if the edit's rows do not fit the file's layout, as after a schema change.
bool CanSplice(const File& parent, const Edit& edit);

/// For each top-level column other than the constants, those of Edit::replaced in which its value differs.
using ChangedRows = std::vector<std::vector<int64_t>>;

/// Copies every column chunk and page whose values stay as they are, and encodes the rest.
/// `writer` has the parent's layout.
ChangedRows Splice(const File& parent, const Edit& edit, Writer& writer);

/// The same rows by decoding and encoding everything, a row group at a time. `writer` has the layout for `schema`.
void Rewrite(const File& parent, const Edit& edit, const SchemaPtr& schema, Writer& writer);

}  // namespace lakedex::pq
