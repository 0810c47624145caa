#include "storage/remote_object.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <ranges>
#include <unordered_map>

#include "base/fork.h"
#include "base/interrupt.h"
#include "base/parallel.h"

namespace lakedex {
namespace {

constexpr int64_t kMaxRequestBlocks = (8 << 20) / RemoteObject::kBlockBytes;
/// Fetching a gap of this size takes less time than another request.
constexpr int64_t kMaxGapBlocks = (1 << 20) / RemoteObject::kBlockBytes;
constexpr size_t kKeptBytes = 64 << 20;
/// What a block and its object take besides their bytes, roughly.
constexpr size_t kOverheadBytes = 1 << 10;

struct Cache {
  std::recursive_mutex mutex;  ///< Dropping a block may drop its object.
  std::unordered_map<std::string, std::weak_ptr<RemoteObject>> objects;
  std::deque<std::pair<std::shared_ptr<RemoteObject::Block>, size_t>> recent;
  size_t recent_bytes = 0;
};

Cache& TheCache() { return ProcessLocal<Cache>(); }

void Keep(std::shared_ptr<RemoteObject::Block> block, size_t bytes) {
  Cache& cache = TheCache();
  const std::scoped_lock lock(cache.mutex);
  cache.recent_bytes += cache.recent.emplace_back(std::move(block), bytes + kOverheadBytes).second;
  for (; cache.recent_bytes > kKeptBytes; cache.recent.pop_front()) cache.recent_bytes -= cache.recent.front().second;
}

/// Ascending numbers, cut into the runs that one request should cover.
std::vector<std::span<const int64_t>> Runs(std::span<const int64_t> numbers) {
  std::vector<std::span<const int64_t>> runs;
  while (!numbers.empty()) {
    size_t count = 1;
    while (count < numbers.size() && numbers[count] - numbers[count - 1] <= kMaxGapBlocks + 1 &&
           numbers[count] - numbers[0] < kMaxRequestBlocks) {
      ++count;
    }
    runs.push_back(numbers.first(count));
    numbers = numbers.subspan(count);
  }
  return runs;
}

}  // namespace

/// Whoever adds a block fetches it, and the others wait.
struct RemoteObject::Block {
  enum class State : uint8_t { kAwaited, kFilled, kAbandoned };

  void Settle(State outcome) {
    const std::scoped_lock lock(mutex);
    if (state == State::kAwaited) state = outcome;
    settled.notify_all();
  }

  bool AwaitFilled() {
    while (true) {
      CheckInterrupt();
      const ForkWindow window;
      std::unique_lock lock(mutex);
      if (settled.wait_for(lock, kInterruptPeriod, [&] { return state != State::kAwaited; }))
        return state == State::kFilled;
    }
  }

  std::shared_ptr<RemoteObject> object;
  std::string bytes;
  std::mutex mutex;
  std::condition_variable settled;
  std::atomic<State> state = State::kAwaited;
};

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

arrow::io::ReadRange RemoteObject::RangeOf(int64_t first_block, int64_t last_block) const {
  const int64_t offset = std::max<int64_t>(size_bytes_ - (last_block + 1) * kBlockBytes, 0);
  return {offset, size_bytes_ - first_block * kBlockBytes - offset};
}

std::shared_ptr<RemoteObject::Block> RemoteObject::FindOrAdd(int64_t number, std::vector<int64_t>& added) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Block> block = blocks_[number].lock();
  if (block && block->state != Block::State::kAbandoned) return block;
  blocks_[number] = block = std::make_shared<Block>();
  block->object = shared_from_this();
  added.push_back(number);
  return block;
}

void RemoteObject::OfferTail(std::string bytes) {
  std::vector<int64_t> added;
  const std::shared_ptr<Block> block = FindOrAdd(0, added);
  if (added.empty()) return;
  block->bytes = std::move(bytes);
  block->Settle(Block::State::kFilled);
  Keep(block, block->bytes.size());
}

void RemoteObject::FetchRun(const Blocks& blocks, std::span<const int64_t> run) {
  const arrow::io::ReadRange whole = RangeOf(run.front(), run.back());
  const std::string bytes = fetch_(whole.offset, whole.length);
  for (const int64_t number : run) {
    const arrow::io::ReadRange range = RangeOf(number, number);
    const std::shared_ptr<Block>& block = blocks.at(number);
    block->bytes = bytes.substr(range.offset - whole.offset, range.length);
    block->Settle(Block::State::kFilled);
    Keep(block, block->bytes.size());
  }
}

RemoteObject::Blocks RemoteObject::Load(std::span<const arrow::io::ReadRange> ranges) {
  Blocks blocks;
  std::vector<int64_t> added;
  for (const auto& [offset, length] : ranges) {
    if (offset < 0 || length <= 0 || length > size_bytes_ - offset) continue;  // Reading it will fail.
    for (int64_t number = BlockAt(offset + length - 1); number <= BlockAt(offset); ++number) {
      if (!blocks.contains(number)) blocks[number] = FindOrAdd(number, added);
    }
  }
  std::ranges::sort(added);
  try {
    const auto runs = Runs(added);
    ParallelWait(runs.size(), [&](size_t i) { FetchRun(blocks, runs[i]); });
  } catch (...) {
    for (const int64_t number : added) blocks.at(number)->Settle(Block::State::kAbandoned);
    throw;
  }
  const bool is_whole = std::ranges::all_of(blocks, [](const auto& entry) { return entry.second->AwaitFilled(); });
  return is_whole ? blocks : Load(ranges);
}

void RemoteObject::Read(int64_t offset, int64_t count, char* out) {
  const arrow::io::ReadRange wanted = {offset, count};
  const Blocks blocks = Load({&wanted, 1});
  for (const auto& [number, block] : std::views::reverse(blocks)) {
    const auto copied = static_cast<int64_t>(block->bytes.copy(out, count, offset - RangeOf(number, number).offset));
    out += copied;
    offset += copied;
    count -= copied;
  }
}

}  // namespace lakedex
