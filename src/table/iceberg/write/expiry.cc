#include "table/iceberg/write/expiry.h"

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/overlap.h"
#include "base/parallel.h"
#include "base/time_text.h"
#include "index/forget.h"
#include "storage/locations.h"
#include "storage/open/open.h"
#include "write/files/stored_files.h"

namespace lakedex::iceberg {
namespace {

using Locations = std::set<std::string>;

struct Expiry {
  std::vector<int64_t> snapshots;
  std::vector<std::string> references;
  int64_t before_millis = 0;  ///< Files that no snapshot lists go if they are older.
};

bool MayDeleteFiles(const TableMetadata& table) { return BoolOption(table.properties(), "gc.enabled").value_or(true); }

void CheckMayDeleteFiles(const TableMetadata& table) {
  if (!MayDeleteFiles(table))
    Reject("{} has gc.enabled set to false, since other tables may share its files. Set it to true first.",
           table.folder());
}

Expiry ChooseByAge(const WriteSnapshot& now) {
  constexpr int64_t kFiveDays = int64_t{5} * 86'400'000;
  const TableMetadata& table = now.table();
  Options policy = now.settings().options;
  policy.merge(Options(table.properties()));
  const auto limit = [&](const Json& reference, const std::string& name, int64_t otherwise) {
    const Json& own = Member(reference, name);
    return own.is_number() ? own.get<int64_t>()
                           : IntegerOption(policy, "history.expire." + name, 0).value_or(otherwise);
  };
  const int64_t now_millis = *MillisOf(now.settings().resources.now());
  // A snapshot may be a moment ahead of the clock, since each is later than the one before.
  const auto age_of = [&](const Json& snapshot) {
    return std::max<int64_t>(now_millis - snapshot.at("timestamp-ms").get<int64_t>(), 0);
  };
  const int64_t max_age = limit(nullptr, "max-snapshot-age-ms", kFiveDays);

  Expiry expiry = {.before_millis = now_millis - max_age};
  std::set<const Json*> kept;
  std::set<const Json*> in_branches;
  for (const auto& entry : table.json().at("refs").items()) {
    const Json& reference = entry.value();
    const Json* head = table.HeadOf(entry.key());
    if (entry.key() != kMainBranch && age_of(*head) > limit(reference, "max-ref-age-ms", INT64_MAX)) {
      expiry.references.push_back(entry.key());
      continue;
    }
    kept.insert(head);
    if (reference.at("type") != "branch") continue;
    int64_t least = limit(reference, "min-snapshots-to-keep", 1);
    for (const Json* snapshot : table.Ancestry(head)) {
      in_branches.insert(snapshot);
      if (least-- > 0 || age_of(*snapshot) < limit(reference, "max-snapshot-age-ms", max_age)) kept.insert(snapshot);
    }
  }
  for (const Json& snapshot : table.json().at("snapshots")) {
    if (!kept.contains(&snapshot) && (in_branches.contains(&snapshot) || age_of(snapshot) >= max_age))
      expiry.snapshots.push_back(snapshot.at("snapshot-id"));
  }
  return expiry;
}

/// Gathers the files that snapshots need, reading each manifest once.
class Reach {
 public:
  const Locations& files() const { return files_; }

