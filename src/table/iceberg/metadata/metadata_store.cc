#include "table/iceberg/metadata/metadata_store.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "storage/locations.h"
#include "storage/open/open.h"

namespace lakedex::iceberg {
namespace {

template <typename Predicate>
void EraseItems(Json& list, const Predicate& is_unwanted) {
  if (list.is_array()) std::erase_if(list.get_ref<Json::array_t&>(), is_unwanted);
}

void AddSnapshot(const Json& snapshot, Json& table) {
  table["snapshots"].push_back(snapshot);
  table["last-sequence-number"] = snapshot.at("sequence-number");
  table["last-updated-ms"] = std::max(table.at("last-updated-ms"), snapshot.at("timestamp-ms"));
  if (snapshot.contains("added-rows"))
    table["next-row-id"] = snapshot.at("first-row-id").get<int64_t>() + snapshot.at("added-rows").get<int64_t>();
}

void SetReference(Json update, Json& table) {
  const std::string name = update.at("ref-name");
  update.erase("action");
  update.erase("ref-name");
  table["refs"][name] = update;
  if (name != kMainBranch) return;
  const Json& id = table["current-snapshot-id"] = update.at("snapshot-id");
  // A snapshot that has just been added became current at its own time.
  const Json& newest = table.at("snapshots").back();
  const bool is_new =
      newest.at("snapshot-id") == id &&
      std::ranges::none_of(table["snapshot-log"], [&](const Json& entry) { return entry.at("snapshot-id") == id; });
  const Json time = is_new ? newest.at("timestamp-ms") : table.at("last-updated-ms");
  table["snapshot-log"].push_back({{"timestamp-ms", time}, {"snapshot-id", id}});
}

void RemoveSnapshots(const std::set<int64_t>& ids, Json& table) {
  const auto is_removed = [&](const Json& item) { return ids.contains(item.at("snapshot-id")); };
  for (const char* list : {"snapshots", "statistics", "partition-statistics"}) {
    if (table.contains(list)) EraseItems(table[list], is_removed);
  }
  // With a gap in the log, a time would lead to a snapshot that was not current then.
  Json log = Json::array();
  for (const Json& entry : table["snapshot-log"]) is_removed(entry) ? log.clear() : log.push_back(entry);
  table["snapshot-log"] = std::move(log);
}

void Apply(const Json& update, Json& table) {
  const std::string action = update.at("action");
  if (action == "add-schema") {
    table["schemas"].push_back(update.at("schema"));
    table["last-column-id"] = update.at("last-column-id");
  } else if (action == "set-current-schema") {
    const Json& id = update.at("schema-id");
    table["current-schema-id"] = id == -1 ? table.at("schemas").back().at("schema-id") : id;
  } else if (action == "add-snapshot") {
    AddSnapshot(update.at("snapshot"), table);
  } else if (action == "set-snapshot-ref") {
    SetReference(update, table);
  } else if (action == "remove-snapshot-ref") {
    table["refs"].erase(update.at("ref-name").get<std::string>());
  } else if (action == "set-properties") {
    table["properties"].update(update.at("updates"));
  } else if (action == "remove-properties") {
    for (const Json& name : update.at("removals")) table["properties"].erase(name.get<std::string>());
  } else if (action == "set-location") {
    table["location"] = update.at("location");
  } else {
    Fail(ErrorKind::kUnsupported, "lakedex does not apply the update '{}'", action);
  }
}

}  // namespace

Json RequirementsOf(const TableMetadata& base, const Json& updates) {
  const Json& table = base.json();
  Json requirements = {
      {{"type", "assert-table-uuid"}, {"uuid", base.uuid()}},
      {{"type", "assert-current-schema-id"}, {"current-schema-id", table.at("current-schema-id")}},
      {{"type", "assert-last-assigned-field-id"}, {"last-assigned-field-id", table.at("last-column-id")}},
      {{"type", "assert-default-spec-id"}, {"default-spec-id", table.at("default-spec-id")}}};
  std::set<std::string> references = {kMainBranch};
  for (const auto& reference : table.at("refs").items()) references.insert(reference.key());
  for (const Json& update : updates) references.insert(update.value("ref-name", kMainBranch));
  for (const std::string& name : references) {
    requirements.push_back({{"type", "assert-ref-snapshot-id"},
                            {"ref", name},
                            {"snapshot-id", Member(Member(table.at("refs"), name), "snapshot-id")}});
  }
  return requirements;
}

Json Updated(const TableMetadata& base, const Json& updates, int64_t now_millis) {
  Json table = base.json();
  const int64_t updated_before = table.at("last-updated-ms");
  table["last-updated-ms"] = std::max(updated_before, now_millis);
  std::set<int64_t> removed;
  for (const Json& update : updates)
    update.at("action") == "remove-snapshots" ? removed.merge(update.at("snapshot-ids").get<std::set<int64_t>>())
                                              : Apply(update, table);
  if (!removed.empty()) RemoveSnapshots(removed, table);
  if (base.file().empty()) return table;
  Json& log = table["metadata-log"];
  log.push_back({{"timestamp-ms", updated_before}, {"metadata-file", base.file()}});
  const int64_t kept = IntegerOption(base.properties(), "write.metadata.previous-versions-max", 0).value_or(100);
  log.erase(log.begin(), log.end() - std::min(std::max<int64_t>(kept, 1), std::ssize(log)));
  return table;
}

void DeleteDroppedMetadata(const TableMetadata& base, const Json& after) {
  try {
    if (!BoolOption(base.properties(), "write.metadata.delete-after-commit.enabled").value_or(false)) return;
    for (const Json& entry : Member(base.json(), "metadata-log")) {
      if (entry == after.at("metadata-log").at(0)) return;
      const std::string file = base.Relocate(entry.at("metadata-file"));
      if (file.starts_with(base.folder() + "/")) OpenStorage(ParentOf(file), base.options())->Delete(NameOf(file));
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the commit stands, and the files do no harm.
  }
}

}  // namespace lakedex::iceberg
