#include "table/iceberg/write/snapshot_draft.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/time_text.h"
#include "table/iceberg/write/manifest_writer.h"

namespace lakedex::iceberg {
namespace {

/// The counts of a summary.
class Tally {
 public:
  void Add(std::string_view change, Content content, bool is_vector, int64_t rows, int64_t bytes) {
    // Only these two are said to be deleted, where the others are removed.
    const std::string_view of_data = change == "removed" ? "deleted" : change;
    const auto add = [&](std::string_view verb, std::string_view what, int64_t count) {
      counts_[fmt::format("{}-{}", verb, what)] += count;
    };
    add(change, "files-size", bytes);
    if (content == Content::kData) {
      add(of_data, "data-files", 1);
      return add(of_data, "records", rows);
    }
    const bool is_equality = content == Content::kEqualityDeletes;
    add(change, "delete-files", 1);
    add(change, is_equality ? "equality-deletes" : "position-deletes", rows);
    if (change != "total")
      add(change, is_equality ? "equality-delete-files" : is_vector ? "dvs" : "position-delete-files", 1);
  }

  bool Has(const char* name) const { return counts_.contains(name); }

  Json ToSummary() const {
    Json summary;
    for (const auto& [name, count] : counts_) summary[name] = std::to_string(count);
    return summary;
  }

 private:
  std::map<std::string, int64_t> counts_ = {{"total-data-files", 0},       {"total-records", 0},
                                            {"total-files-size", 0},       {"total-delete-files", 0},
                                            {"total-position-deletes", 0}, {"total-equality-deletes", 0}};
};

/// The data files that the draft removes, and the delete files that then apply to none.
std::set<Entry> LeavingEntries(const WriteSnapshot& parent, const SnapshotDraft& draft) {
  std::set<Entry> leaving;
  std::set<std::string_view> keeping_deletes;
  std::map<std::string, int64_t> oldest;  // The least sequence number of each partition, and under "" of all.
  std::vector<const Entry*> deletes;
  for (const auto& manifest : parent.manifests()) {
    for (const Entry& entry : manifest->entries) {
      if (entry.content() != Content::kData) {
        deletes.push_back(&entry);
      } else if (draft.removed.contains(entry.path())) {
        leaving.insert(entry);
      } else {
        if (!draft.with_new_deletes.contains(entry.path())) keeping_deletes.insert(entry.path());
        for (const std::string& partition : {std::string(), entry.PartitionKey()}) {
          int64_t& least = oldest.try_emplace(partition, INT64_MAX).first->second;
          least = std::min(least, entry.sequence());
        }
      }
    }
  }
  for (const Entry* entry : deletes) {
    const bool is_equality = entry->content() == Content::kEqualityDeletes;
    const auto least = oldest.find(is_equality && entry->spec().is_unpartitioned() ? "" : entry->PartitionKey());
    const bool applies = !is_equality && !entry->referenced_path().empty()
                             ? keeping_deletes.contains(entry->referenced_path())
                             : least != oldest.end() && entry->sequence() >= least->second + (is_equality ? 1 : 0);
    if (!applies) leaving.insert(*entry);
  }
  return leaving;
}

/// One manifest to write, from new files and from some of the parent's manifests.
struct ManifestPlan {
  int64_t spec_id = 0;
  bool holds_deletes = false;
  std::vector<const NewFile*> added;
  std::vector<size_t> inputs;
};

class SnapshotWriter {
 public:
  SnapshotWriter(const WriteSnapshot& parent, const SnapshotDraft& draft, const Json& schema,
                 const Partitioning& newest)
      : parent_(parent),
        draft_(draft),
        schema_(schema),
        newest_(newest),
        format_version_(parent.table().format_version()),
        sequence_(parent.table().json().value("last-sequence-number", int64_t{0}) + 1),
        listed_(RecordsOf(parent.list(), format_version_)),
        leaving_(LeavingEntries(parent, draft)) {}

