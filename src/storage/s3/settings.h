#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "lakedex/options.h"
#include "storage/s3/http.h"

namespace lakedex::s3 {

/// With no key, requests go unsigned.
struct Credentials {
  bool operator==(const Credentials&) const = default;

  std::string key;
  std::string secret;
  std::string token;
};

enum class Checksum : uint8_t { kNone, kCrc32, kSha256 };

/// How to reach S3, from the `lakedex.storage.*` options, then the environment, then the AWS profile. See
/// docs/storage.md.
struct Settings {
  /// Throws, without quoting any value, if an option is unknown or malformed.
  static Settings From(const Options& options);
  bool operator==(const Settings&) const = default;

  /// The scheme, the host and the start of the path for a bucket's objects.
  std::string BucketUrl(const std::string& bucket, const std::string& bucket_region) const;

  std::optional<Credentials> credentials;  ///< Absent to ask the rest of AWS's chain.
  std::string region;
  std::string endpoint;  ///< Empty for AWS.
  bool has_bucket_in_host = false;
  std::string ca_file;
  Headers encryption;  ///< For each request that makes an object.
  bool requester_pays = false;
  Checksum checksum = Checksum::kCrc32;
  bool copies_on_server = true;
  int64_t max_attempts = 0;
  std::chrono::seconds patience{};
  std::chrono::milliseconds lease{};
};

/// The storage options for S3, without their prefix. Throws for an unknown one.
Options UnderUsualNames(const Options& options);
/// Whether the options, the environment or the profile do.
bool NamesRegion(const Options& options);

}  // namespace lakedex::s3
