#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "storage/storage.h"
#include "table/iceberg/metadata/metadata_store.h"

/// Tables with no catalog. Their metadata files are numbered, and `version-hint.text` names a recent one.
namespace lakedex::iceberg {

/// It is there from before a table's first files are written until its hint is. So a reader does not take them for a
/// folder of plain files, and if the writer dies, the next one knows that they are nobody's.
inline constexpr std::string_view kCreationMark = "metadata/_lakedex_creating";

bool IsMetadataFile(std::string_view location);

/// A metadata file, or a folder whose `metadata` folder holds some.
bool IsTable(const std::string& location, const Options& options);

/// Whether a table has been committed there, though it may be damaged.
bool HasMetadata(const Storage& table);

/// Once a catalog has taken over the table of this metadata file, a commit by its folder would fork it.
void MarkRegistered(const std::string& file, const Options& options);

/// For the path of a metadata file, the folder that all of its table's have in common; else the location itself.
std::string_view TableFolder(std::string_view location);

/// `location` is a table's folder; or else one metadata file, and then the store only reads.
std::shared_ptr<MetadataStore> OpenFolderStore(const std::string& location, const Options& options);

}  // namespace lakedex::iceberg
