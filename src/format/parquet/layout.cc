#include "format/parquet/layout.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>

#include "base/conform.h"
#include "base/errors.h"
#include "format/map_leaves.h"
#include "format/parquet/int96.h"
#include "format/parquet/noted_schema.h"
#include "format/parquet/spec.h"

namespace lakedex::pq {
namespace {

void DescribeValues(Leaf& leaf) {
  const parquet::ColumnDescriptor& column = *leaf.descriptor;
  const bool is_signed = column.sort_order() == parquet::SortOrder::SIGNED;
  const auto describe = [&](int width, Order order, bool is_ordered = true) {
    leaf.width = width;
    leaf.order = is_ordered ? order : Order::kUnknown;
  };
  leaf.is_int96 = column.physical_type() == parquet::Type::INT96;
  leaf.is_boolean = column.physical_type() == parquet::Type::BOOLEAN;
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      return describe(1, Order::kBytes);
    case parquet::Type::INT32:
      return describe(4, Order::kInt32, is_signed);
    case parquet::Type::INT64:
      return describe(8, Order::kInt64, is_signed);
    case parquet::Type::FLOAT:
      return describe(4, Order::kFloat);
    case parquet::Type::DOUBLE:
      return describe(8, Order::kDouble);
    case parquet::Type::BYTE_ARRAY:
      return describe(0, Order::kBytes, !is_signed);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      if (column.logical_type()->is_decimal())
        return describe(column.type_length(), Order::kDecimal, column.type_length() <= 16);
      return describe(column.type_length(), Order::kBytes, !is_signed);
    default:
      return describe(kInt96Bytes, Order::kUnknown);
  }
}

/// Equal but for nullability and for the names that writers give to list items and map entries.
bool SameValues(const arrow::DataType& file, const arrow::DataType& rows, bool names_count = true) {
  if (rows.id() == arrow::Type::DICTIONARY)
    return file.Equals(static_cast<const arrow::DictionaryType&>(rows).value_type());
  if (!arrow::is_nested(file.id())) return file.Equals(rows);
  if (file.id() != rows.id() || file.num_fields() != rows.num_fields()) return false;
  for (int i = 0; i < file.num_fields(); ++i) {
    if (names_count && file.id() == arrow::Type::STRUCT && file.field(i)->name() != rows.field(i)->name()) return false;
    if (!SameValues(*file.field(i)->type(), *rows.field(i)->type(), file.id() != arrow::Type::MAP)) return false;
  }
  return true;
}

constexpr int kMaxLevels = 99;

int LevelsOf(const arrow::DataType& type) {
  int within = 0;
  for (const FieldPtr& field : type.fields()) within = std::max(within, LevelsOf(*field->type()));
  return within + (type.id() == arrow::Type::LIST ? 2 : 1);
}

/// Parquet has no durations, so Arrow stores them as plain integers.
SchemaPtr WithDurations(const SchemaPtr& schema, const LayoutHints& hints) {
  const SchemaPtr written = NotedSchema(hints.metadata, *schema);
  if (!written) return schema;
  const std::vector<TypePtr> types = LeafTypes(arrow::struct_(written->fields()));
  if (types.size() != LeafTypes(arrow::struct_(schema->fields())).size()) return schema;
  return MapLeaves(schema, [&](int leaf, const TypePtr& type) {
    return type->id() == arrow::Type::INT64 && types.at(leaf)->id() == arrow::Type::DURATION ? types[leaf] : type;
  });
}

SchemaPtr WithNanoseconds(const SchemaPtr& schema, const parquet::SchemaDescriptor& stored, const LayoutHints& hints) {
  if (hints.nano_fields.empty()) return schema;
  return MapLeaves(schema, [&](int leaf, const TypePtr& type) {
    const bool is_fine = stored.Column(leaf)->physical_type() == parquet::Type::INT96 &&
                         hints.nano_fields.contains(stored.group_node()->FieldIndex(*stored.GetColumnRoot(leaf)));
    return is_fine ? arrow::timestamp(arrow::TimeUnit::NANO) : type;
  });
}

/// A footer lists its schema depth first. This gives the part of that list for each top-level column.
std::vector<std::span<const thrift::Value>> ElementsByColumn(const thrift::Value& footer) {
  std::vector<std::span<const thrift::Value>> columns;
  for (auto rest = std::span(footer[footer::kSchema].items()).subspan(1); !rest.empty();) {
    size_t count = 0;
    for (int64_t awaited = 1; awaited > 0 && count < rest.size(); ++count)
      awaited += rest[count].NumberOr(schema_element::kChildren, 0) - 1;
    columns.push_back(rest.first(count));
    rest = rest.subspan(count);
  }
  return columns;
}

thrift::Value OrdersByType(size_t leaves) {
  return thrift::Value::List(thrift::Type::kStruct,
                             std::vector(leaves, thrift::Value().Set(column_order::kByType, {})));
}

}  // namespace

