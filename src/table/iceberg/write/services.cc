#include "table/iceberg/write/services.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "table/iceberg/write/commit.h"
#include "table/iceberg/write/expiry.h"
#include "table/iceberg/write/iceberg_table.h"
#include "write/files/file_services.h"

namespace lakedex::iceberg {
namespace {

/// The branch goes back to an ancestor, and the table to that one's columns.
Json RestoringUpdates(const WriteSnapshot& now, const Json& target) {
  const TableMetadata& table = now.table();
  Json updates = Json::array({MoveBranch(now, target.at("snapshot-id"))});
  const Json& schema = table.SchemaOf(&target);
  const IcebergSchema columns(schema.at("fields"), nullptr);
  if (&schema != &table.SchemaOf(nullptr) && now.setup().branch == kMainBranch) {
    for (const auto& reference : table.json().at("refs").items()) {
      if (reference.key() != kMainBranch && reference.value().at("type") == "branch")
        Reject(
            "cannot restore that snapshot: it has other columns, which the branch '{}' would get too. Drop that branch "
            "first.",
            reference.key());
    }
    for (const Json& field : table.Spec(table.json().at("default-spec-id"))) {
      if (!columns.paths.contains(field.at("source-id")))
        Reject(
            "cannot restore that snapshot: the table is now partitioned by a column that it lacks. Restore a later "
            "one.");
    }
    updates.push_back({{"action", "set-current-schema"}, {"schema-id", schema.at("schema-id")}});
  }
  Options properties;
  for (const auto& [name, names] :
       {std::pair(kKeyProperty, now.setup().key), std::pair(kPrecombineProperty, now.setup().precombine)}) {
    if (table.properties().contains(name) && now.setup().branch == kMainBranch &&
        std::ranges::all_of(names, [&](const std::string& column) { return columns.FindId(column).has_value(); }))
      properties[name] = IdsOf(names, columns);
  }
  // The properties are to agree with the summaries, for when those have expired.
  for (const Json* undone : table.Ancestry(now.head())) {
    if (undone == &target) break;
    for (const auto& note : Member(*undone, "summary").items()) {
      if (IsLastingNote(note.key())) properties[now.PropertyOfNote(note.key())] = now.NoteAt(&target, note.key());
    }
  }
  if (!properties.empty()) updates.push_back({{"action", "set-properties"}, {"updates", properties}});
  return updates;
}

ServiceResult RestoreSnapshot(IcebergTable& table, const std::string& version, bool dry_run) {
  while (true) {
    const WriteSnapshot& now = table.snapshot();
    const Json* target = Reading(now.table().file(), [&] { return now.table().Choose(version).snapshot; });
    const std::vector<const Json*> ancestry = now.table().Ancestry(now.head());
    const auto found = std::ranges::find(ancestry, target);
    if (found == ancestry.end())
      Reject("cannot restore {}: it is not an earlier snapshot of the branch '{}'. See the history.", version,
             now.setup().branch);
    ServiceResult result;
    for (const Json* undone : std::span(ancestry.begin(), found))
      result.instants.push_back(undone->at("snapshot-id").dump());
    if (dry_run || result.instants.empty()) return result;
    if (const CommitOutcome lost = table.PublishAlone(RestoringUpdates(now, *target))) {
      table.Yield(*lost);
      continue;
    }
    result.instant = table.snapshot().version();
    return result;
  }
}

class IcebergServices final : public FileServices {
 public:
  IcebergServices(std::shared_ptr<Storage> folder, std::shared_ptr<MetadataStore> store, Options options,
                  Resources resources)
      : folder_(std::move(folder)),
        store_(std::move(store)),
        options_(std::move(options)),
        resources_(std::move(resources)) {
    options_[kOperationOption] = Name(Operation::kDelete);
  }

  ServiceResult Clean(bool dry_run) const override {
    const std::unique_ptr<IcebergTable> table = OpenIceberg(AccessFor(dry_run));
    if (!dry_run) table->Recover();
    return ExpireSnapshots(*table, dry_run);
  }

  ServiceResult Archive(bool dry_run) const override {
    const std::unique_ptr<IcebergTable> table = OpenIceberg(AccessFor(dry_run));
    std::set<std::pair<int64_t, bool>> kinds;
    for (const auto& manifest : table->snapshot().manifests()) {
      for (const Entry& entry : manifest->entries) kinds.emplace(entry.spec().id, entry.content() == Content::kData);
    }
    if (dry_run || table->snapshot().manifests().size() <= kinds.size()) return {};
    while (const CommitOutcome lost = table->JoinManifests()) table->Yield(*lost);
    return {.instant = table->snapshot().version()};
  }

