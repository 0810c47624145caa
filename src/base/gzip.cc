#include "base/gzip.h"

#include <libdeflate.h>

#include <memory>
#include <new>

#include "base/errors.h"

namespace lakedex {
namespace {

template <typename State>
std::unique_ptr<State, void (*)(State*)> Owned(State* state, void (*release)(State*)) {
  if (state == nullptr) throw std::bad_alloc();
  return {state, release};
}

}  // namespace

std::string Gzip(std::string_view raw, int level) {
  const auto compressor = Owned(libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  std::string stored(libdeflate_gzip_compress_bound(compressor.get(), raw.size()), '\0');
  stored.resize(libdeflate_gzip_compress(compressor.get(), raw.data(), raw.size(), stored.data(), stored.size()));
  return stored;
}

void Gunzip(std::string_view stored, std::span<char> raw) {
  const auto decompressor = Owned(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  do {
    size_t read = 0;
    size_t written = 0;
    if (libdeflate_gzip_decompress_ex(decompressor.get(), stored.data(), stored.size(), raw.data(), raw.size(), &read,
                                      &written) != LIBDEFLATE_SUCCESS)
      Fail(ErrorKind::kCorrupt, "a block of gzip is damaged, or is not the size that it claims");
    stored.remove_prefix(read);
    raw = raw.subspan(written);
  } while (!raw.empty());
}

}  // namespace lakedex
