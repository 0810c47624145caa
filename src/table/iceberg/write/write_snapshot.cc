#include "table/iceberg/write/write_snapshot.h"

#include <arrow/table.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/crc32.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"
#include "source/merge_rules.h"
#include "source/type_names.h"
#include "storage/locations.h"
#include "table/iceberg/metadata/data_split.h"
#include "table/iceberg/metadata/metadata_store.h"
#include "table/iceberg/write/data_format.h"
#include "table/iceberg/write/values.h"
#include "write/files/keyed_rows.h"
#include "write/prepare/evolution.h"

namespace lakedex::iceberg {
namespace {

class IcebergRows final : public KeyedRows {
 public:
  IcebergRows(const TableShape& shape, const TableSchema& after,
              const std::shared_ptr<const Partitioning>& partitioning)
      : KeyedRows(shape, after,
                  [partitioning](std::span<const ScalarPtr> values) {
                    Json datums = Json::array();
                    for (const ScalarPtr& value : values) datums.push_back(DatumOf(*value));
                    return partitioning->NameOf(datums);
                  }),
        columns_(SchemaDraft(after).Parsed()),
        partitioning_(partitioning) {}

 private:
  std::vector<ColumnPtr> PartitionColumns(const arrow::Table& rows) const override {
    return partitioning_->ValuesOf(rows, columns_);
  }

