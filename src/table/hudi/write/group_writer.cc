#include <algorithm>

#include "base/bytes.h"
#include "base/columns.h"
#include "base/errors.h"
#include "format/hfile/writer.h"
#include "format/parquet/edit.h"
#include "format/parquet/file.h"
#include "storage/no_output.h"
#include "storage/storage.h"
#include "table/hudi/layout/avro_schema.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/log/block.h"
#include "table/hudi/log/data_block.h"
#include "table/hudi/log/delete_block.h"
#include "table/hudi/log/positions.h"
#include "table/hudi/metadata/secondary_keys.h"
#include "table/hudi/snapshot/stored_columns.h"
#include "table/hudi/write/base_file.h"
#include "table/hudi/write/change_log.h"
#include "table/hudi/write/stamp.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/batch.h"
#include "write/core/file_change.h"
#include "write/core/group_changes.h"
#include "write/core/settings.h"
#include "write/core/writable_snapshot.h"

namespace lakedex::hudi {
namespace {

class SliceWriter final : public GroupWriter {
 public:
  SliceWriter(const WriteSnapshot& table, const TableSchema& schema, std::string instant)
      : table_(table),
        table_schema_(schema),
        schema_(table.StoredSchema(*schema.arrow)),
        instant_(std::move(instant)) {}

  FileChange Write(const GroupChanges& changes, const Batch& batch) const override {
    for (const int64_t row : table_.CommitTakesKeys() ? std::span(changes.inserts) : std::span<const int64_t>())
      hfile::CheckKeyFits(batch.keys.keys[row]);
    FileChange file = changes.file;
    changes.to_log ? WriteLog(changes, batch, file) : WriteBase(changes, batch, file);
    WriteDetails details;
    if (table_.config().IsOn(property::kChangeLogs) && changes.slice) RecordChanges(changes, batch, details);
    for (const IndexDefinition& index : table_.metadata_settings().indexes) {
      if (index.kind == IndexKind::kSecondary && (changes.slice || changes.to_log))
        details.entries[index.name] = EntryChangesOf(index, changes, batch);
    }
    if (table_.config().IsOn(property::kChangeLogs) || !details.entries.empty()) file.details = details.Packed();
    return file;
  }

  int64_t EncodedBytes(const Batch& batch, std::span<const int64_t> rows) const override {
    NoOutput out;
    return WriteBaseFile(out, "", nullptr, {.appended = StampFor({}, "").Apply(batch, rows, schema_, Operation("I"))},
                         table_.settings().files)
        .file.size_bytes;
  }

 private:
  Stamp StampFor(const GroupChanges& changes, std::string_view file_name) const {
    return {table_.config().has_meta_fields(), instant_, changes.number, changes.file.partition,
            std::string(file_name)};
  }

  /// The value for Flink's column of operations; empty if the files have none, or if it is one of the table's own.
  std::string_view Operation(std::string_view letter) const { return has_operation_column() ? letter : ""; }
  bool has_operation_column() const {
    return schema_->GetFieldByName(kOperationColumn) && !table_schema_.arrow->GetFieldByName(kOperationColumn);
  }
  int first_data_column() const { return kMetaColumnCount + (has_operation_column() ? 1 : 0); }

  std::vector<int> ColumnsLacking(const Batch& batch) const {
    std::vector<int> columns;
    for (int i = first_data_column(); i < schema_->num_fields(); ++i) {
      if (!batch.rows->GetColumnByName(schema_->field(i)->name())) columns.push_back(i);
    }
    return columns;
  }

  /// The stored values of the updated rows in the columns that the batch lacks; null if there are none.
  TablePtr StoredValues(const GroupChanges& changes, const Batch& batch) const {
    arrow::FieldVector fields;
    for (const int column : ColumnsLacking(batch)) fields.push_back(schema_->field(column));
    if (fields.empty() || changes.updates.rows.empty()) return nullptr;
    return table_.ReadRows(*changes.slice, changes.updates.positions, arrow::schema(std::move(fields)));
  }

  /// A splice copies the columns that the batch lacks without decoding them.
  void WriteBase(const GroupChanges& changes, const Batch& batch, FileChange& file) const {
    const auto parent = changes.slice ? OpenBaseFile(table_, *changes.slice) : nullptr;
    Stamp stamp = StampFor(changes, NameOf(file.path));
    pq::Edit edit = {.replaced = changes.updates.positions,
                     .replacements = stamp.Apply(batch, changes.updates.rows, schema_, Operation("U")),
                     .deleted = changes.deletes.positions,
                     .appended = stamp.Apply(batch, changes.inserts, schema_, Operation("I")),
                     .unchanged = ColumnsFixedByKey(table_.config(), *schema_)};
    const FileSettings& settings = table_.settings().files;
    if (const std::vector<int> lacking = ColumnsLacking(batch); !lacking.empty() && parent) {
      edit.unchanged.insert(lacking.begin(), lacking.end());
      if (!settings.splice || !pq::CanSplice(*parent, edit))
        edit.replacements =
            StampFor(changes, NameOf(file.path))
                .Apply(batch, changes.updates.rows, schema_, Operation("U"), StoredValues(changes, batch));
    }
    StoreBaseFile(table_.storage(), parent.get(), std::move(edit), settings, file);
  }

