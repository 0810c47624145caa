#include "table/delta/write/write_snapshot.h"

#include <arrow/table.h>
#include <arrow/type_traits.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/random.h"
#include "base/text.h"
#include "source/merge_rules.h"
#include "source/source_position.h"
#include "source/type_names.h"
#include "table/delta/log/file_split.h"
#include "table/delta/write/constraints.h"
#include "table/delta/write/data_format.h"
#include "table/delta/write/partitions.h"
#include "table/delta/write/schema_text.h"
#include "write/files/keyed_rows.h"
#include "write/prepare/evolution.h"

namespace lakedex::delta {
namespace {

/// A txn action holds one number. A stream that has written a part of its input needs these three more.
std::array<std::string, 3> AppsOfPart(const std::string& app) {
  return {"lakedex.part.1." + app, "lakedex.lines.1." + app, "lakedex.hash.1." + app};
}

std::vector<std::string> NamesNoted(const Json& schema, const char* note) {
  std::vector<std::string> names;
  for (const auto& [name, value] : FieldsNoted(schema, note)) names.push_back(name);
  return names;
}

class DeltaRows final : public KeyedRows {
 public:
  DeltaRows(const TableShape& shape, const TableSchema& after)
      : KeyedRows(shape, after, std::bind_front(PartitionName, shape.partition)), partition_(shape.partition) {}

  /// The log cannot tell empty text in a partition column from null.
  TablePtr AsReadBack(TablePtr rows) const override {
    for (const std::string& name : partition_) {
      const int index = rows->schema()->GetFieldIndex(name);
      if (index < 0 || !arrow::is_binary_like(rows->field(index)->type()->id())) continue;
      const ColumnPtr given = rows->column(index);
      std::vector<std::string_view> texts;
      AppendViews(*given, texts);
      if (std::ranges::count(texts, "") == given->null_count()) continue;
      std::vector<int64_t> picks = Sequence(given->length());
      std::ranges::replace_if(picks, [&](int64_t row) { return texts[row].empty(); }, given->length());
      const ColumnPtr kept =
          TakeRows(JoinColumns(std::array{given, NullColumn(given->type(), 1)}, given->type()), picks);
      if (!rows->field(index)->nullable())
        Reject("the partition column '{}' is NOT NULL, and Delta takes empty text there for null. Give it a value.",
               name);
      rows = Unwrap(rows->SetColumn(index, rows->field(index), kept));
    }
    return rows;
  }

