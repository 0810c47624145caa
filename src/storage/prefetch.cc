#include "storage/prefetch.h"

#include <array>

#include "base/errors.h"
#include "base/parallel.h"
#include "storage/counted_file.h"
#include "storage/remote_file.h"

namespace lakedex {

bool IsRemote(InputFile& file) { return RemoteObjectOf(Uncounted(file)) != nullptr; }

std::shared_ptr<const void> Prefetch(InputFile& file, std::span<const arrow::io::ReadRange> ranges) {
  RemoteObject* object = RemoteObjectOf(Uncounted(file));
  return object != nullptr ? std::make_shared<RemoteObject::Extents>(object->Load(ranges)) : nullptr;
}

std::shared_ptr<const void> PrefetchFiles(const Storage& storage, std::span<const std::string> paths) {
  constexpr int64_t kEndBytes = RemoteObject::kReadAheadBytes;
  if (!storage.is_remote()) return nullptr;
  const auto held = std::make_shared<std::vector<std::shared_ptr<const void>>>(paths.size());
  ParallelWait(paths.size(), [&](size_t i) {
    try {
      const std::shared_ptr<InputFile> file = storage.Open(paths[i]);
      const int64_t size = Unwrap(file->GetSize());
      const int64_t head = size <= 4 * kEndBytes ? size : kEndBytes / 4;
      (*held)[i] = Prefetch(*file, std::array<arrow::io::ReadRange, 2>{{{0, head}, {size - kEndBytes, kEndBytes}}});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kInterrupted || error.kind() == ErrorKind::kIo) throw;
    }
  });
  return held;
}

void Together(const Storage& storage, std::initializer_list<std::function<void()>> steps) {
  if (storage.is_remote()) return ParallelWait(steps.size(), [&](size_t i) { steps.begin()[i](); });
  for (const std::function<void()>& step : steps) step();
}

}  // namespace lakedex
