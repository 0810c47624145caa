#include "storage/remote_object.h"

#include <arrow/buffer.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <unordered_map>

#include "base/errors.h"
#include "base/fork.h"
#include "base/interrupt.h"
#include "base/overlap.h"
#include "base/parallel.h"

namespace lakedex {

/// Whoever adds an extent fetches it, and the others wait.
struct RemoteObject::Extent {
  enum class State : uint8_t { kAwaited, kFilled, kAbandoned };

  void Settle(State outcome) {
    const std::scoped_lock lock(mutex);
    if (state == State::kAwaited) state = outcome;
    settled.notify_all();
  }

  bool AwaitFilled() {
    if (state != State::kAwaited) return state == State::kFilled;
    const Waiting waiting;
    while (true) {
      CheckInterrupt();
      const ForkWindow window;
      std::unique_lock lock(mutex);
      if (settled.wait_for(lock, kInterruptPeriod, [&] { return state != State::kAwaited; }))
        return state == State::kFilled;
    }
  }

  std::shared_ptr<RemoteObject> object;
  int64_t offset = 0;
  int64_t length = 0;
  std::shared_ptr<arrow::Buffer> bytes;
  std::mutex mutex;
  std::condition_variable settled;
  std::atomic<State> state = State::kAwaited;
};

namespace {

using Extent = RemoteObject::Extent;

constexpr int64_t kMaxRequestBytes = 8 << 20;
/// Fetching a gap of this size costs less than another request.
constexpr int64_t kMaxGapBytes = 256 << 10;
/// What an extent and its object take besides their bytes, roughly.
constexpr int64_t kOverheadBytes = 1 << 10;
constexpr int64_t kKeptBytes = 64 << 20;

struct Cache {
  void Trim() {
    for (; recent_bytes > capacity_bytes; recent.pop_front()) recent_bytes -= recent.front()->length + kOverheadBytes;
  }

