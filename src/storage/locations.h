#pragma once

#include <string>
#include <string_view>

#include "storage/storage.h"

namespace lakedex {

/// Set for a task that may be running twice, with the same output. Storage::Create() then gives a file that appears
/// whole and durable at Close(), unless the twin's is there. Local drafts are in this folder: deleting it stops them.
inline constexpr const char* kDraftFolderOption = "lakedex.task.drafts";
inline constexpr std::string_view kStorageOptionPrefix = "lakedex.storage.";
inline constexpr std::string_view kCatalogOptionPrefix = "lakedex.catalog.";
/// Such an option is never stored or shown, nor taken from a table's properties.
inline bool MayBeSecret(std::string_view option) {
  return option.starts_with(kStorageOptionPrefix) || option.starts_with(kCatalogOptionPrefix) ||
         option.starts_with("hoodie.aws.");
}
/// Where a table keeps its secondary indexes.
inline constexpr std::string_view kLakedexFolder = "_lakedex";

[[noreturn]] void FailReadOnly(const Storage& storage);
/// Throws if the path could lead out of the folder. It guards every change, whatever a plan or a name may say.
void CheckInside(const Storage& storage, std::string_view path);

std::vector<std::string> NamesOf(std::span<const DirectoryEntry> entries);

/// Whether it starts with a scheme, as "s3://bucket" does.
bool IsUri(std::string_view location);
/// As ParentOf(), but empty for "s3://bucket".
std::string_view ParentLocation(std::string_view location);

/// "/a" for "file:/a" and "file:///a", with nothing decoded. Any other location stays as it is.
std::string WithoutFileScheme(std::string_view location);
/// The reverse, as Hadoop spells it: "file:/a".
std::string WithFileScheme(std::string_view location);

}  // namespace lakedex
