#pragma once

#include "storage/remote/uri.h"
#include "storage/storage.h"

namespace lakedex::s3 {

/// See OpenStorageForOneRead() for `for_one_read`.
std::shared_ptr<Storage> OpenStorage(const Uri& uri, const Options& options, bool for_one_read);

/// If a listing has just shown the object, what was fetched of that version is used without asking the server.
std::shared_ptr<InputFile> OpenAsListed(const Uri& uri, const Options& options);

}  // namespace lakedex::s3