  IcebergSchema columns_;
  std::shared_ptr<const Partitioning> partitioning_;
};

/// Relative to the table, if the property leads into it.
std::string FolderIn(const TableMetadata& table, const char* property, std::string_view otherwise) {
  const std::optional<std::string> path = TextOption(table.properties(), property);
  std::string folder = path ? table.Relocate(*path) : JoinPath(table.folder(), otherwise);
  while (folder.ends_with('/')) folder.pop_back();
  return folder.starts_with(table.folder() + "/") ? folder.substr(table.folder().size() + 1) : folder;
}

}  // namespace

Json PartitionValuesOf(const Entry& entry) {
  Json values = Json::array();
  for (size_t i = 0; i < entry.spec().fields.size(); ++i) values.push_back(DatumOf(*entry.PartitionValue(i), 0));
  return values;
}

WriteSnapshot::WriteSnapshot(std::shared_ptr<Storage> folder, const WriteSettings& given, StoredMetadata stored,
                             const WriteSnapshot* earlier)
    : FileSnapshot(std::move(folder), given),
      table_(std::move(stored), this->folder()->options()),
      columns_(table_.SchemaOf(nullptr).at("fields"), table_.NameMapping()),
      setup_(table_, columns_, given),
      head_(table_.HeadOf(table_.json().at("refs").contains(setup_.branch) ? setup_.branch : kMainBranch)),
      default_spec_id_(table_.json().at("default-spec-id")),
      data_folder_(FolderIn(table_, "write.data.path", "data")),
      metadata_folder_(FolderIn(table_, "write.metadata.path", kMetadataFolder)) {
  table_id_ = table_.uuid();
  keeps_key_index_ = setup_.keeps_key_index;
  shape_.key = setup_.key;
  shape_.precombine = setup_.precombine;
  shape_.marks_deletes = setup_.marks_deletes;
  shape_.needs_origins = !LineageColumns(table_).empty();
  Adopt(setup_.options, table_.properties(), "write.parquet.compression-codec", "write.target-file-size-bytes");
  if (is_new()) {
    for (const PartitionTerm& term : setup_.partition_by) {
      if (std::ranges::count(shape_.partition, term.column) == 0) shape_.partition.push_back(term.column);
    }
    return;
  }

  shape_.schema = columns_.arrow;
  shape_.defaults = columns_.WriteDefaults(table_.SchemaOf(nullptr).at("fields"));
  arrow::FieldVector fields = columns_.arrow->fields();
  std::vector<FieldMapping> mapping = columns_.mapping;
  for (const auto& [ours, name, id] : LineageColumns(table_)) {
    fields.push_back(arrow::field(ours, arrow::int64()));
    mapping.push_back({.id = id});
  }
  request_ = ReadRequest::ForAll(arrow::schema(std::move(fields)), std::move(mapping), table_.options());
  for (const Json& spec : table_.json().at("partition-specs")) {
    const int64_t id = spec.value("spec-id", 0);
    partitionings_.try_emplace(id, id, spec.at("fields"), table_.Schemas());
  }
  ReadManifests(earlier);
  ListFiles();
  FindPartitionColumns();
  if (MayWidenGuesses(settings_)) shape_.may_widen = SchemaDraft(table_).Guessed();
}

void WriteSnapshot::ReadManifests(const WriteSnapshot* earlier) {
  if (head_ == nullptr) return;
  std::map<std::string_view, std::shared_ptr<const Manifest>> known;
  for (size_t i = 0; earlier != nullptr && i < earlier->manifests_.size(); ++i)
    known.emplace(earlier->list_.files[i].location, earlier->manifests_[i]);
  list_ = earlier != nullptr && earlier->version() == version() ? earlier->list_ : ListManifests(table_, *head_);
  manifests_ = ParallelMap(list_.files, [&](const ManifestFile& file) {
    return known.contains(file.location) ? known.at(file.location)
                                         : std::make_shared<const Manifest>(ReadManifest(table_, file));
  });
}

void WriteSnapshot::ListFiles() {
  std::vector<std::pair<Entry, std::optional<int64_t>>> data;  // Each with the id of its first row.
  std::vector<Entry> delete_files;
  for (size_t i = manifests_.size(); i-- > 0;) {  // Writers list the newest first.
    std::optional<int64_t> next_row_id = list_.files[i].first_row_id;
    for (const Entry& entry : manifests_[i]->entries) {
      used_specs_.insert(entry.spec().id);
      if (entry.content() != Content::kData) {
        delete_files.push_back(entry);
        continue;
      }
      data.emplace_back(entry, entry.first_row_id() ? entry.first_row_id() : next_row_id);
      if (next_row_id && !entry.first_row_id()) *next_row_id += entry.rows();
    }
  }
  std::ranges::stable_sort(data, {}, [](const auto& file) { return file.first.sequence(); });
  const auto deletes = std::make_shared<const Deletes>(table_, delete_files);
  std::map<std::string, std::string> names;
  for (const auto& [entry, first_row_id] : data) {
    const auto [name, is_first] = names.try_emplace(entry.PartitionKey());
    if (is_first) {
      // No new row has the partition of an earlier spec, so one that changes there moves out.
      const int64_t spec_id = entry.spec().id;
      name->second = JoinPath(spec_id == default_spec_id_ ? "" : fmt::format("spec-{}", spec_id),
                              PartitioningOf(spec_id).NameOf(PartitionValuesOf(entry)));
      first_of_partition_.emplace(name->second, entries_.size());
    }
    entries_.push_back(entry);
    LiveFile& file = AddFile(std::make_shared<DataSplit>(table_, columns_, entry, deletes), name->second);
    file.recorded_rows = [rows = file.split->file().rows] { return rows; };
    file.deleted_rows = deletes->MostRowsDeletedFrom(entry);
    file.first_row_id = first_row_id;
    if (first_row_id) file.row_version = entry.sequence();
  }
}

/// A change to a column that an earlier spec goes by moves its row too.
void WriteSnapshot::FindPartitionColumns() {
  std::vector<int64_t> specs = {default_spec_id_};
  for (const Entry& entry : entries_) {
    if (std::ranges::count(specs, entry.spec().id) == 0) specs.push_back(entry.spec().id);
  }
  for (const int64_t spec : specs) {
    for (const PartitionField& field : PartitioningOf(spec).spec().fields) {
      const std::string column = columns_.NameOf(field.source_id);
      if (field.transform != "void" && !column.empty() && std::ranges::count(shape_.partition, column) == 0)
        shape_.partition.push_back(column);
    }
  }
}

void WriteSnapshot::CheckWritable() const {
  const auto refuse = [&](const std::string& cause) {
    Fail(ErrorKind::kUnsupported, "cannot write to {}: {}.", location(), cause);
  };
  if (table_.format_version() < 2 || (head_ != nullptr && !head_->contains("manifest-list")))
    refuse("lakedex writes Iceberg's format versions 2 and 3. Set the table's property format-version to 2 with Spark");
  if (TextOption(table_.properties(), kOursProperty).value_or("1") != "1")
    refuse("a later release of lakedex created it");
  for (const std::string& folder : {data_folder_, metadata_folder_}) {
    if (folder.starts_with('/') || IsUri(folder))
      refuse(
          fmt::format("its new files are to go to {}, outside it. Unset write.data.path and write.metadata.path, or "
                      "use another engine",
                      folder));
  }
  if (is_new()) return;
  for (const FieldPtr& field : columns_.arrow->fields()) CheckReadable(*field);
  PartitioningOf(default_spec_id_).CheckKnown();
  for (const int64_t spec : used_specs_) PartitioningOf(spec).CheckKnown();
}

const Entry* WriteSnapshot::FindEntryIn(const std::string& partition) const {
  const auto found = first_of_partition_.find(partition);
  return found == first_of_partition_.end() ? nullptr : &entries_[found->second];
}

Partitioning WriteSnapshot::PartitioningFor(const TableSchema& schema) const {
  const SchemaDraft after(schema);
  std::vector<const Json*> schemas = table_.Schemas();
  schemas.insert(schemas.begin(), &after.json());
  return {default_spec_id_, is_new() ? NewSpec(setup_.partition_by, after.Parsed()) : table_.Spec(default_spec_id_),
          schemas};
}

void WriteSnapshot::CheckCanReplace(const std::string& column, bool rewrites) const {
  const auto is_within = [&](const Json& field) {
    return TopLevelName(columns_.NameOf(field.value("source-id", -1))) == column;
  };
  for (const auto& [list, role] :
       {std::pair("partition-specs", "a partition spec"), std::pair("sort-orders", "a sort order")}) {
    for (const Json& item : Member(table_.json(), list)) {
      if (std::ranges::any_of(item.at("fields"), is_within))
        Reject("cannot drop '{}', or give it that type: {} of the table has it. Copy the rows to a new table.", column,
               role);
    }
  }
  for (const auto& reference : table_.json().at("refs").items()) {
    if (rewrites && reference.key() != setup_.branch && reference.value().at("type") == "branch")
      Reject("cannot give '{}' that type: the branch '{}' would lose its values. Drop that branch first.", column,
             reference.key());
  }
}

TableSchema WriteSnapshot::SchemaAfter(const InputRows& rows) const {
  const SchemaDraft before(table_);
  if (settings_.operation == Operation::kDeletePartition) return before.ToSchema();
  const EvolutionRules rules = {.types = kStorableTypes,
                                .shape = shape_,
                                .guessed = before.Guessed(),
                                .widens_freely = false,
                                .read_stored = [&](const std::string& column) {
                                  return ScanColumn(
                                      {location(), kFormat, table_.options(), nullptr, settings_.resources}, column);
                                }};
  arrow::FieldVector fields = FieldsAfter(rules, *rows.rows->schema(), rows, settings_);
  if (is_new()) std::erase_if(fields, [](const FieldPtr& field) { return field->name() == kDeleteMark; });
  const bool is_ours = table_.properties().contains(kOursProperty);
  std::vector<std::string> guessed;
  for (const FieldPtr& field : fields) {
    if (is_ours && IsGuess(rows, field->name())) guessed.push_back(field->name());
  }
  SchemaDraft after = before;
  after.Evolve(fields, guessed);
  if (is_new()) after.Identify(setup_.key);
  for (const FieldPtr& field : is_new() ? arrow::FieldVector() : columns_.arrow->fields()) {
    const std::string& column = field->name();
    if (!after.Replaces(column, before)) continue;
    if (!is_ours) {
      Reject(
          "the values of '{}' need the type {}, and the table has {}. Correct them, or change its type with "
          "alter(types=...), which rewrites the table.",
          column, after.Parsed().arrow->GetFieldByName(column)->type()->ToString(), field->type()->ToString());
    }
    CheckCanReplace(column, /*rewrites=*/true);
  }
  return after.ToSchema();
}

std::unique_ptr<const RowFormat> WriteSnapshot::Accept(const InputRows& rows, bool /*is_global*/,
                                                       const std::optional<TableSchema>& settled) const {
  const bool replaces_some =
      ReplacesGroups(settings_.operation) && settings_.operation != Operation::kInsertOverwriteTable;
  if (replaces_some &&
      std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.spec().id != default_spec_id_; })) {
    Reject(
        "{} has files of an earlier partition spec, which may hold rows of any partition. Delete the rows by a filter.",
        location());
  }
  const TableSchema after = settled ? *settled : SchemaAfter(rows);
  return std::make_unique<IcebergRows>(shape_, after, std::make_shared<const Partitioning>(PartitioningFor(after)));
}

