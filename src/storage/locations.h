#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "storage/storage.h"

namespace lakedex {

/// Opens one file, as OpenStorage() does a folder. An absolute path is taken as it is, without looking at its folders.
std::shared_ptr<InputFile> OpenFile(std::string_view location);

/// "/a" for "file:/a" and "file:///a", with nothing decoded. Any other location stays as it is.
std::string WithoutFileScheme(std::string_view location);

}  // namespace lakedex
