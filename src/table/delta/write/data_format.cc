#include "table/delta/write/data_format.h"

#include <arrow/type.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "table/delta/log/statistics.h"
#include "table/delta/write/constraints.h"
#include "table/delta/write/schema_text.h"
#include "write/files/live_file.h"

namespace lakedex::delta {
namespace {

void AppendPaths(const FieldPtr& field, const std::string& prefix, std::vector<std::string>& paths) {
  if (field->type()->id() != arrow::Type::STRUCT) return paths.push_back(prefix + field->name());
  for (const FieldPtr& member : field->type()->fields()) AppendPaths(member, prefix + field->name() + ".", paths);
}

class DataFormat final : public FileFormat {
 public:
  DataFormat(const TableVersion& table, const Features& features, const TableSchema& schema)
      : constraints_(features, schema.text, schema.arrow) {
    const DeltaSchema after(table.protocol(), WithSchema(table.metadata(), schema.text));
    for (int i = 0; i < after.arrow->num_fields(); ++i) {
      if (!after.partition_columns.contains(i) && after.arrow->field(i)->type()->id() != arrow::Type::NA)
        columns.push_back({schema.arrow->field(i), after.StoredField(i)});
    }
    ChooseStatistics(table, features, after);
    arrow::FieldVector fields = schema.arrow->fields();
    for (const auto& [ours, stored] : TrackingColumns(features))
      columns.push_back(
          {fields.emplace_back(arrow::field(ours, arrow::int64())), arrow::field(stored, arrow::int64())});
    rows = arrow::schema(std::move(fields));
    checks_rows = !constraints_.is_empty();
    records_changes = features.records_changes();
    keeps_lineage = !features.is_mapped();
    widens = table.number() >= 0 && !FindRetyped(*table.schema().arrow, *after.arrow).empty();
  }

  std::string Describe(const pq::Writer& writer, int64_t count) const override {
    return DescribeFile(writer, count, [&](const std::string& path) {
      return std::ranges::any_of(described_,
                                 [&](const std::string& one) { return path == one || path.starts_with(one + "."); });
    });
  }

  void CheckRows(const arrow::Table& whole) const override { constraints_.Check(whole); }

  std::string FeedPathOf(const std::string& data_path) const override { return JoinPath("_change_data", data_path); }

 private:
  void ChooseStatistics(const TableVersion& table, const Features& features, const DeltaSchema& schema) {
    const Options& properties = features.properties();
    if (std::optional<std::string> named = TextOption(properties, property::kStatisticsColumns)) {
      std::erase(*named, '`');
      for (const std::string& name : SplitList(*named)) described_.push_back(schema.PhysicalName(name));
    } else {
      for (const Column& column : columns) AppendPaths(column.stored, "", described_);
      const int64_t count = IntegerOption(properties, "delta.dataSkippingNumIndexedCols", -1).value_or(32);
      if (count >= 0 && count < std::ssize(described_)) described_.resize(count);
    }
    std::ranges::copy(ClusteringColumnsOf(table), std::back_inserter(described_));
  }

  Constraints constraints_;
  std::vector<std::string> described_;  ///< Physical names.
};

}  // namespace

std::unique_ptr<const FileFormat> MakeDataFormat(const TableVersion& table, const TableSchema& schema) {
  return std::make_unique<DataFormat>(table, Features(table), schema);
}

Json WithSchema(Json metadata, const std::string& schema_text) {
  metadata["schemaString"] = schema_text;
  return metadata;
}

std::vector<std::pair<std::string, std::string>> TrackingColumns(const Features& features) {
  if (!features.tracks_rows()) return {};
  std::vector<std::pair<std::string, std::string>> columns = {{kRowIdColumn, property::kRowIdColumn},
                                                              {kRowVersionColumn, property::kRowVersionColumn}};
  for (auto& [ours, stored] : columns) {
    if (!features.properties().contains(stored))
      Fail(ErrorKind::kCorrupt, "the table tracks rows, and lacks the property {}", stored);
    stored = features.properties().at(stored);
  }
  return columns;
}

}  // namespace lakedex::delta
