#include "source/registry.h"

#include <algorithm>
#include <mutex>

#include "base/errors.h"
#include "base/text.h"
#include "lakedex/error.h"
#include "storage/access_denied.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "storage/storage.h"

namespace lakedex {
namespace {

struct NamedSource {
  std::string format;
  std::shared_ptr<const Source> source;
  bool is_built_in = false;
};

struct Registry {
  std::mutex mutex;
  std::vector<NamedSource> sources;
};

Registry& TheRegistry() {
  static Registry registry;
  return registry;
}

std::vector<NamedSource> Sources() {
  const std::scoped_lock lock(TheRegistry().mutex);
  return TheRegistry().sources;
}

/// As TableFormatAt(), for a location that may be one file, which takes no right to list.
std::string FormatOfGivenLocation(const std::string& location, const Options& options) {
  try {
    return TableFormatAt(location, options);
  } catch (const AccessDenied&) {
    const std::optional<DirectoryEntry> entry = OpenStorage(location, options)->Stat("");
    if (!entry || entry->is_directory) throw;
    return "";
  }
}

/// As TableFormatAt(), for a folder above the one that the user gave, where their rights may end.
std::string FormatOfOuterFolder(const std::string& folder, const Options& options) {
  try {
    return TableFormatAt(folder, options);
  } catch (const AccessDenied&) {
    return "";
  }
}

}  // namespace

std::string TableFormatAt(const std::string& location, const Options& options) {
  for (const auto& [format, source, is_built_in] : Sources()) {
    if (format == kFilesFormat) break;
    if (source->Recognizes(location, options)) return format;
  }
  return "";
}

void AddSource(const std::string& format, std::shared_ptr<const Source> source, bool is_built_in) {
  if (format.empty() || format != Lower(format) || !source) Reject("a source needs an object and a name in lower case");
  const std::scoped_lock lock(TheRegistry().mutex);
  std::vector<NamedSource>& sources = TheRegistry().sources;
  if (std::ranges::count(sources, format, &NamedSource::format) > 0)
    Reject("a source named '{}' exists already", format);
  sources.insert(sources.begin(), {format, std::move(source), is_built_in});
}

std::vector<std::string> KnownSources() {
  std::vector<std::string> names;
  for (const NamedSource& named : Sources()) names.push_back(named.format);
  return names;
}

std::shared_ptr<const Source> FindSource(const std::string& format) {
  for (const NamedSource& named : Sources()) {
    if (named.format == format) return named.source;
  }
  const std::vector<std::string> names = KnownSources();
  Reject("there is no format '{}'.{} The formats are: {}.", format, DidYouMean(format, names), Join(names, ", "));
}

std::string WithoutTableGlob(const std::string& location, const Options& options, const std::string& format) {
  std::string_view folder = NameOf(location) == "*.parquet" ? ParentLocation(location) : location;
  while (NameOf(folder) == "*" || NameOf(folder) == "**") folder = ParentLocation(folder);
  if (folder.empty() || folder == location) return location;
  const std::string found = TableFormatAt(std::string(folder), options);
  return !found.empty() && (format.empty() || format == found) ? std::string(folder) : location;
}

bool IsBuiltInFormat(const std::string& format) {
  return std::ranges::any_of(Sources(),
                             [&](const NamedSource& named) { return named.format == format && named.is_built_in; });
}

std::string GlobRoot(const std::string& location, const Options& options) {
  std::string folder = location;
  while (folder.find_first_of(kWildcards) != std::string::npos && !OpenStorage(folder, options)->Exists(""))
    folder.resize(ParentOf(folder).size());
  return folder;
}

std::string FormatOf(const std::string& location, const Options& options, const std::string& format) {
  if (!format.empty()) {
    if (FindSource(format)->Recognizes(location, options)) return format;
    Fail(ErrorKind::kNotFound, "there is no {} table at {}", format, location);
  }
  if (std::string found = FormatOfGivenLocation(location, options); !found.empty()) return found;
  if (!FindSource(kFilesFormat)->Recognizes(location, options)) {
    Fail(ErrorKind::kNotFound, "there is no table at {}: the path does not exist", location);
  }
  const std::string root = GlobRoot(location, options);
  // A table's own metadata files hold none of its rows.
  if (root != location && (NameOf(root) == "metadata" || NameOf(root) == "_delta_log")) return kFilesFormat;
  const std::optional<DirectoryEntry> entry = root.empty() ? std::nullopt : OpenStorage(root, options)->Stat("");
  for (std::string_view folder = root == location ? ParentLocation(root) : root;
       entry && entry->is_directory && !folder.empty(); folder = ParentLocation(folder)) {
    if (const std::string found = FormatOfOuterFolder(std::string(folder), options); !found.empty()) {
      Reject(
          "{} is a part of the {} table at {}, and may hold replaced or deleted rows. Open that table and filter it, "
          "or give the format as 'files' to read the files as they are.",
          location, found, folder);
    }
  }
  return kFilesFormat;
}

}  // namespace lakedex
