#pragma once

#include <functional>

#include "storage/s3/bucket.h"
#include "storage/storage.h"

namespace lakedex::s3 {

/// Makes the `request` by which an object of that size appears.
using Publish = std::function<void(int64_t size_bytes, const std::function<void()>& request)>;

/// A new object: one put if it is small, else parts that are sent, or copied on the server, in the background. It
/// appears, whole, at Close(). Any thread may call Close(), and the files that were copied from need not be open until
/// then.
std::unique_ptr<OutputFile> StartUpload(std::shared_ptr<Bucket> bucket, std::string key, bool may_exist,
                                        Publish publish);

}  // namespace lakedex::s3