  /// With `may_be_gone`, the snapshots have expired, and a file that is deleted already leads nowhere.
  void Add(const TableMetadata& table, const std::function<bool(const Json& snapshot)>& wants, bool may_be_gone) {
    const auto read = [&]<typename Function>(const Function& function) -> decltype(function()) {
      try {
        return function();
      } catch (const Error& error) {
        if (!may_be_gone || (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kCorrupt)) throw;
        return {};
      }
    };
    std::vector<const Json*> snapshots;
    for (const Json& snapshot : table.json().at("snapshots")) {
      const Json& list = Member(snapshot, "manifest-list");
      if (wants(snapshot) && (list.is_null() || files_.insert(table.Relocate(list)).second))
        snapshots.push_back(&snapshot);
    }
    for (const char* kind : {"statistics", "partition-statistics"}) {
      for (const Json& file : Member(table.json(), kind)) {
        if (wants(file)) files_.insert(table.Relocate(file.at("statistics-path")));
      }
    }
    std::vector<ManifestFile> manifests = Flatten(ParallelMap(
        snapshots, [&](const Json* snapshot) { return read([&] { return ListManifests(table, *snapshot).files; }); }));
    std::erase_if(manifests, [&](const ManifestFile& manifest) { return !files_.insert(manifest.location).second; });
    std::mutex mutex;
    ParallelFor(manifests.size(), [&](size_t i) {
      const std::vector<Entry> entries = read([&] { return ReadManifest(table, manifests[i]).entries; });
      const std::scoped_lock lock(mutex);
      for (const Entry& entry : entries) files_.insert(table.Relocate(std::string(entry.path())));
    });
  }

