#pragma once

/// The one function of liblakedex_aws.so. That module links to Arrow's S3 library, which is too large to load at every
/// start.
extern "C" {

using LakedexTakeCredentials = void(void* context, const char* key, const char* secret, const char* token);

/// Calls `take` with what the AWS SDK finds now; the key is empty if it finds nothing. Returns null, or else why the
/// SDK cannot be used. Thread-safe.
[[gnu::visibility("default")]] const char* LakedexAwsCredentials(LakedexTakeCredentials* take, void* context);
}
