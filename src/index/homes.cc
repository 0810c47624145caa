#include "index/homes.h"

#include <xxhash.h>

#include <algorithm>
#include <set>

#include "base/errors.h"

#include "index/state/index_log.h"
#include "index/stores/segment_file.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex {
namespace {

constexpr std::string_view kRecordHead = "lakedex-index-location 1\n";

std::shared_ptr<Storage> RecordsOf(const IndexedTable& table) {
  return OpenStorage(table.location, table.options)->Child(JoinPath(kLakedexFolder, "locations"));
}

std::set<std::string> RecordedHomes(const IndexedTable& table) {
  const std::shared_ptr<Storage> records = RecordsOf(table);
  std::set<std::string> homes;
  for (const std::string& name : records->ListNames("")) {
    if (name.starts_with('.')) continue;
    const std::string record = records->Read(name);
    if (!record.starts_with(kRecordHead)) {
      Fail(ErrorKind::kCorrupt,
           "{} is damaged, or was written by a newer lakedex. Delete it, and refresh the indexes that this table has "
           "elsewhere.",
           records->Locate(name));
    }
    homes.insert(record.substr(kRecordHead.size()));
  }
  return homes;
}

/// A copy of a table has the records of the original, whose indexes are not the copy's. A table that was moved keeps
/// its.
bool IsIndexOf(const IndexedTable& table, const Storage& folder) {
  const std::optional<IndexState> state = LoadIndexState(folder);
  if (!state)
    return std::ranges::any_of(folder.ListNames(""),
                               [](const std::string& name) { return name.ends_with(kSegmentExtension); });
  return std::ranges::any_of(state->segments, [&](const Segment& segment) {
    return segment.table_location == table.Home() || !OpenStorage(segment.table_location, table.options)->Exists("");
  });
}

}  // namespace

void RecordIndexHome(const IndexedTable& table) {
  if (!table.options.contains(kIndexLocationOption) || table.snapshot->traits().key.empty()) return;
  const std::string home = IndexHome(table)->Locate("");
  const std::string name = fmt::format("{:016x}", XXH3_64bits(home.data(), home.size()));
  try {
    const std::shared_ptr<Storage> records = RecordsOf(table);
    if (!records->Exists(name)) records->PutIfAbsent(name, std::string(kRecordHead) + home);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIo && error.kind() != ErrorKind::kUnsupported) throw;
  }
}

std::vector<HomedIndex> IndexesAnywhere(const IndexedTable& table) {
  const std::string own = fmt::format("{}/{}/indexes", table.location, kLakedexFolder);
  std::set<std::string> homes = RecordedHomes(table);
  homes.insert(own);
  if (table.options.contains(kIndexLocationOption)) homes.insert(IndexHome(table)->Locate(""));
  std::vector<HomedIndex> found;
  for (const std::string& location : homes) {
    IndexedTable homed = table;
    homed.options[kIndexLocationOption] = location;
    const std::shared_ptr<Storage> home = IndexHome(homed);
    for (const DirectoryEntry& entry : home->List("")) {
      if (entry.is_directory && (location == own || IsIndexOf(table, *home->Child(entry.name))))
        found.push_back({homed, entry.name});
    }
  }
  return found;
}

}  // namespace lakedex
