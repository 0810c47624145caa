#include "storage/s3/listing_cache.h"

#include <algorithm>
#include <atomic>

#include "base/overlap.h"

namespace lakedex::s3 {

/// All the entries of a folder, or the first page of the keys under it at any depth.
struct ListingCache::Listing {
  Listing(std::string listed, bool at_any_depth) : prefix(std::move(listed)), is_flat(at_any_depth) {}

  void Make(Bucket& bucket) {
    if (is_made) return;
    const Waiting waiting;
    const std::scoped_lock lock(making);
    if (is_made) return;
    page = is_flat ? ListAndNote(bucket, prefix, /*flat=*/true) : ListPage{ListPages(bucket, prefix, /*flat=*/false)};
    is_made = true;
  }

  /// Whether it holds every key with that start.
  bool Covers(const std::string& start) const {
    return page.next.empty() || (!page.objects.empty() && page.objects.back().key.compare(0, start.size(), start) > 0);
  }

  std::span<const ListedObject> Starting(const std::string& start) const {
    return std::ranges::equal_range(page.objects, std::string_view(start), {}, [&](const ListedObject& object) {
      return std::string_view(object.key).substr(0, start.size());
    });
  }

  const std::string prefix;
  const bool is_flat;
  std::mutex making;
  std::atomic<bool> is_made = false;
  ListPage page;
};

ListingCache::ListingCache(Bucket& bucket, std::string root_prefix) : bucket_(bucket), root_(std::move(root_prefix)) {
  Forget(root_);
}

std::shared_ptr<ListingCache::Listing> ListingCache::Choose(const std::string& start, const std::string& prefix) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Listing> flat =
      *std::ranges::find_if(flat_, [&](const auto& one) { return prefix.starts_with(one->prefix); });
  if (!flat->is_made || flat->Covers(start)) return flat;
  // Formats keep their own files in hidden folders, and need most of them.
  const std::string top = prefix.substr(0, prefix.find('/', root_.size()) + 1);
  const bool is_hidden = top.size() > root_.size() && (top[root_.size()] == '.' || top[root_.size()] == '_');
  const bool is_next = !flat->page.objects.empty() && !flat->page.objects.back().key.starts_with(top);
  if (is_hidden && is_next && flat->prefix == root_)
    return *flat_.insert(std::ranges::find(flat_, flat), std::make_shared<Listing>(top, true));
  std::shared_ptr<Listing>& folder = folders_[prefix];
  return folder ? folder : folder = std::make_shared<Listing>(prefix, false);
}

std::vector<ListedObject> ListingCache::Starting(const std::string& start, const std::string& prefix) {
  std::shared_ptr<Listing> listing;
  while (!listing || !listing->Covers(start)) (listing = Choose(start, prefix))->Make(bucket_);
  const std::scoped_lock lock(mutex_);
  std::vector<ListedObject> objects;
  std::ranges::copy_if(listing->Starting(start), std::back_inserter(objects),
                       [&](const ListedObject& object) { return !changes_.contains(object.key); });
  for (auto change = changes_.lower_bound(start); change != changes_.end() && change->first.starts_with(start);
       ++change) {
    if (change->second) objects.push_back(*change->second);
  }
  return objects;
}

std::vector<DirectoryEntry> ListingCache::List(const std::string& prefix) {
  return EntriesOf(bucket_, Starting(prefix, prefix), prefix);
}

std::optional<DirectoryEntry> ListingCache::Stat(const std::string& key) {
  return EntryFor(Starting(key, key.substr(0, key.rfind('/') + 1)), key);
}

std::optional<ListedObject> ListingCache::Known(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  if (const auto change = changes_.find(key); change != changes_.end()) return change->second;
  const auto folder = folders_.find(key.substr(0, key.rfind('/') + 1));
  const Listing& listing =
      folder != folders_.end()
          ? *folder->second
          : **std::ranges::find_if(flat_, [&](const auto& one) { return key.starts_with(one->prefix); });
  const std::span<const ListedObject> found = listing.is_made ? listing.Starting(key) : std::span<const ListedObject>();
  return !found.empty() && found[0].key == key ? std::optional(found[0]) : std::nullopt;
}

void ListingCache::NotePut(ListedObject object) {
  const std::scoped_lock lock(mutex_);
  const std::string key = object.key;
  changes_[key] = std::move(object);
}

void ListingCache::NoteDeleted(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  changes_[key] = std::nullopt;
  // The listing of an outer folder cannot tell whether that was the last key of an inner one.
  for (std::string_view outer = ParentOf(ParentOf(key)); !outer.empty(); outer = ParentOf(outer))
    folders_.erase(std::string(outer) + "/");
}

void ListingCache::Forget(const std::string& prefix) {
  const std::scoped_lock lock(mutex_);
  const auto is_within = [&](const auto& entry) { return entry.first.starts_with(prefix); };
  std::erase_if(changes_, is_within);
  std::erase_if(folders_, is_within);
  std::erase_if(flat_, [&](const auto& listing) { return listing->prefix.starts_with(prefix); });
  flat_.push_front(std::make_shared<Listing>(prefix, true));
}

}  // namespace lakedex::s3
