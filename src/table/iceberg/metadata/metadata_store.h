#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "table/iceberg/metadata/table_metadata.h"

/// What knows the current metadata of a table, and replaces it: a catalog, or else the table's own folder.
namespace lakedex::iceberg {

/// The options of a table that was found by its name: where the catalog is, the name, and the table's folder.
inline constexpr const char* kCatalogUriOption = "lakedex.catalog.uri";
inline constexpr const char* kCatalogTableOption = "lakedex.catalog.table";
inline constexpr const char* kCatalogFolderOption = "lakedex.catalog.folder";

class MetadataStore {
 public:
  virtual ~MetadataStore() = default;

  /// Absent if the table is yet to be created.
  virtual std::optional<StoredMetadata> Load() = 0;
  /// Throws if what it has loaded can only be read.
  virtual void CheckCanCommit(const TableMetadata& /*base*/) const {}
  /// Applies `updates`, which are as the REST protocol has them, all at once. Gives nothing if a rival has changed
  /// `base` meanwhile. Throws kCommitUnknown if it cannot tell whether they have landed.
  virtual std::optional<StoredMetadata> Commit(const TableMetadata& base, const Json& updates, int64_t now_millis) = 0;
};

/// For the options of a table that was found by its name.
using StoreOpener = std::function<std::shared_ptr<MetadataStore>(const Options& options)>;

/// What a REST catalog is to check before it applies updates that were made for `base`.
Json RequirementsOf(const TableMetadata& base, const Json& updates);

/// The next metadata, for a store that only points at files.
Json Updated(const TableMetadata& base, const Json& updates, int64_t now_millis);

/// Deletes the files that `after` no longer lists as earlier ones, if the table asks for that. It never throws.
void DeleteDroppedMetadata(const TableMetadata& base, const Json& after);

}  // namespace lakedex::iceberg
