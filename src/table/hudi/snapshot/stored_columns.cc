#include "table/hudi/snapshot/stored_columns.h"

#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "base/conform.h"
#include "base/errors.h"
#include "source/batch_file.h"
#include "source/stored_fields.h"
#include "table/hudi/keys/key_generator.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/layout/meta_columns.h"

namespace lakedex::hudi {
namespace {

/// Logs are merged, and keys are found, by code that reads Parquet.
std::shared_ptr<InputFile> OrcAsParquet(const Snapshot& table, const std::string& path, const pq::ColumnView* view) {
  const SchemaPtr schema = WithMetaColumns(*table.schema());
  const Storage& storage = table.storage();
  const auto file = OpenBatchFile("orc", storage.Locate(path), storage.Open(path), schema, storage.options());
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer = Unwrap(parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(), out));
  const std::vector<FieldMapping> mapping = MappingByHudiRules(schema->fields(), table.config());
  while (const auto batch = file->Next(view != nullptr ? view->StoredNames(*schema) : schema->field_names())) {
    const TablePtr stored = batch->decode();
    std::vector<ColumnPtr> columns;
    for (int i = 0; view == nullptr && i < schema->num_fields(); ++i) {
      const arrow::Field& field = *schema->field(i);
      const ColumnPtr column = stored->GetColumnByName(field.name());
      columns.push_back(column ? Adapt(column, field, mapping[i]) : NullColumn(field.type(), stored->num_rows()));
    }
    Check(writer->WriteTable(view != nullptr ? *view->Conform(*stored, schema) : *arrow::Table::Make(schema, columns)));
  }
  Check(writer->Close());
  return std::make_shared<arrow::io::BufferReader>(Unwrap(out->Finish()));
}

}  // namespace

std::vector<FieldMapping> MappingByHudiRules(const arrow::FieldVector& fields, const TableConfig& config) {
  std::vector<FieldMapping> mappings;
  for (const FieldPtr& field : fields) {
    const arrow::Type::type type = field->type()->id();
    // ORC's times have no unit that could be mislabelled.
    const bool converts_plainly = arrow::is_integer(type) || (type == arrow::Type::TIMESTAMP && config.has_orc_files());
    mappings.push_back({.names = {field->name()},
                        .widens_as_java = !converts_plainly,
                        .children = MappingByHudiRules(field->type()->fields(), config)});
  }
  return mappings;
}

std::vector<std::string> DroppedColumns(const TableConfig& config) {
  const bool drops = config.IsOn(property::kDropsPartitionColumns) && TimePartitionFields(config).empty();
  return drops ? config.partition_fields() : std::vector<std::string>();
}

StoredColumns::StoredColumns(const Snapshot& table, const std::string& partition, std::string_view instant)
    : table_(table),
      instant_(instant),
      renames_(table.schema_history() && table.schema_history()->Renames(instant, table.version())) {
  const std::vector<std::string> dropped = DroppedColumns(table.config());
  if (dropped.empty()) return;
  KeyGenerator generator = KeyGenerator::Of(table.config());
  const FieldPtr field = FindField(*table.schema(), dropped[0]);
  if (generator.may_slash_dates() && field && field->type()->id() == arrow::Type::DATE32)
    generator.slashes_dates = true;
  if (partition.find(' ') != std::string::npos) generator.partition_times.form = TimestampText::Form::kJava;
  if (partition.find("%3A") != std::string::npos) generator.partition_times.form = TimestampText::Form::kSql;
  const std::vector<ColumnPtr> values = generator.PartitionValues(partition, *table.schema());
  for (size_t i = 0; i < values.size(); ++i) partition_values_[dropped[i]] = values[i];
}

std::shared_ptr<const StoredColumns> StoredColumns::Of(const Snapshot& table, const std::string& partition,
                                                       std::string_view instant) {
  if (!table.schema_history() && !table.config().IsOn(property::kDropsPartitionColumns)) return nullptr;
  auto columns = std::make_shared<const StoredColumns>(table, partition, instant);
  return columns->renames_ || !columns->partition_values_.empty() ? columns : nullptr;
}

std::vector<FieldMapping> StoredColumns::MappingOf(const arrow::FieldVector& fields) const {
  std::vector<FieldMapping> mappings = MappingByHudiRules(fields, table_.config());
  if (renames_) table_.schema_history()->Translate(instant_, table_.version(), fields, mappings);
  for (size_t i = 0; i < fields.size(); ++i) {
    if (const auto found = partition_values_.find(fields[i]->name()); found != partition_values_.end())
      mappings[i].absent_value = Unwrap(lakedex::Conform(found->second, *fields[i], Origin::kStored)->GetScalar(0));
  }
  return mappings;
}

std::vector<std::string> StoredColumns::StoredNames(const arrow::Schema& schema) const {
  std::vector<std::string> names;
  for (const FieldMapping& mapping : MappingOf(schema.fields()))
    names.insert(names.end(), mapping.names.begin(), mapping.names.end());
  return names;
}

TablePtr StoredColumns::Conform(const arrow::Table& stored, const SchemaPtr& schema) const {
  const std::vector<FieldMapping> mappings = MappingOf(schema->fields());
  std::vector<ColumnPtr> columns;
  for (size_t i = 0; const FieldPtr& field : schema->fields()) {
    const FieldMapping& mapping = mappings[i++];
    const ColumnPtr column = mapping.names.empty() ? nullptr : stored.GetColumnByName(mapping.names[0]);
    columns.push_back(column ? Adapt(column, *field, mapping)
                             : Repeat(*AbsentValue(*field, mapping), stored.num_rows()));
  }
  return arrow::Table::Make(schema, std::move(columns), stored.num_rows());
}

std::unique_ptr<pq::File> OpenBaseFile(const Snapshot& table, const std::string& path) {
  const auto view =
      StoredColumns::Of(table, std::string(ParentOf(path)), ParseFileName(NameOf(path)).value_or(FileName()).instant);
  if (table.config().has_orc_files()) {
    const std::string location = table.storage().Locate(path);
    return std::make_unique<pq::File>(Reading(location, [&] { return OrcAsParquet(table, path, view.get()); }),
                                      location);
  }
  auto file = std::make_unique<pq::File>(table.storage(), path);
  file->UseView(view);
  return file;
}

std::unique_ptr<pq::File> OpenBaseFile(const Snapshot& table, const FileSlice& slice) {
  return slice.base ? OpenBaseFile(table, slice.base->path) : nullptr;
}

}  // namespace lakedex::hudi
