#pragma once

#include <functional>

#include "storage/s3/bucket.h"
#include "storage/storage.h"

namespace lakedex::s3 {

/// A new object: one put if it is small, else parts that are sent while the next is written. It appears, whole, at
/// Close(), which first calls `before_close`.
std::unique_ptr<OutputFile> StartUpload(std::shared_ptr<Bucket> bucket, std::string key, bool may_exist,
                                        std::function<void()> before_close);

}  // namespace lakedex::s3
