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

/// One version of an object in a store where each request is dear. Ranges that are near each other share a request,
/// requests run side by side, and the process keeps the bytes that it fetched last. Thread-safe.
class RemoteObject : public std::enable_shared_from_this<RemoteObject> {
 public:
  /// A read that nobody has announced fetches at least so much. Near the end, where formats keep their directories,
  /// that is the end.
  static constexpr int64_t kReadAheadBytes = 256 << 10;

  using Fetch = std::function<std::string(int64_t offset, int64_t count)>;
  /// What one request fetches.
  struct Extent;
  using Extents = std::vector<std::shared_ptr<Extent>>;

  /// `identity` must tell this version from every other. Those who give the same one share their extents.
  static std::shared_ptr<RemoteObject> Open(const std::string& identity, int64_t size_bytes, Fetch fetch,
                                            std::any origin = {});
  RemoteObject(std::string identity, int64_t size_bytes, Fetch fetch, std::any origin);
  ~RemoteObject();

  int64_t size_bytes() const { return size_bytes_; }
  /// Where the object is, in its store's own terms, so that the store can copy from it.
  const std::any& origin() const { return origin_; }

  /// Takes the last bytes from one who has them already.
  void OfferTail(std::string bytes);
  /// While the result lives, reads within these ranges cost no request. It is in the order of the object.
  Extents Load(std::span<const arrow::io::ReadRange> ranges);
  /// The range must be within the object.
  std::shared_ptr<arrow::Buffer> Read(int64_t offset, int64_t count);

 private:
  /// Adds those that hold parts of [begin, end) to `found`, and gives the parts that none holds.
  std::vector<arrow::io::ReadRange> Find(int64_t begin, int64_t end, Extents& found);
  std::shared_ptr<Extent> Add(int64_t offset, int64_t length);
  /// Adds extents for these ascending ranges, which none holds.
  Extents AddForGaps(std::span<const arrow::io::ReadRange> gaps);

  const std::string identity_;
  const int64_t size_bytes_;
  const Fetch fetch_;
  const std::any origin_;
  std::mutex mutex_;
  std::map<int64_t, std::weak_ptr<Extent>> extents_;  ///< By their end. None overlap.
};

/// While it lives, the process keeps so many more of the bytes that it has fetched.
class ExtraCache {
 public:
  explicit ExtraCache(int64_t bytes);
  ExtraCache(const ExtraCache&) = delete;
  ExtraCache& operator=(const ExtraCache&) = delete;
  ~ExtraCache();

 private:
  int64_t bytes_;
};

}  // namespace lakedex
