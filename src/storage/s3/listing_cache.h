#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "storage/s3/listing.h"

namespace lakedex::s3 {

/// What listings have shown of the keys under one root, with our own changes since. The first question lists the root
/// at every depth, which for a small table answers all the others. Thread-safe.
class ListingCache {
 public:
  ListingCache(Bucket& bucket, std::string root_prefix);

  bool IsFor(const std::string& key) const { return key.starts_with(root_); }
  std::vector<DirectoryEntry> List(const std::string& prefix);
  std::optional<DirectoryEntry> Stat(const std::string& key);
  /// Asks nothing. Absent unless the object is known, with its ETag.
  std::optional<ListedObject> Known(const std::string& key) const;

  void NotePut(ListedObject object);
  void NoteDeleted(const std::string& key);
  /// The next question about a key with this prefix is put to the server.
  void Forget(const std::string& prefix);

 private:
  struct Listing;

  /// The keys with that start, which lie in the folder `prefix` or below it.
  std::vector<ListedObject> Starting(const std::string& start, const std::string& prefix);
  /// The listing that is the next to ask, which may be new and so not made yet.
  std::shared_ptr<Listing> Choose(const std::string& start, const std::string& prefix);

  Bucket& bucket_;
  const std::string root_;
  mutable std::mutex mutex_;
  std::deque<std::shared_ptr<Listing>> flat_;  ///< Newest first. Each hides the older ones within its prefix.
  std::map<std::string, std::shared_ptr<Listing>> folders_;
  std::map<std::string, std::optional<ListedObject>> changes_;  ///< A key that we deleted has no value.
};

}  // namespace lakedex::s3