  ServiceResult Rollback(const std::string& instant, bool dry_run) const override {
    const std::unique_ptr<IcebergTable> table = OpenIceberg(AccessFor(dry_run));
    if (instant.empty()) return {};  // A write that died has left no more than files, which cleaning deletes.
    const WriteSnapshot& now = table->snapshot();
    const std::vector<const Json*> ancestry = now.table().Ancestry(now.head());
    const auto is_it = [&](const Json* snapshot) { return snapshot->at("snapshot-id").dump() == instant; };
    const auto write = std::ranges::find_if(ancestry, [&](const Json* snapshot) {
      return is_it(snapshot) || Member(Member(*snapshot, "summary"), "operation") != "replace";
    });
    if (ancestry.end() - write < 2 || !is_it(*write))
      Reject(
          "cannot roll back {}: only the newest write can be, and not the table's first. The newest snapshot is {}. "
          "Restore an earlier one.",
          instant, now.version());
    table->StopYielding();
    return Tidied(*table, RestoreSnapshot(*table, write[1]->at("snapshot-id").dump(), dry_run));
  }

  ServiceResult Restore(const std::string& instant, bool dry_run) const override {
    const std::unique_ptr<IcebergTable> table = OpenIceberg(AccessFor(dry_run));
    return Tidied(*table, RestoreSnapshot(*table, instant, dry_run));
  }

  Options SetProperties(const Options& properties) const override {
    CheckProperties(properties);
    if (properties.contains("format-version"))
      Fail(ErrorKind::kUnsupported, "lakedex does not change a table's format-version. Do that with Spark.");
    const std::unique_ptr<IcebergTable> table = OpenIceberg(Access::kChange);
    while (const CommitOutcome lost =
               table->PublishAlone(Json::array({{{"action", "set-properties"}, {"updates", properties}}})))
      table->Yield(*lost);
    Options others = properties;
    std::erase_if(others, [](const auto& entry) { return IsProperty(entry.first); });
    return others;
  }

  void CheckCanErase(bool dry_run) const override {
    FileServices::CheckCanErase(dry_run);
    CheckCanExpireAll(OpenIceberg(Access::kDryRun)->snapshot());
  }

 private:
  std::unique_ptr<IcebergTable> OpenIceberg(Access access) const {
    auto table = std::make_unique<IcebergTable>(folder_, ParseOptions({.options = options_}, resources_), store_);
    access == Access::kRead ? table->LookAsReader() : access == Access::kDryRun ? table->Look() : table->Lock();
    return table;
  }

  std::unique_ptr<FileTable> Open(Access access) const override { return OpenIceberg(access); }

  Options PropertiesOf(const FileTable& table) const override {
    return static_cast<const IcebergTable&>(table).snapshot().table().properties();
  }

  RowOrder OwnOrder(const FileTable& any) const override {
    const TableMetadata& table = static_cast<const IcebergTable&>(any).snapshot().table();
    const IcebergSchema columns = SchemaDraft(table).Parsed();
    RowOrder order;
    for (const Json& stored : Member(table.json(), "sort-orders")) {
      if (stored.at("order-id") != Member(table.json(), "default-sort-order-id")) continue;
      for (const Json& field : stored.at("fields"))
        order.columns.push_back(columns.NameOf(field.value("source-id", -1)));
    }
    return order;
  }

  /// A manifest keeps the entries of the files that its snapshot removed, and their bounds are values of rows. The
  /// first join may itself remove delete files.
  void ForgetVersions(FileTable& any, bool dry_run, Erasure& erasure) const override {
    auto& table = static_cast<IcebergTable&>(any);
    const auto has_traces = [](const auto& manifest) { return manifest->stored.count > std::ssize(manifest->entries); };
    for (bool is_first = true; !dry_run && table.snapshot().head() != nullptr &&
                               (is_first || std::ranges::any_of(table.snapshot().manifests(), has_traces));
         is_first = false) {
      if (const CommitOutcome lost = table.JoinManifests()) Fail(ErrorKind::kConflict, "{} meanwhile.", lost->cause);
    }
    folder_->ForgetListings("");
    const ServiceResult expired = ExpireAllButHead(table, dry_run);
    if (!dry_run) erasure.oldest_readable = table.snapshot().version();
    erasure.commits_lost = std::ssize(expired.instants);
    erasure.files_deleted += expired.files_deleted;
  }

  std::shared_ptr<Storage> folder_;
  std::shared_ptr<MetadataStore> store_;
  Options options_;
  Resources resources_;
};

}  // namespace

std::unique_ptr<TableServices> OpenServices(std::shared_ptr<Storage> folder, std::shared_ptr<MetadataStore> store,
                                            const Options& options, const Resources& resources) {
  return std::make_unique<IcebergServices>(std::move(folder), std::move(store), options, resources);
}

}  // namespace lakedex::iceberg
