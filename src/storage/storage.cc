#include "storage/storage.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "base/errors.h"
#include "base/parallel.h"
#include "storage/lock_wait.h"
#include "storage/prefetch.h"

namespace lakedex {

BufferPtr ReadRange(InputFile& file, int64_t offset, int64_t length) {
  const int64_t size = Unwrap(file.GetSize());
  if (offset < 0 || length < 0 || length > size - offset) {
    Fail(ErrorKind::kCorrupt, "it refers to {} bytes at offset {}, but is {} bytes long", length, offset, size);
  }
  BufferPtr bytes = Unwrap(file.ReadAt(offset, length));
  if (bytes->size() != length) Fail(ErrorKind::kCorrupt, "it was cut short while being read");
  return bytes;
}

void OutputFile::Copy(InputFile& source, int64_t offset, int64_t length) {
  constexpr int64_t kStepBytes = 1 << 20;
  const arrow::io::ReadRange whole = {offset, length};
  const auto prefetched = Prefetch(source, {&whole, 1});
  for (int64_t done = 0; done < length; done += kStepBytes) {
    const BufferPtr bytes = ReadRange(source, offset + done, std::min(kStepBytes, length - done));
    const std::string_view piece(*bytes);
    Write({&piece, 1});
  }
}

std::string Storage::Read(std::string_view path) const {
  const auto file = Open(path);
  return Reading(Locate(path), [&] { return ReadRange(*file, 0, Unwrap(file->GetSize()))->ToString(); });
}

std::unique_ptr<StorageLock> Storage::Lock(std::string_view lease) {
  return WaitForLock(*this, "another writer holds its lock", [&] { return TryLock(lease); });
}

void Storage::WriteFile(std::string_view path, std::string_view content) {
  const auto file = Create(path);
  file->Write({&content, 1});
  file->Close();
}

void ForEachRequest(const Storage& storage, size_t count, const std::function<void(size_t)>& body) {
  (storage.is_remote() ? ParallelWait : ParallelFor)(count, body);
}

std::string JoinPath(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  path.append(directory).append(directory.empty() || name.empty() ? "" : "/").append(name);
  return path;
}

std::string_view ParentOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace lakedex