std::string WriteSnapshot::PropertyOfNote(const std::string& name) const {
  return setup_.branch == kMainBranch ? name : fmt::format("{}@{}", name, setup_.branch);
}

std::string WriteSnapshot::NoteAt(const Json* snapshot, const std::string& name) const {
  const Options& properties = table_.properties();
  const std::string latest =
      TextOption(properties, PropertyOfNote(name)).value_or(TextOption(properties, name).value_or(""));
  if (latest.empty() || snapshot == nullptr) return "";
  const std::vector<const Json*> ancestry = table_.Ancestry(snapshot);
  for (const Json* one : ancestry) {
    if (const Json& value = Member(Member(*one, "summary"), name); value.is_string()) return value;
  }
  return Member(*ancestry.back(), "parent-snapshot-id").is_number() ? latest : "";
}

std::optional<Txn> WriteSnapshot::StoredTxn(const std::string& app) const {
  const std::string text = NoteAt(head_, std::string(kTxnNotePrefix) + app);
  return text.empty() ? std::nullopt : std::optional(Txn::Parse(app, text));
}

nlohmann::json WriteSnapshot::Describe() const {
  return {{"format", kFormat}, {"file", table_.file()}, {"new", is_new() ? table_.json() : Json()}};
}

std::unique_ptr<const FileFormat> WriteSnapshot::FormatOf(const TableSchema& schema) const {
  return MakeDataFormat(table_, schema, PartitioningFor(schema));
}

