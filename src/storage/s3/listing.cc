#include "storage/s3/listing.h"

#include <xxhash.h>
#include <algorithm>
#include <unordered_map>

#include "base/errors.h"
#include "base/fork.h"
#include "storage/access_denied.h"

namespace lakedex::s3 {
namespace {

using Clock = std::chrono::steady_clock;

struct Sightings {
  std::mutex mutex;
  std::unordered_map<std::string, std::pair<ListedObject, Clock::time_point>> by_key;
};

Sightings& TheSightings() { return ProcessLocal<Sightings>(); }

DirectoryEntry FileEntry(std::string name, const ListedObject& object) {
  return {std::move(name), false, object.size_bytes, object.modified,
          XXH3_64bits(object.etag.data(), object.etag.size())};
}

/// A folder cannot have an empty name, so a listing would leave out the objects whose keys go on with a second "/".
void RefuseNamelessFolder(Bucket& bucket, const std::string& prefix) {
  for (const ListedObject& object : ListPages(bucket, prefix + "/", /*flat=*/true)) {
    if (object.size_bytes == 0) continue;
    Fail(ErrorKind::kUnsupported,
         "cannot list {}: the key of {} has an empty folder name. Move it to a key without '//'.",
         bucket.Locate(prefix), bucket.Locate(object.key));
  }
}

/// For those who may list only below the key, or nothing at all.
std::optional<DirectoryEntry> StatWithFewRights(Bucket& bucket, const std::string& key) {
  std::exception_ptr denied_listing;
  try {
    if (!bucket.List(key + "/", /*flat=*/false, "", 1).objects.empty())
      return DirectoryEntry{std::string(NameOf(key)), true};
  } catch (const AccessDenied&) {
    denied_listing = std::current_exception();
  }
  try {
    if (const std::optional<ObjectPart> tail = bucket.GetTail(key, 1))
      return FileEntry(std::string(NameOf(key)), {key, tail->size_bytes, tail->modified, tail->etag});
  } catch (const AccessDenied&) {  // NOLINT(bugprone-empty-catch): rights to a folder do not cover its bare name.
  }
  if (denied_listing) std::rethrow_exception(denied_listing);
  return std::nullopt;
}

}  // namespace

ListPage ListAndNote(Bucket& bucket, const std::string& prefix, bool flat, const std::string& next) {
  constexpr size_t kMaxSightings = 50'000;
  const Clock::time_point asked = Clock::now();
  ListPage page = bucket.List(prefix, flat, next);
  Sightings& sightings = TheSightings();
  const std::scoped_lock lock(sightings.mutex);
  if (sightings.by_key.size() > kMaxSightings) sightings.by_key.clear();
  for (const ListedObject& object : page.objects) {
    auto& sighting = sightings.by_key[bucket.CacheKey(object.key)];
    if (sighting.second <= asked) sighting = {object, asked};
  }
  return page;
}

std::vector<ListedObject> ListPages(Bucket& bucket, const std::string& prefix, bool flat, const std::string& last) {
  std::vector<ListedObject> objects;
  std::string next;
  do {
    ListPage page = ListAndNote(bucket, prefix, flat, next);
    std::ranges::move(page.objects, std::back_inserter(objects));
    next = page.next;
  } while (!next.empty() && (last.empty() || objects.empty() || objects.back().key < last));
  return objects;
}

std::vector<DirectoryEntry> EntriesOf(Bucket& bucket, std::span<const ListedObject> objects,
                                      const std::string& prefix) {
  if (std::ranges::any_of(objects, [&](const ListedObject& object) { return object.key[prefix.size()] == '/'; }))
    RefuseNamelessFolder(bucket, prefix);
  std::map<std::string, DirectoryEntry> entries;
  for (const ListedObject& object : objects) {
    const size_t slash = object.key.find('/', prefix.size());
    const std::string name = object.key.substr(0, slash).substr(prefix.size());
    // Tools mark a folder with an empty object: under its own name, or as Hadoop's older clients do.
    if (name.empty() || name == "." || name == ".." || name.ends_with("_$folder$")) continue;
    const bool is_folder = slash != std::string::npos;
    entries[name] = is_folder ? DirectoryEntry{name, true} : FileEntry(name, object);
  }
  std::vector<DirectoryEntry> sorted;
  for (auto& [name, entry] : entries) sorted.push_back(std::move(entry));
  return sorted;
}

std::optional<DirectoryEntry> EntryFor(std::span<const ListedObject> objects, const std::string& key) {
  std::optional<DirectoryEntry> entry;
  for (const ListedObject& object : objects) {
    if (object.key == key) entry = FileEntry(std::string(NameOf(key)), object);
    if (object.key[key.size()] == '/') return DirectoryEntry{std::string(NameOf(key)), true};
  }
  return entry;
}

std::vector<DirectoryEntry> ListFolder(Bucket& bucket, const std::string& prefix) {
  return EntriesOf(bucket, ListPages(bucket, prefix, /*flat=*/false), prefix);
}

std::vector<std::string> ListTree(Bucket& bucket, const std::string& prefix) {
  std::vector<std::string> keys;
  for (ListedObject& object : ListPages(bucket, prefix, /*flat=*/true)) keys.push_back(std::move(object.key));
  return keys;
}

/// One request finds either a file or a folder.
std::optional<DirectoryEntry> StatKey(Bucket& bucket, const std::string& key) {
  try {
    return EntryFor(ListPages(bucket, key, /*flat=*/false, key + "/"), key);
  } catch (const AccessDenied&) {
    return StatWithFewRights(bucket, key);
  }
}

std::optional<ListedObject> RecentlyListed(const Bucket& bucket, const std::string& key) {
  Sightings& sightings = TheSightings();
  const std::scoped_lock lock(sightings.mutex);
  const auto found = sightings.by_key.find(bucket.CacheKey(key));
  if (found == sightings.by_key.end() || Clock::now() - found->second.second > std::chrono::minutes(1))
    return std::nullopt;
  return found->second.first;
}

void ForgetListed(const Bucket& bucket, const std::string& key) {
  const std::scoped_lock lock(TheSightings().mutex);
  TheSightings().by_key.erase(bucket.CacheKey(key));
}

}  // namespace lakedex::s3
