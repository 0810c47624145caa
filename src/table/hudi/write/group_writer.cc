#include <algorithm>

#include "base/bytes.h"
#include "base/columns.h"
#include "base/errors.h"
#include "format/hfile/writer.h"
#include "format/parquet/edit.h"
#include "format/parquet/file.h"
#include "storage/no_output.h"
#include "storage/storage.h"
#include "table/hudi/layout/meta_columns.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/log/block.h"
#include "table/hudi/log/data_block.h"
#include "table/hudi/log/delete_block.h"
#include "table/hudi/log/positions.h"
#include "table/hudi/write/base_file.h"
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
        avro_schema_(schema.text),
        schema_(WithMetaColumns(*schema.arrow)),
        instant_(std::move(instant)) {}

  FileChange Write(const GroupChanges& changes, const Batch& batch) const override {
    for (const int64_t row : table_.CommitTakesKeys() ? std::span(changes.inserts) : std::span<const int64_t>())
      hfile::CheckKeyFits(batch.keys.keys[row]);
    FileChange file = changes.file;
    changes.to_log ? WriteLog(changes, batch, file) : WriteBase(changes, batch, file);
    return file;
  }

  int64_t EncodedBytes(const Batch& batch, std::span<const int64_t> rows) const override {
    NoOutput out;
    return WriteBaseFile(out, "", nullptr, {.appended = StampFor({}, "").Apply(batch, rows, schema_)},
                         table_.settings().files)
        .file.size_bytes;
  }

 private:
  Stamp StampFor(const GroupChanges& changes, std::string_view file_name) const {
    return {table_.config().has_meta_fields(), instant_, changes.number, changes.file.partition,
            std::string(file_name)};
  }

  std::vector<int> ColumnsLacking(const Batch& batch) const {
    std::vector<int> columns;
    for (int i = kMetaColumnCount; i < schema_->num_fields(); ++i) {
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
    const auto parent = changes.slice && changes.slice->base
                            ? std::make_unique<pq::File>(table_.storage(), changes.slice->base->path)
                            : nullptr;
    Stamp stamp = StampFor(changes, NameOf(file.path));
    pq::Edit edit = {.replaced = changes.updates.positions,
                     .replacements = stamp.Apply(batch, changes.updates.rows, schema_),
                     .deleted = changes.deletes.positions,
                     .appended = stamp.Apply(batch, changes.inserts, schema_),
                     .unchanged = ColumnsFixedByKey(table_.config(), *schema_)};
    const FileSettings& settings = table_.settings().files;
    if (const std::vector<int> lacking = ColumnsLacking(batch); !lacking.empty() && parent) {
      edit.unchanged.insert(lacking.begin(), lacking.end());
      if (!settings.splice || !pq::CanSplice(*parent, edit))
        edit.replacements = StampFor(changes, NameOf(file.path))
                                .Apply(batch, changes.updates.rows, schema_, StoredValues(changes, batch));
    }
    StoreBaseFile(table_.storage(), parent.get(), std::move(edit), settings, file);
  }

  void AddDataBlocks(const GroupChanges& changes, const Batch& batch, std::vector<NewBlock>& blocks) const {
    constexpr int64_t kBlockBytes = 256 << 20;
    Stamp stamp = StampFor(changes, changes.file.file_id);
    std::vector<TablePtr> parts = {stamp.Apply(batch, changes.updates.rows, schema_, StoredValues(changes, batch)),
                                   stamp.Apply(batch, changes.inserts, schema_)};
    std::erase_if(parts, [](const TablePtr& part) { return part->num_rows() == 0; });
    if (parts.empty()) return;
    const TablePtr stamped = Unwrap(arrow::ConcatenateTables(parts));
    const int64_t count = stamped->num_rows();
    const int64_t step = count / (BytesOf(*stamped) / kBlockBytes + 1) + 1;
    for (int64_t done = 0; done < count; done += step) {
      blocks.push_back(MakeDataBlock(instant_, avro_schema_, *stamped->Slice(done, step)));
      if (!changes.inserts.empty() || !changes.updates.are_in_base() || table_.config().is_version_6()) continue;
      SetPositions(blocks.back(), changes.slice->base->instant,
                   std::span(changes.updates.positions).subspan(done, std::min(step, count - done)));
    }
  }

  NewBlock DeleteBlock(const GroupChanges& changes, const Batch& batch, std::span<const int64_t> rows) const {
    std::vector<std::string_view> keys;
    for (const int64_t row : rows) keys.push_back(batch.keys.keys[row]);
    return MakeDeleteBlock(instant_, changes.file.partition, keys);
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

  const WriteSnapshot& table_;
  std::string avro_schema_;
  SchemaPtr schema_;  ///< With the meta columns.
  std::string instant_;
};

}  // namespace

std::unique_ptr<const GroupWriter> WriteSnapshot::NewWriter(const TableSchema& schema,
                                                            const std::string& instant) const {
  return std::make_unique<SliceWriter>(*this, schema, instant);
}

}  // namespace lakedex::hudi