std::shared_ptr<parquet::FileMetaData> ToArrowMetadata(const thrift::Value& footer) {
  std::string bytes;
  footer.AppendTo(bytes);
  return parquet::FileMetaData::Make(bytes.data(), static_cast<int64_t>(bytes.size()));
}

parquet::ArrowReaderProperties ArrowReadSettings() {
  parquet::ArrowReaderProperties settings(/*use_threads=*/false);
  settings.set_pre_buffer(false);
  settings.set_arrow_extensions_enabled(false);
  settings.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  return settings;
}

Layout::Layout(thrift::Value bare_footer, const LayoutHints& hints)
    : bare_footer_(std::move(bare_footer)), metadata_(ToArrowMetadata(bare_footer_)) {
  Check(parquet::arrow::FromParquetSchema(metadata_->schema(), ArrowReadSettings(), &schema_), ErrorKind::kUnsupported);
  schema_ = WithNanoseconds(WithDurations(schema_, hints), *metadata_->schema(), hints);
  for (int i = 0; i < schema_->num_fields(); ++i) AddLeaves({.field = i, .path = {schema_->field(i)}});
  if (std::ssize(leaves_) != metadata_->num_columns())
    Fail(ErrorKind::kUnsupported, "its schema has a form that Arrow cannot hold");

  for (Leaf& leaf : leaves_) {
    const arrow::DataType& type = *leaf.path.back()->type();
    if (leaf.is_int96 || DependsOnCalendar(type))
      leaf.calendar = LegacyCalendar::OfSparkFile(hints.metadata, leaf.is_int96);
    converts_ = converts_ || leaf.is_int96 || leaf.calendar || type.id() == arrow::Type::DURATION;
  }
  // Without this, the statistics that we would keep or write have no agreed meaning.
  const thrift::Value* orders = bare_footer_.Find(footer::kColumnOrders);
  const auto is_by_type = [](const thrift::Value& order) { return order.Find(column_order::kByType) != nullptr; };
  if (orders == nullptr || !std::ranges::all_of(orders->items(), is_by_type)) {
    for (Leaf& leaf : leaves_) leaf.is_writable = false;
  }
}

void Layout::AddLeaves(Leaf leaf) {
  const arrow::Field& field = *leaf.path.back();
  const arrow::DataType& type = *field.type();
  if (field.nullable()) ++leaf.max_definition;
  if (arrow::is_list_like(type.id())) {
    ++leaf.max_definition;
    ++leaf.max_repetition;
  }
  for (int i = 0; i < type.num_fields(); ++i) {
    Leaf child = leaf;
    child.path.push_back(type.field(i));
    child.route.push_back(i);
    AddLeaves(std::move(child));
  }
  if (arrow::is_nested(type.id())) return;

  leaf.descriptor = metadata_->schema()->Column(static_cast<int>(leaves_.size()));
  DescribeValues(leaf);
  leaf.is_writable = leaf.order != Order::kUnknown && leaf.max_definition == leaf.descriptor->max_definition_level() &&
                     leaf.max_repetition == leaf.descriptor->max_repetition_level();
  leaf.max_definition = leaf.descriptor->max_definition_level();
  leaf.max_repetition = leaf.descriptor->max_repetition_level();
  leaves_.push_back(std::move(leaf));
}

