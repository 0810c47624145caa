#pragma once

#include <optional>
#include <span>

#include "storage/s3/bucket.h"
#include "storage/storage.h"

/// Folders, as the keys of a bucket spell them. A `prefix` is empty or ends with "/".
namespace lakedex::s3 {

std::vector<DirectoryEntry> ListFolder(Bucket& bucket, const std::string& prefix);
/// The keys at any depth.
std::vector<std::string> ListTree(Bucket& bucket, const std::string& prefix);
std::optional<DirectoryEntry> StatKey(Bucket& bucket, const std::string& key);

/// What a listing by this process said of the object within the last minute, if one did.
std::optional<ListedObject> RecentlyListed(const Bucket& bucket, const std::string& key);
void ForgetListed(const Bucket& bucket, const std::string& key);

/// The first page of the keys under a prefix, at any depth. It answers for every folder that it holds in full.
class FlatListing {
 public:
  FlatListing(Bucket& bucket, std::string prefix);

  const std::string& prefix() const { return prefix_; }
  /// Whether it holds every key that starts with `start`.
  bool Covers(const std::string& start) const;
  /// These need Covers().
  std::vector<DirectoryEntry> List(const std::string& prefix) const;
  std::optional<DirectoryEntry> Stat(const std::string& key) const;

 private:
  std::span<const ListedObject> Starting(const std::string& start) const;

  Bucket& bucket_;
  std::string prefix_;
  ListPage page_;
};

}  // namespace lakedex::s3
