#include "storage/listed_folder.h"

#include <fmt/format.h>

namespace lakedex {

Overtaken::Overtaken(std::string_view location)
    : Error(ErrorKind::kConflict,
            fmt::format("files of {} were cleaned, archived or rolled back while they were being read. Try again, or "
                        "have its writers retain more commits.",
                        location)) {}

ListedFolder::ListedFolder(const Storage& storage, std::string path)
    : storage_(&storage), path_(std::move(path)), names_(storage.ListNames(path_)) {}

bool ListedFolder::HasChanged() const {
  storage_->ForgetListings(path_);
  if (storage_->ListNames(path_) == names_) return false;
  storage_->ForgetListings("");
  return true;
}

std::string ListedFolder::Read(std::string_view path) const {
  return Using([&] { return storage_->Read(path); });
}

}  // namespace lakedex
