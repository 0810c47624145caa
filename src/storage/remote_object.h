#pragma once

#include <arrow/io/interfaces.h>

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace lakedex {

/// One version of an object in a store where each request is dear. It is fetched in blocks, counted from its end, where
/// formats keep their directories. Blocks that are near each other share a request, requests run side by side, and the
/// process keeps the blocks that it fetched last. Thread-safe.
class RemoteObject : public std::enable_shared_from_this<RemoteObject> {
 public:
  static constexpr int64_t kBlockBytes = 256 << 10;

  using Fetch = std::function<std::string(int64_t offset, int64_t count)>;
  struct Block;
  using Blocks = std::map<int64_t, std::shared_ptr<Block>>;

  /// `identity` must tell this version from every other. Those who give the same one share their blocks.
  static std::shared_ptr<RemoteObject> Open(const std::string& identity, int64_t size_bytes, Fetch fetch,
                                            std::any origin = {});
  RemoteObject(std::string identity, int64_t size_bytes, Fetch fetch, std::any origin);
  ~RemoteObject();

  int64_t size_bytes() const { return size_bytes_; }
  /// Where the object is, in its store's own terms, so that the store can copy from it.
  const std::any& origin() const { return origin_; }

  /// Takes the last block from one who has it already.
  void OfferTail(std::string bytes);
  /// While the result lives, reads within these ranges cost no request.
  Blocks Load(std::span<const arrow::io::ReadRange> ranges);
  /// The range must be within the object.
  void Read(int64_t offset, int64_t count, char* out);

 private:
  int64_t BlockAt(int64_t offset) const { return (size_bytes_ - 1 - offset) / kBlockBytes; }
  arrow::io::ReadRange RangeOf(int64_t first_block, int64_t last_block) const;
  std::shared_ptr<Block> FindOrAdd(int64_t number, std::vector<int64_t>& added);
  void FetchRun(const Blocks& blocks, std::span<const int64_t> run);

  const std::string identity_;
  const int64_t size_bytes_;
  const Fetch fetch_;
  const std::any origin_;
  std::mutex mutex_;
  std::map<int64_t, std::weak_ptr<Block>> blocks_;
};

}  // namespace lakedex
