#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "storage/storage.h"

namespace lakedex {

/// Opens one file, as OpenStorage() does a folder. An absolute path is taken as it is, without looking at its folders.
std::shared_ptr<InputFile> OpenFile(std::string_view location, const Options& options);

/// Whether it starts with a scheme, as "s3://bucket" does.
bool IsUri(std::string_view location);
/// As ParentOf(), but empty for "s3://bucket".
std::string_view ParentLocation(std::string_view location);

/// "/a" for "file:/a" and "file:///a", with nothing decoded. Any other location stays as it is.
std::string WithoutFileScheme(std::string_view location);

}  // namespace lakedex