std::shared_ptr<const Layout> Layout::For(const arrow::Schema& schema, bool has_integer_decimals) {
  for (const FieldPtr& field : schema.fields()) {
    if (LevelsOf(*field->type()) > kMaxLevels)
      Reject(
          "column '{}' nests too deep for Parquet's readers, which take {} levels. A list or a map counts as two. "
          "Flatten the column, or store it as text.",
          field->name(), kMaxLevels);
  }
  // Arrow keeps its Thrift classes private, so have it write an empty file and take the schema from that footer.
  std::shared_ptr<parquet::SchemaDescriptor> descriptor;
  parquet::WriterProperties::Builder settings;
  if (has_integer_decimals) settings.enable_store_decimal_as_integer();
  Check(parquet::arrow::ToParquetSchema(&schema, *settings.build(), &descriptor), ErrorKind::kUnsupported);
  const auto writer =
      parquet::ParquetFileWriter::Open(Unwrap(arrow::io::BufferOutputStream::Create()),
                                       std::static_pointer_cast<parquet::schema::GroupNode>(descriptor->schema_root()));
  writer->Close();
  const std::string bytes = writer->metadata()->SerializeToString();
  ByteReader in(bytes);
  thrift::Value bare = thrift::Value::Parse(in);
  bare.Set(footer::kColumnOrders, OrdersByType(descriptor->num_columns()));
  return std::make_shared<Layout>(std::move(bare));
}

std::shared_ptr<const Layout> Layout::MixedWith(const Layout& parent, std::span<const int> sources) const {
  const auto own = ElementsByColumn(bare_footer_);
  const auto theirs = ElementsByColumn(parent.bare_footer_);
  std::vector<thrift::Value> elements = {bare_footer_[footer::kSchema].items()[0]};
  for (size_t i = 0; i < sources.size(); ++i)
    std::ranges::copy(sources[i] < 0 ? own[i] : theirs.at(sources[i]), std::back_inserter(elements));
  thrift::Value bare = bare_footer_;
  bare.Set(footer::kSchema, thrift::Value::List(thrift::Type::kStruct, std::move(elements)));
  return std::make_shared<Layout>(std::move(bare));
}

TablePtr Layout::FromStored(const TablePtr& rows, const std::vector<int>& leaves) const {
  if (!converts_) return rows;
  return MapLeaves(*rows, [&](int number, ArrayPtr values) {
    const Leaf& leaf = leaves_[leaves.at(number)];
    values = leaf.is_int96 ? FromInt96(*values, leaf) : Unwrap(values->View(leaf.path.back()->type()));
    return leaf.calendar ? leaf.calendar->ToGregorian(values) : values;
  });
}

TablePtr Layout::ToStored(const TablePtr& rows) const {
  if (!converts_) return rows;
  bool is_exact = true;
  const TablePtr stored = MapLeaves(*rows, [&](int leaf, const ArrayPtr& values) {
    const std::optional<LegacyCalendar>& calendar = leaves_[leaf].calendar;
    if (!calendar) return values;
    ArrayPtr converted = calendar->FromGregorian(values);
    is_exact = is_exact && calendar->ToGregorian(converted)->Equals(*values);
    return converted;
  });
  return is_exact ? stored : nullptr;
}

int Layout::FindLeaf(std::string_view column) const {
  const auto found = std::ranges::find_if(leaves_, [&](const Leaf& leaf) { return leaf.path[0]->name() == column; });
  return found == leaves_.end() ? -1 : static_cast<int>(found - leaves_.begin());
}

bool Layout::Accepts(int field, const arrow::Field& wanted) const {
  const auto is_plain = [&](const Leaf& leaf) { return leaf.field != field || (leaf.is_writable && !leaf.calendar); };
  const arrow::Field& stored = *schema_->field(field);
  return stored.name() == wanted.name() && SameValues(*stored.type(), *wanted.type()) &&
         std::ranges::all_of(leaves_, is_plain);
}

bool Layout::Accepts(const arrow::Table& rows) const {
  if (!std::ranges::all_of(leaves_, &Leaf::is_writable) || rows.num_columns() != schema_->num_fields()) return false;
  for (int i = 0; i < rows.num_columns(); ++i) {
    const arrow::Field& field = *schema_->field(i);
    if (field.name() != rows.field(i)->name() || !SameValues(*field.type(), *rows.column(i)->type()) ||
        HasForbiddenNull(*rows.column(i), field)) {
      return false;
    }
  }
  return true;
}

}  // namespace lakedex::pq