 private:
  std::vector<std::string> partition_;
};

}  // namespace

WriteSnapshot::WriteSnapshot(std::shared_ptr<Storage> folder, const WriteSettings& given, VersionPtr log)
    : FileSnapshot(std::move(folder), given), log_(std::move(log)), features_(*log_), setup_(*log_, given.options) {
  table_id_ = log_->metadata().value("id", "");
  keeps_key_index_ = setup_.keeps_key_index;
  shape_.key = setup_.key;
  shape_.precombine = setup_.precombine;
  shape_.partition = setup_.partition;
  shape_.marks_deletes = setup_.uses_vectors;
  shape_.needs_origins = features_.records_changes() || features_.tracks_rows();
  Adopt(setup_.options, features_.properties(), "delta.parquet.compression.codec", "delta.targetFileSize");
  if (log_->number() < 0) return;

  const DeltaSchema& columns = log_->schema();
  shape_.schema = columns.arrow;
  const Json noted = ParseJson(schema().text);
  if (MayWidenGuesses(settings_)) shape_.may_widen = NamesNoted(noted, kGuessedNote);
  shape_.defaulted = NamesNoted(noted, "CURRENT_DEFAULT");
  arrow::FieldVector fields = columns.arrow->fields();
  std::vector<FieldMapping> mapping = columns.mapping;
  for (const auto& [ours, stored] : TrackingColumns(features_)) {
    fields.push_back(arrow::field(ours, arrow::int64()));
    mapping.push_back({.names = {stored}});
  }
  request_ = ReadRequest::ForAll(arrow::schema(std::move(fields)), std::move(mapping), log_->options());
  ListFiles();
}

void WriteSnapshot::ListFiles() {
  actions_ = log_->Files();
  std::map<std::vector<std::pair<std::string, std::string>>, std::string> names;
  for (const FileAction* action : actions_) {
    const auto split = std::make_shared<const FileSplit>(*log_, *action);
    const auto [name, is_new] = names.try_emplace(action->partition);
    if (is_new) {
      std::vector<ScalarPtr> values;
      for (const std::string& column : shape_.partition)
        values.push_back(split->PartitionValue(shape_.schema->GetFieldIndex(column)));
      name->second = PartitionName(shape_.partition, values);
      first_of_partition_.emplace(name->second, action);
    }
    LiveFile& file = AddFile(split, name->second);
    file.recorded_rows = [split] { return split->RecordedRows(); };
    file.deleted_rows = action->vector.cardinality;
    file.first_row_id = action->base_row_id;
    file.row_version = action->row_version;
  }
}

std::vector<std::pair<std::string, std::string>> WriteSnapshot::PartitionValuesOf(const std::string& partition,
                                                                                  const DeltaSchema& schema) const {
  if (const auto found = first_of_partition_.find(partition); found != first_of_partition_.end())
    return found->second->partition;
  std::vector<std::pair<std::string, std::string>> values;
  for (std::string& text : PartitionTexts(partition))
    values.emplace_back(schema.PhysicalName(shape_.partition[values.size()]), std::move(text));
  return values;
}

TableSchema WriteSnapshot::SchemaAfter(const InputRows& rows) const {
  TableSchema before = schema();
  if (settings_.operation == Operation::kDeletePartition) return before;
  const StorableTypes types = StorableIn(features_);
  const EvolutionRules rules = {.types = types,
                                .shape = shape_,
                                .guessed = NamesNoted(ParseJson(before.text), kGuessedNote),
                                .widens_freely = false,
                                .read_stored = [&](const std::string& column) {
                                  return ScanColumn(
                                      {location(), "delta", log_->options(), nullptr, settings_.resources}, column);
                                }};
  arrow::FieldVector fields = FieldsAfter(rules, *rows.rows->schema(), rows, settings_);
  if (!before.arrow) std::erase_if(fields, [](const FieldPtr& field) { return field->name() == kDeleteMark; });
  const SchemaPtr after = arrow::schema(fields);
  if (before.arrow && before.arrow->Equals(*after)) return before;

  CheckLayout(*after, shape_.partition, features_);
  if (const std::string column = before.arrow && !features_.is_ours() ? FindRetyped(*before.arrow, *after) : "";
      !column.empty()) {
    Reject(
        "the values of '{0}' need the type {1}, and the table has {2}. Correct them, or change its type with "
        "alter(types=...), which rewrites the table.",
        column, after->GetFieldByName(column)->type()->ToString(),
        before.arrow->GetFieldByName(column)->type()->ToString());
  }
  const bool is_mirror = features_.is_ours() && after->GetFieldByName(kSourcePosition);
  if (before.arrow && !is_mirror && !features_.Has("timestampNtz") && HasTimeWithoutZone(fields)) {
    Reject(
        "a new column has times without a zone, which need the Delta feature timestampNtz, and that shuts out older "
        "readers. Give the times a zone, or add the column as timestamp_ntz with alter(add=...).");
  }
  std::vector<std::string> guessed = features_.is_ours() ? after->field_names() : std::vector<std::string>();
  std::erase_if(guessed, [&](const std::string& column) { return !IsGuess(rows, column); });
  const std::string text = EvolvedText(features_, before.text,
                                       before.arrow ? before.arrow->fields() : arrow::FieldVector(), fields, guessed);
  return {DeltaSchema(log_->protocol(), WithSchema(log_->metadata(), text)).arrow, text};
}

void WriteSnapshot::CheckCanCompute() const {
  const Json noted = ParseJson(schema().text);
  for (const auto& [note, feature] : {std::pair("delta.generationExpression", "generatedColumns"),
                                      std::pair("delta.identity.start", "identityColumns")}) {
    const std::vector<std::string> columns = NamesNoted(noted, note);
    if (columns.empty()) continue;
    Fail(ErrorKind::kUnsupported,
         "cannot write rows to {}: its column '{}' uses the Delta writer feature '{}', which lakedex lacks. Write them "
         "with the engine that owns the table.",
         location(), columns[0], feature);
  }
}

std::unique_ptr<const RowFormat> WriteSnapshot::Accept(const InputRows& rows, bool /*is_global*/,
                                                       const std::optional<TableSchema>& settled) const {
  const TableSchema after = settled ? *settled : SchemaAfter(rows);
  if (settings_.operation != Operation::kDelete && settings_.operation != Operation::kDeletePartition) {
    CheckCanCompute();
    Constraints(features_, after.text, after.arrow).CheckUnderstood();
  }
  return std::make_unique<DeltaRows>(shape_, after);
}

std::optional<Txn> WriteSnapshot::StoredTxn(const std::string& app) const {
  const std::map<std::string, Json> txns = log_->Txns();
  if (!txns.contains(app) || txns.at(app).at("version") < 0) return std::nullopt;
  Txn txn = {app, txns.at(app).at("version")};
  const auto [part, lines, hash] = AppsOfPart(app);
  if (txns.contains(part) && txns.at(part).at("version") == txn.number && txns.contains(lines) && txns.contains(hash)) {
    txn.lines = txns.at(lines).at("version");
    txn.hash = txns.at(hash).at("version").get<int64_t>();
  }
  return txn;
}

std::vector<Json> WriteSnapshot::ActionsFor(const Txn& txn) const {
  const auto action = [](const std::string& app, int64_t number) { return Json{{"appId", app}, {"version", number}}; };
  std::vector<Json> actions = {action(txn.app, txn.number)};
  const auto [part, lines, hash] = AppsOfPart(txn.app);
  if (txn.lines != INT64_MAX || log_->Txns().contains(part))
    actions.insert(actions.end(),
                   {action(part, txn.number), action(lines, txn.lines), action(hash, static_cast<int64_t>(txn.hash))});
  return actions;
}

std::unique_ptr<const FileFormat> WriteSnapshot::FormatOf(const TableSchema& schema) const {
  return MakeDataFormat(*log_, schema);
}

/// The log has each file's partition values, so a file whose folder would have too long a name needs none.
std::string WriteSnapshot::NewFilePath(const std::string& partition) const {
  constexpr size_t kMaxFolderBytes = 240;
  return JoinPath(partition.size() > kMaxFolderBytes ? "" : partition, fmt::format("part-{}.parquet", RandomUuid()));
}

std::shared_ptr<const SourceSplit> WriteSnapshot::FormerSplit(const FileSlice& slice) const {
  struct Former {
    Former(const TableVersion& log, FileAction file) : action(std::move(file)), split(log, action) {}

    FileAction action;
    FileSplit split;
  };
  const auto former =
      std::make_shared<Former>(*log_, FileAction{.path = ToUri(slice.base->path),
                                                 .size_bytes = slice.base->size_bytes,
                                                 .partition = PartitionValuesOf(slice.partition, log_->schema())});
  return {former, &former->split};
}

std::string WriteSnapshot::LedgerInstant() const {
  const std::map<std::string, Json> txns = log_->Txns();
  return txns.contains(kLedgerApp) ? InstantOf(txns.at(kLedgerApp).at("version")) : "";
}

}  // namespace lakedex::delta
