#include "table/iceberg/write/data_format.h"

#include <arrow/scalar.h>
#include <arrow/table.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/conform.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/option_values.h"
#include "base/text.h"
#include "base/unicode.h"
#include "table/iceberg/write/schema_draft.h"
#include "table/iceberg/write/values.h"
#include "write/files/live_file.h"

namespace lakedex::iceberg {
namespace {

std::string Packed(const Json& value) {
  std::string packed;
  Json::to_cbor(value, packed);
  return packed;
}

/// A leaf of the files that lies in no list or map, and has its values counted.
struct Measured {
  int leaf = 0;
  int32_t id = 0;
  std::string type;
  int64_t bound_length = 0;  ///< 0 for no bounds.
};

/// An upper bound that is cut has its last byte raised, where that keeps text valid. Absent if no byte can be.
std::optional<std::string> Shortened(std::string bound, const Measured& column, bool is_upper) {
  if (column.type != "string" && column.type != "binary") return bound;
  const bool is_text = column.type == "string";
  std::string cut(is_text ? FirstCharacters(bound, column.bound_length)
                          : std::string_view(bound).substr(0, column.bound_length));
  const auto is_valid = [&] { return !is_text || IsUtf8(cut); };
  if (!is_upper || cut.size() == bound.size()) return is_valid() ? std::optional(cut) : std::nullopt;
  for (; !cut.empty(); cut.pop_back()) {
    if (cut.back() == '\xff') continue;
    cut.back() = static_cast<char>(static_cast<uint8_t>(cut.back()) + 1);
    if (is_valid()) return cut;
  }
  return std::nullopt;
}

class DataFormat final : public FileFormat {
 public:
  DataFormat(const TableMetadata& table, const TableSchema& schema, Partitioning partitioning)
      : draft_(schema), schema_(draft_.Parsed()), partitioning_(std::move(partitioning)) {
    arrow::FieldVector all = schema.arrow->fields();
    for (int i = 0; const Json& field : draft_.json().at("fields")) {
      const FieldPtr& own = all[i++];
      if (field.at("type") == "unknown") continue;
      columns.push_back({own, StoredField(field)});
      laid_out_.push_back(StoredField(field, {.marks_uuids = true}));
      if (const FieldPtr strict = StoredField(field, {.is_strict = true});
          !strict->type()->Equals(columns.back().stored->type()))
        strict_.push_back(strict);
      Measure(field, "", table.properties());
    }
    for (const auto& [ours, stored, id] : LineageColumns(table)) {
      laid_out_.push_back(StoredField({{"id", id}, {"name", stored}, {"type", "long"}}));
      columns.push_back({all.emplace_back(arrow::field(ours, arrow::int64())), laid_out_.back()});
    }
    rows = arrow::schema(std::move(all));
    checks_rows = !strict_.empty();
    const SchemaDraft before(table);
    widens = std::ranges::any_of(schema.arrow->field_names(),
                                 [&](const std::string& name) { return draft_.Replaces(name, before); });
  }

  std::shared_ptr<const pq::Layout> LayoutFor(const arrow::Schema& /*stored*/) const override {
    return pq::Layout::For(arrow::Schema(laid_out_), /*has_integer_decimals=*/true);
  }

  std::string Describe(const pq::Writer& writer, int64_t count) const override {
    Json file = {{"record_count", count}};
    for (const Measured& column : measured_) {
      const auto add = [&](const char* name, const Json& value) {
        file[name].push_back({{"key", column.id}, {"value", value}});
      };
      const pq::LeafSummary summary = writer.Summarize(column.leaf);
      add("column_sizes", summary.size_bytes);
      add("value_counts", count);
      if (summary.nulls) add("null_value_counts", *summary.nulls);
      if (column.bound_length == 0 || !summary.min || !summary.min->is_valid || !summary.max->is_valid) continue;
      const auto lower = Shortened(EncodeBound(DatumOf(*summary.min), column.type), column, /*is_upper=*/false);
      const auto upper = Shortened(EncodeBound(DatumOf(*summary.max), column.type), column, /*is_upper=*/true);
      if (lower) add("lower_bounds", *lower);
      if (upper) add("upper_bounds", *upper);
    }
    return Packed(file);
  }

  std::string DescribePartition(const arrow::Table& row) const override {
    Json values = Json::array();
    for (const ColumnPtr& column : partitioning_.ValuesOf(row, schema_))
      values.push_back(DatumOf(*Contiguous(*column), 0));
    return Packed(values);
  }

  void CheckRows(const arrow::Table& whole) const override {
    for (const FieldPtr& field : strict_) {
      if (HasForbiddenNull(*whole.GetColumnByName(field->name()), *field))
        Reject("column '{}' has a null inside it where the table requires a value. Correct it.", field->name());
    }
  }

 private:
  void SkipLeaves(const arrow::DataType& type) {
    for (const FieldPtr& field : type.fields()) SkipLeaves(*field->type());
    if (type.num_fields() == 0) ++leaves_;
  }

  /// By the table's metrics modes: none, counts, truncate(N) or full.
  void Measure(const Json& field, const std::string& prefix, const Options& properties) {
    const std::string name = prefix + field.at("name").get<std::string>();
    const Json& type = field.at("type");
    for (const Json& member : Member(type, "fields")) Measure(member, name + ".", properties);
    if (!type.is_string()) return type.contains("fields") ? void() : SkipLeaves(*StoredField(field)->type());
    const int leaf = leaves_++;
    const bool is_inferred =
        leaf < IntegerOption(properties, "write.metadata.metrics.max-inferred-column-defaults", 0).value_or(100);
    const std::string mode = Lower(TextOption(properties, "write.metadata.metrics.column." + name)
                                       .value_or(TextOption(properties, "write.metadata.metrics.default")
                                                     .value_or(is_inferred ? "truncate(16)" : "none")));
    if (mode == "none") return;
    constexpr std::string_view kTruncate = "truncate(";
    int64_t length = mode == "full" ? INT32_MAX : 0;
    if (mode.starts_with(kTruncate))
      length = ParseInteger(mode.substr(kTruncate.size(), mode.size() - kTruncate.size() - 1)).value_or(0);
    // Engines disagree on the order of UUIDs.
    measured_.push_back({leaf, field.at("id"), type, type == "uuid" ? 0 : length});
  }

  SchemaDraft draft_;
  IcebergSchema schema_;
  Partitioning partitioning_;
  arrow::FieldVector laid_out_;
  arrow::FieldVector strict_;  ///< The columns that have required fields within them.
  std::vector<Measured> measured_;
  int leaves_ = 0;
};

}  // namespace

std::unique_ptr<const FileFormat> MakeDataFormat(const TableMetadata& table, const TableSchema& schema,
                                                 Partitioning partitioning) {
  return std::make_unique<DataFormat>(table, schema, std::move(partitioning));
}

std::vector<LineageColumn> LineageColumns(const TableMetadata& table) {
  if (table.format_version() < 3) return {};
  return {{kRowIdColumn, "_row_id", 2147483540}, {kRowVersionColumn, "_last_updated_sequence_number", 2147483539}};
}

}  // namespace lakedex::iceberg
