#pragma once

#include "storage/s3/http.h"
#include "storage/s3/settings.h"

namespace lakedex::s3 {

/// Percent-encodes as Signature Version 4 wants it.
std::string Escape(std::string_view text, bool keeps_slashes = false);

/// Adds the headers of AWS Signature Version 4. The URL must be canonical: escaped, with its parameters in order.
/// libcurl can sign too, but the 7.81 of Ubuntu 22.04 leaves out the x-amz headers, and S3 then refuses every request.
void Sign(HttpRequest& request, const Credentials& credentials, const std::string& region,
          std::chrono::system_clock::time_point time, std::string_view service = "s3");

}  // namespace lakedex::s3