/// Several entries of catalogs may share a folder, and even a table's id.
std::string WriteSnapshot::OwnMark() const {
  const std::optional<std::string> name = TextOption(settings_.options, kCatalogTableOption);
  return name ? fmt::format("ldx-{:08x}-", Crc32(table_id_ + *name)) : "ldx-0-";
}

std::string WriteSnapshot::NewName(std::string_view ending) const {
  return OwnMark() + RandomUuid() + std::string(ending);
}
bool WriteSnapshot::IsOwnName(std::string_view name) const { return name.find(OwnMark()) != std::string_view::npos; }

std::string WriteSnapshot::Stated(const std::string& path) const {
  std::string folder = table_.has_moved() ? table_.folder() : table_.json().at("location").get<std::string>();
  while (folder.ends_with('/')) folder.pop_back();
  return JoinPath(folder, path);
}

/// A manifest has each file's partition values, so a file whose folder would have too long a name needs none.
std::string WriteSnapshot::NewFilePath(const std::string& partition) const {
  constexpr size_t kMaxFolderBytes = 240;
  return JoinPath(JoinPath(data_folder_, partition.size() > kMaxFolderBytes ? "" : partition), NewName(".parquet"));
}

std::shared_ptr<const SourceSplit> WriteSnapshot::FormerSplit(const FileSlice& slice) const {
  return std::make_shared<SourceSplit>(
      SplitFile{.location = table_.Relocate(slice.base->path), .size_bytes = slice.base->size_bytes});
}

}  // namespace lakedex::iceberg
