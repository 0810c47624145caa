#include "base/shared_library.h"

#include <arrow/config.h>
#include <dlfcn.h>

#include "base/errors.h"

namespace lakedex {

SharedLibrary::SharedLibrary(const std::string& file, std::string_view remedy)
    : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) Fail(ErrorKind::kUnsupported, "cannot load {}. {}", dlerror(), remedy);
}

void* SharedLibrary::Address(const char* symbol) const {
  void* address = dlsym(handle_, symbol);
  if (address == nullptr) Fail(ErrorKind::kUnsupported, "cannot use {}", dlerror());
  return address;
}

const SharedLibrary& CryptoLibrary() {
  static const SharedLibrary library("libcrypto.so.3", "Install OpenSSL 3, as Debian's package libssl3.");
  return library;
}

std::string ArrowModulePath(std::string_view module) {
  const arrow::BuildInfo& build = arrow::GetBuildInfo();
  Dl_info library{};
  const std::string_view arrow_file = dladdr(&build, &library) != 0 ? library.dli_fname : "";
  return fmt::format("{}libarrow_{}.so.{}", arrow_file.substr(0, arrow_file.rfind('/') + 1), module, build.so_version);
}

}  // namespace lakedex
