#pragma once

#include <memory>

#include "table/delta/log/features.h"
#include "write/core/writable_snapshot.h"
#include "write/files/file_format.h"

namespace lakedex::delta {

/// For the files that a commit adds to `table`, and that have this schema.
std::unique_ptr<const FileFormat> MakeDataFormat(const TableVersion& table, const TableSchema& schema);

/// If the table tracks its rows: the name that the engine gives each of those two columns, and that in the files.
std::vector<std::pair<std::string, std::string>> TrackingColumns(const Features& features);

/// The table's metadata with another schema.
Json WithSchema(Json metadata, const std::string& schema_text);

}  // namespace lakedex::delta
