#include "storage/s3/credential_chain.h"

#include <arrow/filesystem/s3fs.h>

#include <cstdlib>

#include "base/errors.h"
#include "base/shared_library.h"

namespace lakedex::s3 {
namespace {

using arrow::fs::S3Options;

/// Arrow's S3 library is large and seldom needed, so it is loaded late, and its functions are found by their linker
/// names. A member function takes its object as the first argument.
class ArrowChain {
 public:
  ArrowChain() {
    Check(library_.Find<arrow::Status()>("_ZN5arrow2fs19EnsureS3InitializedEv")());
    options_ = new S3Options(library_.Find<S3Options()>("_ZN5arrow2fs9S3Options8DefaultsEv")());
    // Finalizing needs the statics that a first read makes, and exit handlers run in reverse. The options outlive it.
    Read();
    static const auto finalize = library_.Find<arrow::Status()>("_ZN5arrow2fs17EnsureS3FinalizedEv");
    std::atexit([] { static_cast<void>(finalize()); });
  }

  Credentials Read() const {
    return {Get("_ZNK5arrow2fs9S3Options12GetAccessKeyB5cxx11Ev"),
            Get("_ZNK5arrow2fs9S3Options12GetSecretKeyB5cxx11Ev"),
            Get("_ZNK5arrow2fs9S3Options15GetSessionTokenB5cxx11Ev")};
  }

 private:
  std::string Get(const char* getter) const { return library_.Find<std::string(const S3Options*)>(getter)(options_); }

  SharedLibrary library_{ArrowModulePath("s3"), "Give S3 credentials as storage options, or in the environment."};
  const S3Options* options_;
};

}  // namespace

Credentials CredentialsFromChain() {
  static const ArrowChain chain;
  Credentials found = chain.Read();
  if (found.key.empty()) {
    Reject(
        "there are no S3 credentials in the storage options, the environment, an AWS profile or a role. Give "
        "access_key_id and secret_access_key, or anonymous=true for a public bucket.");
  }
  // The three parts are read one by one, and a renewal may come between them.
  return chain.Read() == found ? found : chain.Read();
}

}  // namespace lakedex::s3
