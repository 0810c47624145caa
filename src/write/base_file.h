#pragma once

#include <string_view>

#include "format/parquet/edit.h"
#include "format/parquet/file.h"
#include "format/parquet/writer.h"
#include "storage/storage.h"
#include "write/settings.h"

namespace lakedex {

struct WrittenBase {
  pq::WrittenFile file;
  bool is_spliced = false;
};

/// Writes the rows of `parent`, which is null for a new file, with `edit` applied, and Hudi's footer.
/// The edit's rows have the meta columns and the table's schema, which the new file gets too.
WrittenBase WriteBaseFile(OutputFile& out, std::string_view name, const pq::File* parent, pq::Edit edit,
                          const FileSettings& settings);

}  // namespace lakedex
