#pragma once

#include <string>
#include <string_view>

namespace lakedex {

/// A library that is loaded on first use, so that those who do without it neither install it nor wait for it. It stays
/// loaded.
class SharedLibrary {
 public:
  /// Throws, with `remedy`, if it cannot be loaded.
  SharedLibrary(const std::string& file, std::string_view remedy);

  template <typename Function>
  Function* Find(const char* symbol) const {
    return reinterpret_cast<Function*>(Address(symbol));
  }

 private:
  void* Address(const char* symbol) const;

  void* handle_;
};

/// OpenSSL's libcrypto.
const SharedLibrary& CryptoLibrary();

/// The file of one of Arrow's optional libraries, such as "s3", beside the Arrow that is running.
std::string ArrowModulePath(std::string_view module);

}  // namespace lakedex