  Json Write(std::vector<std::string>& written) const {
    const std::vector<ManifestPlan> plans = Plan();
    std::vector<Json> records(plans.size());
    std::vector<std::pair<std::string, std::string>> files(plans.size());
    ParallelFor(plans.size(), [&](size_t i) {
      files[i] = {NewPath("", "-m0.avro"), Fill(plans[i]).Encode(schema_, draft_.id, sequence_, records[i])};
      records[i]["manifest_path"] = parent_.Stated(files[i].first);
    });
    std::set<size_t> joined;
    for (const ManifestPlan& plan : plans) joined.insert(plan.inputs.begin(), plan.inputs.end());
    for (size_t i = 0; i < listed_.size(); ++i) {
      if (!joined.contains(i) && !parent_.manifests()[i]->entries.empty()) records.push_back(listed_[i]);
    }
    const std::string list_path = NewPath(fmt::format("snap-{}-", draft_.id), ".avro");
    Json snapshot = Describe(list_path);
    if (format_version_ >= 3) NumberRows(records, snapshot);
    files.emplace_back(list_path, EncodeManifestList(records, snapshot, format_version_));
    for (const auto& [path, bytes] : files) written.push_back(path);
    Storage& folder = *parent_.folder();
    ForEachRequest(folder, files.size(), [&](size_t i) { folder.WriteFile(files[i].first, files[i].second); });
    return snapshot;
  }

 private:
  std::string NewPath(const std::string& start, std::string_view ending) const {
    return JoinPath(parent_.metadata_folder(), start + parent_.NewName(ending));
  }

  int64_t SizeOf(size_t manifest) const { return listed_[manifest].at("manifest_length"); }

  /// Small manifests are joined once there are several, and only with those that are not much larger. So there are few,
  /// and an entry is rewritten a few times in all.
  size_t CountToJoin(const std::vector<size_t>& by_size) const {
    const Options& properties = parent_.table().properties();
    if (!BoolOption(properties, "commit.manifest-merge.enabled").value_or(true)) return 0;
    const int64_t least = IntegerOption(properties, "commit.manifest.min-count-to-merge", 0).value_or(4);
    size_t count = 0;
    int64_t bytes = 0;
    for (size_t i = 0; i < by_size.size() && SizeOf(by_size[i]) < target_bytes_ / 2; bytes += SizeOf(by_size[i++])) {
      if (std::cmp_greater_equal(i + 1, least) && SizeOf(by_size[i]) <= bytes) count = i + 1;
    }
    return count;
  }

  std::vector<ManifestPlan> Plan() const {
    std::map<std::pair<int64_t, bool>, ManifestPlan> groups;
    const auto group_of = [&](int64_t spec_id, bool holds_deletes) -> ManifestPlan& {
      return groups.try_emplace({spec_id, holds_deletes}, spec_id, holds_deletes).first->second;
    };
    for (const NewFile& file : draft_.added)
      group_of(file.spec_id, file.record.at("content") != 0).added.push_back(&file);
    for (size_t i = 0; i < listed_.size(); ++i) {
      if (!parent_.manifests()[i]->entries.empty())
        group_of(listed_[i].at("partition_spec_id"), listed_[i].at("content") != 0).inputs.push_back(i);
    }
    std::vector<ManifestPlan> plans;
    for (auto& [key, group] : groups) {
      std::vector<size_t> by_size = std::exchange(group.inputs, {});
      std::ranges::stable_sort(by_size, {}, [&](size_t manifest) { return SizeOf(manifest); });
      const size_t small = draft_.joins_all_manifests ? by_size.size() : CountToJoin(by_size);
      int64_t bytes = 0;
      for (size_t i = 0; i < by_size.size(); ++i) {
        const auto is_leaving = [&](const Entry& entry) { return leaving_.contains(entry); };
        if (i >= small && std::ranges::none_of(parent_.manifests()[by_size[i]]->entries, is_leaving)) continue;
        if (bytes > 0 && bytes + SizeOf(by_size[i]) > target_bytes_) {
          plans.push_back(std::exchange(group, {key.first, key.second}));
          bytes = 0;
        }
        group.inputs.push_back(by_size[i]);
        bytes += SizeOf(by_size[i]);
      }
      if (!group.added.empty() || !group.inputs.empty()) plans.push_back(std::move(group));
    }
    return plans;
  }

