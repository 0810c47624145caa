#include "write/core/new_folder.h"

#include "base/errors.h"
#include "source/registry.h"
#include "storage/locations.h"

namespace lakedex {
namespace {

/// The outer table would take the inner one's files for its own. A folder that may not be read holds no table of ours.
void CheckNotInsideTable(const Storage& folder) {
  const std::string location = folder.Locate("");
  for (std::string_view outer = ParentLocation(location); !outer.empty(); outer = ParentLocation(outer)) {
    std::string format;
    try {
      format = TableFormatAt(std::string(outer), folder.options());
    } catch (const Error&) {
      return;
    }
    if (!format.empty())
      Reject("cannot create a table at {}: that is inside the {} table at {}. Name a folder outside it.", location,
             format, outer);
  }
}

}  // namespace

void CheckFolderIsFree(const Storage& folder, const std::function<bool(const std::string&)>& is_leftover) {
  const auto entry = folder.Stat("");
  if (entry && !entry->is_directory)
    Reject("cannot create a table at {}: it is a file. Name a folder.", folder.Locate(""));
  for (const std::string& name : folder.ListNames("")) {
    if (name == ".DS_Store" || name == "lost+found" || is_leftover(name)) continue;
    Reject("{} is not a table, and holds other files, such as '{}'. Create a table in a new or empty folder.",
           folder.Locate(""), name);
  }
  CheckNotInsideTable(folder);
}

}  // namespace lakedex
