#include "storage/s3/aws_module/credentials.h"

#include <arrow/filesystem/s3fs.h>

#include <array>
#include <cstdlib>
#include <string>

namespace {

using arrow::fs::S3Options;

struct Chain {
  Chain() {
    if (const arrow::Status status = arrow::fs::EnsureS3Initialized(); !status.ok()) {
      failure = status.ToString();
      return;
    }
    options = new S3Options(S3Options::Defaults());
    // Finalizing needs the statics that a first read makes, and exit handlers run in reverse. The options outlive it.
    static_cast<void>(Read());
    std::atexit([] { static_cast<void>(arrow::fs::EnsureS3Finalized()); });
  }

  std::array<std::string, 3> Read() const {
    return {options->GetAccessKey(), options->GetSecretKey(), options->GetSessionToken()};
  }

  const S3Options* options = nullptr;
  std::string failure;
};

}  // namespace

const char* LakedexAwsCredentials(LakedexTakeCredentials* take, void* context) {
  static const Chain chain;
  if (chain.options == nullptr) return chain.failure.c_str();
  std::array<std::string, 3> found = chain.Read();
  // The three parts are read one by one, and a renewal may come between them.
  if (!found[0].empty() && chain.Read() != found) found = chain.Read();
  take(context, found[0].c_str(), found[1].c_str(), found[2].c_str());
  return nullptr;
}