  void AddDataBlocks(const GroupChanges& changes, const Batch& batch, std::vector<NewBlock>& blocks) const {
    Stamp stamp = StampFor(changes, changes.file.file_id);
    std::vector<TablePtr> parts = {
        stamp.Apply(batch, changes.updates.rows, schema_, Operation("U"), StoredValues(changes, batch)),
        stamp.Apply(batch, changes.inserts, schema_, Operation("I"))};
    std::erase_if(parts, [](const TablePtr& part) { return part->num_rows() == 0; });
    if (parts.empty()) return;
    const std::string schema = AvroSchemaOfRows(table_schema_.text, *schema_);
    const bool has_positions =
        changes.inserts.empty() && changes.updates.are_in_base() && !table_.config().is_version_6();
    std::span<const int64_t> positions = changes.updates.positions;
    for (const TablePtr& rows : CutForBlocks(Unwrap(arrow::ConcatenateTables(parts)))) {
      blocks.push_back(MakeDataBlock(instant_, schema, *rows));
      if (!has_positions) continue;
      SetPositions(blocks.back(), changes.slice->base->instant, positions.first(rows->num_rows()));
      positions = positions.subspan(rows->num_rows());
    }
  }

  NewBlock DeleteBlock(const GroupChanges& changes, const Batch& batch, std::span<const int64_t> rows) const {
    std::vector<std::string_view> keys;
    for (const int64_t row : rows) keys.push_back(batch.keys.keys[row]);
    return MakeDeleteBlock(instant_, changes.file.partition, keys, /*with_kryo=*/table_.config().version() < 6);
  }

  /// Only deletes that have won are logged, so they are unconditional, which every release of Hudi reads alike.
  void WriteLog(const GroupChanges& changes, const Batch& batch, FileChange& file) const {
    const TableConfig& config = table_.config();
    std::vector<NewBlock> blocks;
    // Under commit-time merging, Hudi 0.15 still lets an earlier log's row win by its precombine value. Deleting the
    // key first makes every release read the later row.
    if (!changes.updates.rows.empty() && changes.slice && !changes.slice->logs.empty() &&
        config.combining_fields() != config.ordering_fields())
      blocks.push_back(DeleteBlock(changes, batch, changes.updates.rows));
    AddDataBlocks(changes, batch, blocks);
    if (!changes.deletes.rows.empty()) {
      blocks.push_back(DeleteBlock(changes, batch, changes.deletes.rows));
      if (changes.deletes.are_in_base() && !config.is_version_6())
        SetPositions(blocks.back(), changes.slice->base->instant, changes.deletes.positions);
    }
    file.rows = file.inserted + file.updated;
    file.size_bytes = WriteLogFile(table_.storage(), file.path, blocks);
  }

  /// The updates, deletes and inserts, in `columns`. Without `with_old_rows`, the columns that the batch lacks are
  /// null.
  std::array<ChangedRows, 3> ChangesIn(const SchemaPtr& columns, const GroupChanges& changes, const Batch& batch,
                                       bool with_old_rows) const {
    const auto old_rows = [&](const RowsAt& at) {
      if (!with_old_rows) return TablePtr();
      return at.rows.empty() ? Unwrap(arrow::Table::MakeEmpty(columns))
                             : table_.ReadRows(*changes.slice, at.positions, columns);
    };
    const TablePtr before = old_rows(changes.updates);
    TablePtr after = TakeRows(*batch.rows, changes.updates.rows);
    for (const std::string& name : columns->field_names()) {
      if (before && !after->GetColumnByName(name)) after = WithColumn(*after, name, before->GetColumnByName(name));
    }
    return {{{"u", TakeRows(batch.key_column, changes.updates.rows), before, PadRows(*after, columns)},
             {"d", TakeRows(batch.key_column, changes.deletes.rows), old_rows(changes.deletes), nullptr},
             {"i", TakeRows(batch.key_column, changes.inserts), nullptr,
              PadRows(*TakeRows(*batch.rows, changes.inserts), columns)}}};
  }

  void RecordChanges(const GroupChanges& changes, const Batch& batch, WriteDetails& details) const {
    if (changes.to_log) {
      if (changes.slice->base) details.base_file = NameOf(changes.slice->base->path);
      for (const DataFile& log : changes.slice->logs) details.earlier_logs.emplace_back(NameOf(log.path));
      return;
    }
    const SchemaPtr columns =
        arrow::schema(arrow::FieldVector(schema_->fields().begin() + first_data_column(), schema_->fields().end()));
    WriteChangeLog(table_, changes.file, instant_, AvroSchemaOfRows(table_schema_.text, *columns),
                   ChangesIn(columns, changes, batch, LogsOldRows(table_.config())), details);
  }

  EntryChanges EntryChangesOf(const IndexDefinition& index, const GroupChanges& changes, const Batch& batch) const {
    EntryChanges entries;
    const SchemaPtr columns = arrow::schema(ColumnsHolding(*table_schema_.arrow, index.columns));
    for (const ChangedRows& changed : ChangesIn(columns, changes, batch, /*with_old_rows=*/true)) {
      const auto keys_of = [&](const TablePtr& rows) {
        return rows ? SecondaryKeys(index, *rows, *changed.keys) : std::vector<std::string>(changed.keys->length());
      };
      std::vector<std::string> before = keys_of(changed.before);
      std::vector<std::string> after = keys_of(changed.after);
      for (size_t row = 0; row < before.size(); ++row) {
        if (before[row] == after[row]) continue;
        if (!before[row].empty()) entries.removed.push_back(std::move(before[row]));
        if (!after[row].empty()) entries.added.push_back(std::move(after[row]));
      }
    }
    return entries;
  }

  const WriteSnapshot& table_;
  TableSchema table_schema_;
  SchemaPtr schema_;  ///< With the meta columns.
  std::string instant_;
};

}  // namespace

std::unique_ptr<const GroupWriter> WriteSnapshot::NewWriter(const TableSchema& schema,
                                                            const std::string& instant) const {
  return std::make_unique<SliceWriter>(*this, schema, instant);
}

}  // namespace lakedex::hudi
