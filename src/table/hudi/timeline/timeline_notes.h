#pragma once

#include <set>
#include <string>

#include "storage/storage.h"

namespace lakedex::hudi {

/// What must stay known of the timeline, and that Hudi's files do not say, or not cheaply.
/// Other writers leave it as it is. Change it under the table's lock.
struct TimelineNotes {
  static TimelineNotes Load(const Storage& table);
  void Store(Storage& table) const;

  /// Writes that failed. Hudi takes any time before the active timeline for that of a commit.
  std::set<std::string, std::less<>> rolled_back;
  /// lakedex archived all of [from, before), and so `rolled_back` lacks none of that span.
  std::string archived_from;
  std::string archived_before;
  std::string zone;  ///< Of a timeline in local time, if a user has named it.
};

}  // namespace lakedex::hudi