 private:
  Locations files_;
};

/// Only by their names can files that no snapshot lists be told from those that another engine is about to commit.
void AddLeftovers(const WriteSnapshot& table, int64_t before_millis, Locations& files) {
  const auto enters = [](const std::string& name) { return name != kLakedexFolder; };
  for (const DirectoryEntry& file : ListStoredFiles(*table.folder(), enters)) {
    if (table.IsOwnName(NameOf(file.name)) && *MillisOf(file.modified) <= before_millis)
      files.insert(JoinPath(table.location(), file.name));
  }
}

/// Absent if another writer came first.
std::optional<ServiceResult> Expire(IcebergTable& table, const Expiry& expiry, Locations suspects, bool dry_run) {
  const OverlapScope overlap(table.snapshot().folder()->is_remote());
  std::set<int64_t> ids(expiry.snapshots.begin(), expiry.snapshots.end());
  const auto is_expired = [&](const Json& snapshot) { return ids.contains(snapshot.at("snapshot-id")); };
  Reach past;
  past.Add(table.snapshot().table(), is_expired, /*may_be_gone=*/true);
  suspects.insert(past.files().begin(), past.files().end());

  Json updates = Json::array();
  for (const std::string& name : expiry.references)
    updates.push_back({{"action", "remove-snapshot-ref"}, {"ref-name", name}});
  // Some catalogs take one snapshot in each update.
  for (const int64_t id : ids) updates.push_back({{"action", "remove-snapshots"}, {"snapshot-ids", {id}}});
  if (!dry_run && !updates.empty() && table.PublishAlone(updates)) return std::nullopt;

  const WriteSnapshot& now = table.snapshot();
  Reach kept;
  if (!suspects.empty())
    kept.Add(
        now.table(), [&](const Json& snapshot) { return !dry_run || !is_expired(snapshot); }, /*may_be_gone=*/false);
  // An absolute path may spell the table's own folder in another way.
  std::set<std::string_view> kept_names;
  for (const std::string& file : kept.files()) {
    if (!file.starts_with(now.location() + "/")) kept_names.insert(NameOf(file));
  }
  ServiceResult result;
  for (const int64_t id : expiry.snapshots) result.instants.push_back(std::to_string(id));
  for (const std::string& file : suspects) {
    if (file.starts_with(now.location() + "/") && !kept.files().contains(file) && !kept_names.contains(NameOf(file)))
      result.files.push_back(file.substr(now.location().size() + 1));
  }
  result.files_deleted = std::ssize(result.files);
  if (dry_run) return result;
  // The manifests go last, so that a purge that dies here can still find the rest.
  const auto manifests =
      std::ranges::stable_partition(result.files, [](const std::string& file) { return !file.ends_with(".avro"); });
  DeleteStoredFiles(*now.folder(), {result.files.begin(), manifests.begin()});
  DeleteStoredFiles(*now.folder(), {manifests.begin(), manifests.end()});
  return result;
}

void ForgetDeletedFiles(const WriteSnapshot& table) {
  indexes::ForgetDeletedFiles(
      {table.location(), kFormat, table.folder()->options(), nullptr, table.settings().resources});
}

}  // namespace

ServiceResult ExpireSnapshots(IcebergTable& table, bool dry_run) {
  while (true) {
    CheckMayDeleteFiles(table.snapshot().table());
    const Expiry expiry = ChooseByAge(table.snapshot());
    Locations leftovers;
    AddLeftovers(table.snapshot(), expiry.before_millis, leftovers);
    if (const std::optional<ServiceResult> result = Expire(table, expiry, std::move(leftovers), dry_run)) {
      if (!dry_run && !result->files.empty()) ForgetDeletedFiles(table.snapshot());
      return *result;
    }
    table.Yield({"another writer has committed first"});
  }
}

void ExpireIfDue(IcebergTable& table) {
  constexpr size_t kManySnapshots = 50;
  const TableMetadata& metadata = table.snapshot().table();
  const size_t count = metadata.json().at("snapshots").size();
  if (count <= kManySnapshots || !metadata.properties().contains(kOursProperty) || !MayDeleteFiles(metadata)) return;
  // It reads the manifests of all the snapshots that stay, so it waits until a good share of them can go.
  const Expiry expiry = ChooseByAge(table.snapshot());
  if (expiry.snapshots.size() >= std::max(kManySnapshots, count / 4) && Expire(table, expiry, {}, /*dry_run=*/false))
    ForgetDeletedFiles(table.snapshot());
}

void CheckCanExpireAll(const WriteSnapshot& table) {
  CheckMayDeleteFiles(table.table());
  for (const auto& reference : table.table().json().at("refs").items()) {
    if (reference.key() != kMainBranch || table.setup().branch != kMainBranch)
      Reject("cannot purge {}: its branch or tag '{}' keeps earlier rows. Drop that first.", table.location(),
             reference.key() == kMainBranch ? table.setup().branch : reference.key());
  }
  for (const LiveFile& file : table.files()) {
    if (const std::string& location = file.split->file().location; !location.starts_with(table.location() + "/"))
      Reject(
          "cannot purge {}: its file {} lies outside it, where lakedex deletes nothing. Copy the rows to a new table.",
          table.location(), location);
  }
}

ServiceResult ExpireAllButHead(IcebergTable& table, bool dry_run) {
  const WriteSnapshot& now = table.snapshot();
  CheckCanExpireAll(now);
  Expiry expiry;
  for (const Json& snapshot : now.table().json().at("snapshots")) {
    if (&snapshot != now.head()) expiry.snapshots.push_back(snapshot.at("snapshot-id"));
  }
  // An earlier expiry may have died before it deleted its files, and the earlier metadata still leads to them.
  Reach past;
  for (const Json& entry : Member(now.table().json(), "metadata-log")) {
    const std::string file = now.table().Relocate(entry.at("metadata-file"));
    if (!file.starts_with(now.location() + "/") || !now.folder()->Exists(file.substr(now.location().size() + 1)))
      continue;
    const auto has_expired = [&](const Json& snapshot) {
      return now.table().FindSnapshot(snapshot.at("snapshot-id")) == nullptr;
    };
    past.Add(TableMetadata(StoredMetadata::Read(file, now.table().options()), now.table().options()), has_expired,
             /*may_be_gone=*/true);
  }
  Locations suspects = past.files();
  std::erase_if(suspects,
                [&](const std::string& file) { return !OpenStorage(file, now.table().options())->Exists(""); });
  AddLeftovers(now, INT64_MAX, suspects);
  if (std::optional<ServiceResult> result = Expire(table, expiry, std::move(suspects), dry_run))
    return *std::move(result);
  Fail(ErrorKind::kConflict, "another writer has committed meanwhile.");
}

}  // namespace lakedex::iceberg
