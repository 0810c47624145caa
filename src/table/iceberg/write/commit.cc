#include "table/iceberg/write/commit.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "table/iceberg/write/delete_files.h"
#include "table/iceberg/write/schema_draft.h"

namespace lakedex::iceberg {
namespace {

/// A file that takes the place of others keeps their spec and their partition.
NewFile DataFileOf(const WriteSnapshot& table, const FileChange& file, const FileDetails& details) {
  const Entry* beside =
      file.previous_instant.empty() ? table.FindEntryIn(file.partition) : &table.EntryOf(file.file_id);
  Json record = Json::from_cbor(details.statistics);
  record.update({{"content", Content::kData},
                 {"file_path", table.Stated(file.path)},
                 {"file_format", "PARQUET"},
                 {"partition", beside != nullptr ? PartitionValuesOf(*beside) : Json::from_cbor(details.partition)},
                 {"file_size_in_bytes", file.size_bytes}});
  return {beside != nullptr ? beside->spec().id : table.table().json().at("default-spec-id").get<int64_t>(),
          std::move(record)};
}

Options NotesOf(const WriteSnapshot& table, const FileCommit& commit) {
  Options notes = {{"lakedex.inserted", std::to_string(commit.counts.inserted)},
                   {"lakedex.updated", std::to_string(commit.counts.updated)},
                   {"lakedex.deleted", std::to_string(commit.counts.deleted)}};
  if (const auto& txn = table.settings().txn; txn && commit.kind == FileCommit::Kind::kWrite)
    notes[std::string(kTxnNotePrefix) + txn->app] = txn->Text();
  if (!commit.keeps_rows())
    notes.insert(table.settings().commit_metadata.begin(), table.settings().commit_metadata.end());
  if (commit.changes_ledger) notes[kLedgerNote] = commit.instant;
  return notes;
}

/// Adds the updates that make `after` the current schema, and gives it with its id.
Json ChangeSchema(const TableMetadata& table, const SchemaDraft& after, Json& updates) {
  const auto is_same = [&](const Json* stored) {
    const auto identifiers = [](const Json& schema) {
      return schema.value("identifier-field-ids", std::set<int32_t>());
    };
    return stored->at("fields") == after.json().at("fields") && identifiers(*stored) == identifiers(after.json());
  };
  if (const Json& current = table.SchemaOf(nullptr); is_same(&current)) return current;
  const std::vector<const Json*> schemas = table.Schemas();
  const auto earlier = std::ranges::find_if(schemas, is_same);
  Json schema = after.json();
  schema["schema-id"] =
      earlier != schemas.end() ? (*earlier)->at("schema-id").get<int>() : schemas[0]->at("schema-id").get<int>() + 1;
  if (earlier == schemas.end())
    updates.push_back({{"action", "add-schema"}, {"schema", schema}, {"last-column-id", after.last_id()}});
  updates.push_back(
      {{"action", "set-current-schema"}, {"schema-id", earlier != schemas.end() ? schema.at("schema-id") : Json(-1)}});
  return schema;
}

/// Otherwise other engines would go on writing into the folder that it was copied from.
void SettleMovedTable(const TableMetadata& table, Options& properties, Json& updates) {
  Json former = ParseJson(TextOption(table.properties(), kFormerFoldersProperty).value_or("[]"));
  former.push_back(table.json().at("location"));
  properties[kFormerFoldersProperty] = former.dump();
  for (const char* name : {"write.data.path", "write.metadata.path"}) {
    if (table.properties().contains(name)) properties[name] = table.Relocate(table.properties().at(name));
  }
  updates.push_back({{"action", "set-location"}, {"location", table.folder()}});
}

bool HasSameDefinition(const WriteSnapshot& left, const WriteSnapshot& right) {
  const auto is_same = [&](const char* name) {
    return Member(left.table().json(), name) == Member(right.table().json(), name);
  };
  return std::ranges::all_of(
      std::array{"table-uuid", "format-version", "location", "current-schema-id", "last-column-id", "default-spec-id"},
      is_same);
}

}  // namespace

SnapshotDraft DraftCommit(const WriteSnapshot& table, const FileCommit& commit, const FileChanges& changes,
                          std::vector<std::string>& written) {
  SnapshotDraft draft = {.id = static_cast<int64_t>(Load<uint64_t>(RandomBytes(sizeof(uint64_t)).data()) >> 1) | 1,
                         .keeps_rows = commit.keeps_rows(),
                         .notes = NotesOf(table, commit)};
  for (const FileSlice& slice : changes.replaced) draft.removed.emplace(table.EntryOf(slice.file_id).path());
  std::vector<DeletedRows> deleted;
  for (const FileChange& file : changes.written) {
    FileDetails details = FileDetails::Of(file);
    if (!file.path.empty()) draft.added.push_back(DataFileOf(table, file, details));
    if (file.previous_instant.empty()) continue;
    const Entry& old = table.EntryOf(file.file_id);
    (details.vector.empty() ? draft.removed : draft.with_new_deletes).emplace(old.path());
    if (!details.vector.empty()) deleted.push_back({old, std::move(details.vector), details.deleted_rows});
  }
  std::ranges::move(WriteDeletes(table, deleted, written), std::back_inserter(draft.added));
  return draft;
}

Json Defined(const WriteSnapshot& blank, const TableSchema& schema) {
  const SchemaDraft columns(schema);
  const Json spec = blank.PartitioningFor(schema).stored();
  Json table = blank.table().json();
  table["schemas"][0].update(columns.json());
  table["last-column-id"] = columns.last_id();
  table["partition-specs"][0]["fields"] = spec;
  if (!spec.empty()) table["last-partition-id"] = spec.back().at("field-id");
  table["properties"].update(Json(blank.setup().ChangedProperties(blank.table(), columns)));
  return table;
}

Json MoveBranch(const WriteSnapshot& table, const Json& snapshot_id) {
  const std::string& branch = table.setup().branch;
  Json update = table.table().json().at("refs").value(branch, Json::object());  // Its retention stays.
  update.update(
      {{"action", "set-snapshot-ref"}, {"ref-name", branch}, {"type", "branch"}, {"snapshot-id", snapshot_id}});
  return update;
}

Json WriteUpdates(const WriteSnapshot& parent, const FileCommit& commit, const SnapshotDraft& draft,
                  std::vector<std::string>& written) {
  const TableMetadata& table = parent.table();
  const SchemaDraft after(commit.schema);
  Json updates = Json::array();
  const Json schema =
      parent.is_new() ? Defined(parent, commit.schema).at("schemas").at(0) : ChangeSchema(table, after, updates);
  Options properties = parent.setup().ChangedProperties(table, after);
  for (const auto& [name, value] : draft.notes) {
    if (IsLastingNote(name)) properties[parent.PropertyOfNote(name)] = value;
  }
  if (table.has_moved()) SettleMovedTable(table, properties, updates);
  if (!properties.empty()) updates.push_back({{"action", "set-properties"}, {"updates", properties}});
  updates.push_back(
      {{"action", "add-snapshot"},
       {"snapshot", WriteSnapshotFiles(parent, draft, schema, parent.PartitioningFor(commit.schema), written)}});
  updates.push_back(MoveBranch(parent, draft.id));
  return updates;
}

bool MayFollow(const WriteSnapshot& planned, const WriteSnapshot& rivals, const FileCommit& commit,
               const SnapshotDraft& draft) {
  if (planned.is_new() || !HasSameDefinition(planned, rivals)) return false;
  for (const auto& [name, value] : draft.notes) {
    if (IsLastingNote(name) && planned.NoteAt(planned.head(), name) != rivals.NoteAt(rivals.head(), name)) return false;
  }
  const bool is_write = commit.kind == FileCommit::Kind::kWrite && !planned.FormatOf(commit.schema)->widens;
  const bool reads_no_others = commit.keeps_rows() || (is_write && IsBlindAppend(planned.settings()));
  for (const FileSlice& slice : planned.AllSlices()) {
    const std::string_view path = planned.EntryOf(slice.file_id).path();
    if (reads_no_others && !draft.removed.contains(path) && !draft.with_new_deletes.contains(path)) continue;
    // A split's name changes with its deletes.
    if (!rivals.FindSlice("", slice.file_id) ||
        rivals.FileOf(slice).split->Name() != planned.FileOf(slice).split->Name())
      return false;
  }
  std::vector<FileSlice> added = rivals.AllSlices();
  std::erase_if(added, [&](const FileSlice& slice) { return planned.FindSlice("", slice.file_id).has_value(); });
  if (reads_no_others || added.empty()) return true;
  return is_write && !ReplacesGroups(planned.settings().operation) && !MayHoldKeysOf(commit, rivals, added);
}

}  // namespace lakedex::iceberg
