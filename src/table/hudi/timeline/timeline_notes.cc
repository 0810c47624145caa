#include "table/hudi/timeline/timeline_notes.h"

#include <vector>

#include "base/errors.h"
#include "base/text.h"
#include "table/hudi/layout/properties.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kPath = ".hoodie/lakedex.timeline.properties";
constexpr const char* kFormatVersion = "format.version";
constexpr const char* kRolledBack = "rolled.back";
constexpr const char* kArchivedFrom = "archived.from";
constexpr const char* kArchivedBefore = "archived.before";
constexpr const char* kZone = "zone";

}  // namespace

TimelineNotes TimelineNotes::Load(const Storage& table) {
  if (!table.Exists(kPath)) return {};
  Properties stored = Reading(table.Locate(kPath), [&] { return ParseProperties(table.Read(kPath)); });
  if (stored[kFormatVersion] != "1") {
    Fail(ErrorKind::kUnsupported,
         "{} is damaged, or was written by a newer lakedex. Upgrade, or restore it from a copy.", table.Locate(kPath));
  }
  const std::vector<std::string> times = SplitList(stored[kRolledBack]);
  return {{times.begin(), times.end()}, stored[kArchivedFrom], stored[kArchivedBefore], stored[kZone]};
}

void TimelineNotes::Store(Storage& table) const {
  table.Put(kPath, FormatProperties({{kFormatVersion, "1"},
                                     {kRolledBack, Join(std::vector(rolled_back.begin(), rolled_back.end()), ",")},
                                     {kArchivedFrom, archived_from},
                                     {kArchivedBefore, archived_before},
                                     {kZone, zone}}));
}

}  // namespace lakedex::hudi
