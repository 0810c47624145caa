#include "write/files/stored_files.h"

#include <set>

#include "base/parallel.h"
#include "source/registry.h"

namespace lakedex {

std::vector<DirectoryEntry> ListStoredFiles(const Storage& table,
                                            const std::function<bool(const std::string&)>& enters) {
  std::vector<DirectoryEntry> files;
  for (std::vector<std::string> folders = {""}; !folders.empty();) {
    std::vector<std::vector<DirectoryEntry>> listings(folders.size());
    ForEachRequest(table, folders.size(), [&](size_t i) {
      listings[i] = table.List(folders[i]);
      const bool has_folders = std::ranges::any_of(listings[i], &DirectoryEntry::is_directory);
      if (!folders[i].empty() && has_folders && !TableFormatAt(table.Locate(folders[i]), table.options()).empty())
        listings[i].clear();
      std::erase_if(listings[i],
                    [&](const DirectoryEntry& entry) { return entry.is_directory && !enters(entry.name); });
      for (DirectoryEntry& entry : listings[i]) entry.name = JoinPath(folders[i], entry.name);
    });
    folders.clear();
    for (DirectoryEntry& entry : Flatten(std::move(listings)))
      entry.is_directory ? folders.push_back(entry.name) : files.push_back(std::move(entry));
  }
  return files;
}

void DeleteStoredFiles(Storage& table, const std::vector<std::string>& paths) {
  ForEachRequest(table, paths.size(), [&](size_t i) { table.Delete(paths[i]); });
  if (table.is_remote()) return;
  std::set<std::string_view, std::greater<>> folders;
  for (const std::string& path : paths) {
    for (std::string_view folder = ParentOf(path); !folder.empty(); folder = ParentOf(folder)) folders.insert(folder);
  }
  for (const std::string_view folder : folders) table.Delete(folder);
  table.Sync(paths);
}

}  // namespace lakedex
