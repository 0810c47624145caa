#include "storage/locations.h"

#include "storage/local_storage.h"

namespace lakedex {

std::shared_ptr<InputFile> OpenFile(std::string_view location, const Options& options) {
  if (location.find('\0') != std::string_view::npos || !location.starts_with('/'))
    return OpenStorage(location, options)->Open("");
  return OpenLocalFile(std::string(location));
}

bool IsUri(std::string_view location) {
  const size_t end = location.find("://");
  return end != std::string_view::npos && location.find('/') > end;
}

std::string_view ParentLocation(std::string_view location) {
  const std::string_view parent = ParentOf(location);
  return IsUri(location) && !IsUri(parent) ? "" : parent;
}

std::string WithoutFileScheme(std::string_view location) {
  if (location.starts_with("file:///")) return std::string(location.substr(7));
  return std::string(location.starts_with("file:/") && !location.starts_with("file://") ? location.substr(5)
                                                                                        : location);
}

}  // namespace lakedex
