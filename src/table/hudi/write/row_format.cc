#include "base/columns.h"
#include "base/conform.h"
#include "base/random.h"
#include "lakedex/write_index.h"
#include "table/hudi/keys/key_generator.h"
#include "table/hudi/keys/key_text.h"
#include "table/hudi/layout/payloads.h"
#include "table/hudi/layout/table_config.h"
#include "table/hudi/options/option_catalog.h"
#include "table/hudi/options/settings.h"
#include "table/hudi/options/table_setup.h"
#include "table/hudi/timeline/instant_time.h"
#include "table/hudi/write/key_form.h"
#include "table/hudi/write/partition_folders.h"
#include "table/hudi/write/stamp.h"
#include "table/hudi/write/table_schema.h"
#include "table/hudi/write/write_snapshot.h"
#include "write/core/writable_snapshot.h"

namespace lakedex::hudi {
namespace {

class KeyedRows final : public RowFormat {
 public:
  KeyedRows(std::shared_ptr<const WriteSnapshot> table, TableSchema after, bool is_global) : table_(std::move(table)) {
    const Settings& settings = table_->settings();
    schema = std::move(after);
    generator_ = KeyGeneratorFor(*table_, settings.options, is_global);
    partitions_keep_values = generator_.time_fields.empty();
    if (!schema.arrow) return;
    const TableConfig config = WithUnrecorded(table_->config(), settings.options);
    ordering = config.ordering_fields();
    combining = config.BatchCombiningFieldsOf(*schema.arrow);
    knows_merging_ = config.records_merging() || !config.Get(property::kDeleteField).empty();
    const bool is_bare = !generator_.key_fields.empty() && !generator_.names_key_fields;
    const FieldPtr field = is_bare ? schema.arrow->GetFieldByName(generator_.key_fields[0]) : nullptr;
    if (field && field->type()->id() == arrow::Type::STRING) key_as_column = field->name();
  }

  bool CanIdentifyBy(const arrow::DataType& type) const override { return HasKeyText(type); }

  /// The columns of a database's changes suggest a payload class, but a table may as well keep every change as a row.
  void CheckMeaning(const arrow::Table& rows) const override {
    if (knows_merging_) return;
    std::vector<bool> dms_deletes;
    DeleteMarker{kDmsOperation, {"D", "d"}}.Mark(rows, dms_deletes);
    const bool is_debezium = schema.arrow->GetFieldByName(kDebeziumOperation) != nullptr;
    if (!is_debezium && dms_deletes.empty()) return;
    const char* debezium = schema.arrow->GetFieldByName("_event_lsn") ? kPostgresPayload : kMySqlPayload;
    Reject(
        "cannot write to {}: it does not record how its rows are merged, and its column '{}' may mark deletes. Give "
        "the {} of the job that writes it: {} if that is so, and {} if the job names none. The table remembers the "
        "answer.",
        table_->location(), is_debezium ? kDebeziumOperation : kDmsOperation, option::kPayload,
        is_debezium ? debezium : kDmsPayload, kCommitTimePayload);
  }

  /// Hudi's generated keys are <instant>_<task>_<row>. A random task keeps apart two writers in the same millisecond.
  ColumnPtr Keys(const arrow::Table& rows) const override {
    if (!generator_.key_fields.empty()) return generator_.RecordKeys(rows);
    const std::string instant = FormatInstant(table_->resources().now());
    return NumberedTexts(fmt::format("{}_{}_", instant, Random31Bits()), 0, rows.num_rows());
  }

  std::vector<PartitionRows> Partition(const arrow::Table& rows) const override {
    std::vector<PartitionRows> partitions = generator_.Partition(rows);
    ReuseStoredFolders(*table_, partitions);
    return partitions;
  }

  void CheckPartitions(const std::vector<PartitionRows>& partitions) const override {
    CheckPartitionFolders(*table_, partitions);
  }

  std::vector<ColumnPtr> PartitionValues(const std::string& partition) const override {
    return generator_.PartitionValues(partition, *schema.arrow);
  }

 private:
  std::shared_ptr<const WriteSnapshot> table_;
  KeyGenerator generator_;
  bool knows_merging_ = true;
};

}  // namespace

std::unique_ptr<const RowFormat> WriteSnapshot::Accept(const InputRows& rows, bool is_global,
                                                       const std::optional<TableSchema>& settled) const {
  return std::make_unique<KeyedRows>(shared_from_this(), settled ? *settled : SchemaAfter(*this, rows, settings()),
                                     is_global);
}

}  // namespace lakedex::hudi
