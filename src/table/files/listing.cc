#include "table/files/listing.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/overlap.h"
#include "base/parallel.h"
#include "base/text.h"
#include "source/registry.h"
#include "storage/open/open.h"

namespace lakedex::files {
namespace {

bool IsHidden(const DirectoryEntry& entry) {
  const bool is_partition = entry.is_directory && entry.name.find('=') != std::string::npos;
  return entry.name.starts_with('.') || (entry.name.starts_with('_') && !is_partition);
}

/// What the entry shows its folder to be; null for most.
const char* FormatMarkedBy(const Storage& root, const std::string& folder, const DirectoryEntry& entry) {
  if (!entry.is_directory) return nullptr;
  if (entry.name == ".hoodie") return "hudi";
  if (entry.name == "_delta_log") return "delta";
  if (entry.name == kSinkLogFolder) return kSinkFormat;
  const auto is_metadata = [](const std::string& name) { return name.find(".metadata.json") != std::string::npos; };
  const bool is_iceberg =
      entry.name == "metadata" && std::ranges::any_of(root.ListNames(JoinPath(folder, entry.name)), is_metadata);
  return is_iceberg ? "iceberg" : nullptr;
}

/// With no patterns left, it takes everything under `folder`.
void Walk(const Storage& root, const std::string& folder, std::span<const std::string_view> patterns,
          Listing& listing) {
  if (patterns.size() == 1 && patterns[0] == "**") patterns = {};
  const bool is_deep = !patterns.empty() && patterns[0] == "**";
  if (is_deep) Walk(root, folder, patterns.subspan(1), listing);
  std::vector<std::string> inner;
  for (DirectoryEntry& entry : root.List(folder)) {
    if (const char* format = FormatMarkedBy(root, folder, entry)) listing.tables.emplace(folder, format);
    if (IsHidden(entry)) continue;
    if (!patterns.empty() && fnmatch(std::string(patterns[0]).c_str(), entry.name.c_str(), 0) != 0) continue;
    entry.name = JoinPath(folder, entry.name);
    if (entry.is_directory) {
      inner.push_back(std::move(entry.name));
    } else if (patterns.size() <= 1) {
      listing.files.push_back(std::move(entry));
    }
  }
  const auto walk = [&](const std::string& path) {
    Listing part;
    Walk(root, path, patterns.empty() || is_deep ? patterns : patterns.subspan(1), part);
    return part;
  };
  for (Listing& part : ParallelMap(inner, walk)) {
    std::ranges::move(part.files, std::back_inserter(listing.files));
    listing.tables.merge(part.tables);
  }
}

}  // namespace

Listing List(const std::string& location, const Options& options) {
  const std::optional<DirectoryEntry> entry = OpenStorage(location, options)->Stat("");
  if (entry && !entry->is_directory) {
    Listing listing = {std::string(ParentOf(location)), {*entry}};
    listing.files[0].name = NameOf(location);
    return listing;
  }
  Listing listing = {.folder = GlobRoot(location, options)};
  const std::string_view glob = std::string_view(location).substr(listing.folder.size());
  const std::shared_ptr<Storage> root = OpenStorageForOneRead(listing.folder + "/", options);
  const OverlapScope overlap(root->is_remote(), /*task_bytes=*/0);
  Walk(*root, "", glob.empty() ? std::vector<std::string_view>() : Split(glob.substr(1), '/'), listing);
  std::ranges::sort(listing.files, {}, &DirectoryEntry::name);
  const auto repeats = std::ranges::unique(listing.files, {}, &DirectoryEntry::name);
  listing.files.erase(repeats.begin(), repeats.end());
  return listing;
}

bool MayHoldFiles(const std::string& location, const Options& options) {
  return location.find_first_of(kWildcards) != std::string::npos || OpenStorage(location, options)->Exists("");
}

}  // namespace lakedex::files