  std::recursive_mutex mutex;  ///< Dropping an extent may drop its object.
  std::unordered_map<std::string, std::weak_ptr<RemoteObject>> objects;
  std::deque<std::shared_ptr<Extent>> recent;
  int64_t recent_bytes = 0;
  int64_t capacity_bytes = kKeptBytes;
};

Cache& TheCache() { return ProcessLocal<Cache>(); }

void Fill(const std::shared_ptr<Extent>& extent, std::string bytes) {
  extent->bytes = arrow::Buffer::FromString(std::move(bytes));
  extent->Settle(Extent::State::kFilled);
  Cache& cache = TheCache();
  const std::scoped_lock lock(cache.mutex);
  cache.recent.push_back(extent);
  cache.recent_bytes += extent->length + kOverheadBytes;
  cache.Trim();
}

}  // namespace

std::shared_ptr<RemoteObject> RemoteObject::Open(const std::string& identity, int64_t size_bytes, Fetch fetch,
                                                 std::any origin) {
  const std::scoped_lock lock(TheCache().mutex);
  std::weak_ptr<RemoteObject>& known = TheCache().objects[identity];
  std::shared_ptr<RemoteObject> object = known.lock();
  if (!object)
    known = object = std::make_shared<RemoteObject>(identity, size_bytes, std::move(fetch), std::move(origin));
  return object;
}

RemoteObject::RemoteObject(std::string identity, int64_t size_bytes, Fetch fetch, std::any origin)
    : identity_(std::move(identity)), size_bytes_(size_bytes), fetch_(std::move(fetch)), origin_(std::move(origin)) {}

RemoteObject::~RemoteObject() {
  const std::scoped_lock lock(TheCache().mutex);
  if (TheCache().objects[identity_].expired()) TheCache().objects.erase(identity_);
}

std::vector<arrow::io::ReadRange> RemoteObject::Find(int64_t begin, int64_t end, Extents& found) {
  std::vector<arrow::io::ReadRange> gaps;
  for (auto entry = extents_.upper_bound(begin); entry != extents_.end() && begin < end;) {
    const std::shared_ptr<Extent> extent = entry->second.lock();
    if (!extent || extent->state == Extent::State::kAbandoned) {
      entry = extents_.erase(entry);
      continue;
    }
    if (extent->offset >= end) break;
    if (extent->offset > begin) gaps.push_back({begin, extent->offset - begin});
    if (found.empty() || found.back() != extent) found.push_back(extent);
    begin = (entry++)->first;
  }
  if (begin < end) gaps.push_back({begin, end - begin});
  return gaps;
}

std::shared_ptr<Extent> RemoteObject::Add(int64_t offset, int64_t length) {
  auto extent = std::make_shared<Extent>();
  extent->object = shared_from_this();
  extent->offset = offset;
  extent->length = length;
  extents_[offset + length] = extent;
  return extent;
}

RemoteObject::Extents RemoteObject::AddForGaps(std::span<const arrow::io::ReadRange> gaps) {
  Extents added;
  for (auto gap = gaps.begin(); gap != gaps.end();) {
    const int64_t begin = gap->offset;
    int64_t end = begin + gap->length;
    for (++gap; gap != gaps.end() && gap->offset - end <= kMaxGapBytes; ++gap) {
      Extents between;
      Find(end, gap->offset, between);
      if (!between.empty()) break;
      end = gap->offset + gap->length;
    }
    const int64_t requests = (end - begin + kMaxRequestBytes - 1) / kMaxRequestBytes;
    const int64_t step = (end - begin + requests - 1) / requests;
    for (int64_t offset = begin; offset < end; offset += step)
      added.push_back(Add(offset, std::min(step, end - offset)));
  }
  return added;
}

void RemoteObject::OfferTail(std::string bytes) {
  const int64_t offset = size_bytes_ - std::ssize(bytes);
  std::unique_lock lock(mutex_);
  Extents present;
  Find(offset, size_bytes_, present);
  if (!present.empty() || bytes.empty()) return;
  const std::shared_ptr<Extent> extent = Add(offset, std::ssize(bytes));
  lock.unlock();
  Fill(extent, std::move(bytes));
}

RemoteObject::Extents RemoteObject::Load(std::span<const arrow::io::ReadRange> ranges) {
  std::vector<arrow::io::ReadRange> sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted, {}, &arrow::io::ReadRange::offset);
  Extents extents;
  std::vector<arrow::io::ReadRange> gaps;
  std::unique_lock lock(mutex_);
  for (int64_t done = 0; const auto& [offset, length] : sorted) {
    if (offset < 0 || length <= 0 || length > size_bytes_ - offset) continue;  // Reading it will fail.
    std::ranges::copy(Find(std::max(offset, done), offset + length, extents), std::back_inserter(gaps));
    done = std::max(done, offset + length);
  }
  const Extents added = AddForGaps(gaps);
  lock.unlock();
  try {
    ParallelWait(added.size(), [&](size_t i) { Fill(added[i], fetch_(added[i]->offset, added[i]->length)); });
  } catch (...) {
    for (const std::shared_ptr<Extent>& extent : added) extent->Settle(Extent::State::kAbandoned);
    throw;
  }
  if (!std::ranges::all_of(extents, &Extent::AwaitFilled)) return Load(ranges);
  extents.insert(extents.end(), added.begin(), added.end());
  std::ranges::sort(extents, {}, &Extent::offset);
  return extents;
}

std::shared_ptr<arrow::Buffer> RemoteObject::Read(int64_t offset, int64_t count) {
  arrow::io::ReadRange wanted = {offset, count};
  Extents extents;
  std::unique_lock lock(mutex_);
  if (!Find(offset, offset + count, extents).empty() && count < kReadAheadBytes) {
    wanted.length = std::min(kReadAheadBytes, size_bytes_);
    wanted.offset = std::min(offset, size_bytes_ - wanted.length);
  }
  lock.unlock();
  extents = Load({&wanted, 1});
  arrow::BufferVector parts;
  for (const std::shared_ptr<Extent>& extent : extents) {
    const int64_t begin = std::max(offset, extent->offset);
    const int64_t end = std::min(offset + count, extent->offset + extent->length);
    if (begin < end) parts.push_back(arrow::SliceBuffer(extent->bytes, begin - extent->offset, end - begin));
  }
  return parts.size() == 1 ? parts[0] : Unwrap(arrow::ConcatenateBuffers(parts));
}

ExtraCache::ExtraCache(int64_t bytes) : bytes_(bytes) {
  const std::scoped_lock lock(TheCache().mutex);
  TheCache().capacity_bytes += bytes_;
}

ExtraCache::~ExtraCache() {
  Cache& cache = TheCache();
  const std::scoped_lock lock(cache.mutex);
  cache.capacity_bytes = std::max(cache.capacity_bytes - bytes_, kKeptBytes);  // A forked child has a new cache.
  cache.Trim();
}

}  // namespace lakedex
