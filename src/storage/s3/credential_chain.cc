#include "storage/s3/credential_chain.h"

#include "base/errors.h"
#include "base/shared_library.h"
#include "storage/s3/aws_module/credentials.h"

namespace lakedex::s3 {

Credentials CredentialsFromChain() {
  constexpr std::string_view kRemedy = "Give S3 credentials as storage options, or in the environment.";
  // The module must get the S3 library of the Arrow that is running. It is itself found by the run path of our binary.
  static const SharedLibrary sdk(ArrowModulePath("s3"), kRemedy);
  static const auto find =
      SharedLibrary("liblakedex_aws.so", kRemedy).Find<decltype(LakedexAwsCredentials)>("LakedexAwsCredentials");
  const auto take = [](void* out, const char* key, const char* secret, const char* token) {
    *static_cast<Credentials*>(out) = {key, secret, token};
  };
  Credentials found;
  if (const char* failure = find(take, &found))
    Fail(ErrorKind::kUnsupported, "cannot start the AWS SDK: {}. {}", failure, kRemedy);
  if (found.key.empty()) {
    Reject(
        "there are no S3 credentials in the storage options, the environment, an AWS profile or a role. Give "
        "access_key_id and secret_access_key, or anonymous=true for a public bucket.");
  }
  return found;
}

}  // namespace lakedex::s3