  /// An entry that is copied states all that it had inherited.
  ManifestWriter Fill(ManifestPlan plan) const {
    ManifestWriter writer(format_version_,
                          plan.spec_id == newest_.spec().id ? newest_ : parent_.PartitioningOf(plan.spec_id),
                          plan.holds_deletes);
    std::ranges::sort(plan.inputs, std::greater());
    for (const size_t input : plan.inputs) {
      const Json& listed = listed_[input];
      std::vector<Json> records = writer.EntriesOf(*parent_.manifests()[input]);
      std::optional<int64_t> next_row_id = parent_.list().files[input].first_row_id;
      for (const Entry& entry : parent_.manifests()[input]->entries) {
        Json& record = records.at(entry.row());
        const bool leaves = leaving_.contains(entry);
        if (leaves || record.at("snapshot_id").is_null())
          record["snapshot_id"] = leaves ? Json(draft_.id) : listed.at("added_snapshot_id");
        if (record.at("file_sequence_number").is_null() && (record.at("status") == kAdded || entry.sequence() == 0))
          record["file_sequence_number"] = listed.at("sequence_number");
        record.update({{"status", leaves ? kDeleted : kExisting}, {"sequence_number", entry.sequence()}});
        if (next_row_id && !entry.first_row_id())
          record["data_file"]["first_row_id"] = std::exchange(*next_row_id, *next_row_id + entry.rows());
        writer.Add(std::move(record));
      }
    }
    for (const NewFile* file : plan.added) writer.AddNew(file->record);
    return writer;
  }

  /// Each data manifest that has no range of row ids gets the next one.
  void NumberRows(std::vector<Json>& records, Json& snapshot) const {
    const int64_t first = parent_.table().json().value("next-row-id", int64_t{0});
    int64_t next = first;
    for (Json& record : records) {
      if (record.at("content") != 0 || !record["first_row_id"].is_null()) continue;
      record["first_row_id"] = next;
      next += record.at("added_rows_count").get<int64_t>() + record.at("existing_rows_count").get<int64_t>();
    }
    snapshot.update({{"first-row-id", first}, {"added-rows", next - first}});
  }

  Json Summarize() const {
    Tally tally;
    for (const auto& manifest : parent_.manifests()) {
      for (const Entry& entry : manifest->entries)
        tally.Add(leaving_.contains(entry) ? "removed" : "total", entry.content(), entry.is_vector(), entry.rows(),
                  entry.size_bytes());
    }
    for (const auto& [spec_id, file] : draft_.added) {
      for (const char* change : {"added", "total"})
        tally.Add(change, file.at("content"), file.contains("content_offset"), file.at("record_count"),
                  file.at("file_size_in_bytes"));
    }
    const bool removes_rows = tally.Has("deleted-data-files") || tally.Has("added-delete-files");
    Json summary = tally.ToSummary();
    summary.update(draft_.notes);
    summary.update({{"operation", draft_.keeps_rows               ? "replace"
                                  : !removes_rows                 ? "append"
                                  : tally.Has("added-data-files") ? "overwrite"
                                                                  : "delete"},
                    {"engine-name", "lakedex"},
                    {"engine-version", LAKEDEX_VERSION}});
    return summary;
  }

  Json Describe(const std::string& list_path) const {
    const int64_t last_millis = parent_.table().json().at("last-updated-ms");
    Json snapshot = {{"snapshot-id", draft_.id},
                     {"sequence-number", sequence_},
                     {"timestamp-ms", std::max(*MillisOf(parent_.settings().resources.now()), last_millis + 1)},
                     {"manifest-list", parent_.Stated(list_path)},
                     {"schema-id", schema_.at("schema-id")},
                     {"summary", Summarize()}};
    if (parent_.head() != nullptr) snapshot["parent-snapshot-id"] = parent_.head()->at("snapshot-id");
    return snapshot;
  }

  const WriteSnapshot& parent_;
  const SnapshotDraft& draft_;
  const Json& schema_;
  const Partitioning& newest_;
  int format_version_;
  int64_t sequence_;
  int64_t target_bytes_ =
      IntegerOption(parent_.table().properties(), "commit.manifest.target-size-bytes", 0).value_or(8 << 20);
  std::vector<Json> listed_;  ///< The parent's manifests.
  std::set<Entry> leaving_;
};

}  // namespace

Json WriteSnapshotFiles(const WriteSnapshot& parent, const SnapshotDraft& draft, const Json& schema,
                        const Partitioning& newest, std::vector<std::string>& written) {
  return SnapshotWriter(parent, draft, schema, newest).Write(written);
}

}  // namespace lakedex::iceberg
