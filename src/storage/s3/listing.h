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

/// One page; or all of them, up to the key `last` if that is given. Unless they are `flat`, the keys within a folder
/// give way to the folder.
ListPage ListAndNote(Bucket& bucket, const std::string& prefix, bool flat, const std::string& next = "");
std::vector<ListedObject> ListPages(Bucket& bucket, const std::string& prefix, bool flat, const std::string& last = "");

/// What these objects, whose keys start with the last argument, say of that folder or that key.
std::vector<DirectoryEntry> EntriesOf(Bucket& bucket, std::span<const ListedObject> objects, const std::string& prefix);
std::optional<DirectoryEntry> EntryFor(std::span<const ListedObject> objects, const std::string& key);

}  // namespace lakedex::s3
