#include "write/stream/source_columns.h"

#include <arrow/builder.h>

#include <algorithm>

#include "base/option_values.h"
#include "base/text.h"
#include "format/debezium/position.h"
#include "format/debezium/values.h"
#include "format/text/csv_layout.h"
#include "source/source_position.h"

namespace lakedex {
namespace {

using arrow::Type;
using debezium::ComparePositions;
using debezium::Event;
using debezium::SourceType;

/// One schema of the source, and the last event with it that gives a row.
struct Shape {
  const SourceType* type = nullptr;
  std::string_view position;
};

/// `takes_any` also lets deletes and truncates show one.
std::vector<Shape> ShapesOf(std::span<const Event* const> events, bool takes_any) {
  std::vector<Shape> shapes;
  for (const Event* event : events) {
    if (!event->gives_row() && (!takes_any || event->op == Event::Op::kTombstone)) continue;
    auto shape = std::ranges::find(shapes, event->row_type.get(), &Shape::type);
    if (shape == shapes.end()) shape = shapes.insert(shape, {event->row_type.get()});
    if (ComparePositions(event->position, shape->position) > 0) shape->position = event->position;
  }
  std::ranges::stable_sort(shapes,
                           [](const Shape& a, const Shape& b) { return ComparePositions(a.position, b.position) < 0; });
  return shapes;
}

/// The digits that a type has before the point, and after it.
std::pair<int, int> DigitsOf(const arrow::DataType& type) {
  const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(&type);
  if (decimal != nullptr) return {decimal->precision() - decimal->scale(), decimal->scale()};
  return {type.id() == Type::INT32 ? 10 : 19, 0};
}

/// `stored`, unless the source's type for the column has become a wider one.
TypePtr Widened(const TypePtr& stored, const SourceType& source) {
  if (!source.arrow || source.spelling == SourceType::Spelling::kUnsized ||
      source.spelling == SourceType::Spelling::kTimeOfDay)
    return stored;
  const Type::type from = stored->id();
  const Type::type to = source.arrow->id();
  if (from == Type::LIST && to == Type::LIST)
    return arrow::list(stored->field(0)->WithType(Widened(stored->field(0)->type(), source.Item())));
  if ((from == Type::INT32 && to == Type::INT64) ||
      ((from == Type::INT32 || from == Type::FLOAT) && to == Type::DOUBLE))
    return source.arrow;
  if (to != Type::DECIMAL128 || (from != to && !arrow::is_integer(from))) return stored;
  const int whole = std::max(DigitsOf(*stored).first, DigitsOf(*source.arrow).first);
  const int scale = std::max(DigitsOf(*stored).second, DigitsOf(*source.arrow).second);
  return whole + scale <= arrow::Decimal128Type::kMaxPrecision ? arrow::decimal128(whole + scale, scale) : stored;
}

ScalarPtr DefaultOf(const SourceType& field, const Options& options) {
  const std::unique_ptr<arrow::ArrayBuilder> builder = Unwrap(arrow::MakeBuilder(field.arrow));
  debezium::ValueDecoder(field.name, options)
      .Append(JsonTree(field.with_default).root()["default"], field, field.arrow, *builder);
  return Unwrap(Unwrap(builder->Finish())->GetScalar(0));
}

/// Debezium gives the start of 1970, or a UUID of zeros, for a default that a function computes.
bool StandsForFunction(const SourceType& field) {
  const JsonTree schema(field.with_default);
  const std::string_view value = schema.root()["default"].text;
  return value == "00000000-0000-0000-0000-000000000000" ||
         (arrow::is_temporal(field.arrow->id()) && (value == "0" || value.starts_with("1970-01-01T00:00:00")));
}

class Follower {
 public:
  Follower(const WritableSnapshot& table, SourceState& source) : table_(table), shape_(table.shape()), source_(source) {
    if (shape_.schema) result_.fields = shape_.schema->fields();
  }

  SourceColumns Run(std::span<const Event* const> events) && {
    // A new table must remember even a delete that comes before any row.
    const bool lacks_rows = !shape_.schema && std::ranges::none_of(events, &Event::gives_row);
    for (const Shape& shape : ShapesOf(events, /*takes_any=*/lacks_rows)) {
      Follow(shape);
      if (!result_.change.is_empty()) break;
    }
    for (const std::string& field : lacks_rows ? IdentifiersOf(shape_) : std::vector<std::string>()) {
      if (!Find(TopLevelName(field))) result_.fields.push_back(arrow::field(TopLevelName(field), arrow::null()));
    }
    for (const Event* event : events) {
      if (!result_.by_row_type.contains(event->row_type.get()))
        result_.by_row_type[event->row_type.get()] = FieldsOf(*event->row_type);
    }
    return std::move(result_);
  }

 private:
  FieldPtr Find(const std::string& column) const {
    const auto found = std::ranges::find(result_.fields, column, &arrow::Field::name);
    return found != result_.fields.end() ? *found : nullptr;
  }
  bool IsStored(const std::string& column) const { return shape_.schema && shape_.schema->GetFieldByName(column); }

  std::string NameOf(const SourceType& field) const {
    const std::string name = debezium::Unmangled(field.name);
    return IsStored(name) ? name : PlainName(name);
  }

  /// An old name stands for the new one, unless the source has both.
  FieldsByColumn FieldsOf(const SourceType& row_type) const {
    FieldsByColumn fields;
    for (const SourceType& field : row_type.children) {
      if (const auto [other, is_new] = fields.emplace(NameOf(field), &field); !is_new)
        Reject("the source's columns '{}' and '{}' would both be '{}'. Rename or exclude one.", other->second->name,
               field.name, other->first);
    }
    for (const auto& [old_name, name] : source_.renamed) {
      if (fields.contains(old_name) && !fields.contains(name)) fields[name] = fields.extract(old_name).mapped();
    }
    return fields;
  }

  void Follow(const Shape& shape) {
    const FieldsByColumn fields = FieldsOf(*shape.type);
    const bool has_schema = shape.type->arrow != nullptr;
    const bool is_current = shape.position.empty() || ComparePositions(shape.position, source_.columns_at) >= 0;
    std::vector<std::string> appeared;
    for (const SourceType& child : shape.type->children) {
      const std::string& column = std::ranges::find(fields, &child, &FieldsByColumn::value_type::second)->first;
      if (!Find(column) && !source_.dropped.contains(column) &&
          (is_current || !has_schema || !source_.retired.contains(column)))
        appeared.push_back(column);
    }
    // Without a schema or a position, an update may give just the columns that change.
    const bool is_whole = has_schema || !shape.position.empty();
    const std::vector<std::string> vanished = is_whole ? Vanished(fields) : std::vector<std::string>();
    if (!appeared.empty() && !vanished.empty())
      is_current ? RefuseAmbiguous(vanished[0], appeared[0]) : RefuseAmbiguous(appeared[0], vanished[0]);
    if (!is_current) {
      // Only a schema shows that a later event lacks a column because the source has dropped it.
      for (const std::string& column : has_schema ? std::vector<std::string>() : appeared)
        Add(column, *fields.at(column));
      return;
    }

    for (const auto& [column, field] : fields) {
      if (const FieldPtr stored = Find(column)) Widen(*stored, *field);
    }
    for (const std::string& column : appeared) Add(column, *fields.at(column));
    // Only a position tells the loss of a column from an old event that is sent again.
    if (has_schema && !shape.position.empty() && !source_.columns.empty() && MayEvolve(table_.settings()))
      std::ranges::for_each(vanished, [&](const std::string& column) { Drop(column); });
    if (is_whole) Note(shape, fields);
  }

  std::vector<std::string> Vanished(const FieldsByColumn& fields) const {
    std::vector<std::string> vanished;
    for (const FieldPtr& field : result_.fields) {
      const std::string& column = field->name();
      const bool was_sent = source_.columns.empty() ? column != kSourcePosition && column != kDeleteMark
                                                    : source_.columns.contains(column);
      if (was_sent && !fields.contains(column)) vanished.push_back(column);
    }
    return vanished;
  }

  [[noreturn]] void RefuseAmbiguous(const std::string& old_name, const std::string& name) const {
    if (std::ranges::count(IdentifiersOf(shape_), old_name) > 0) {
      Reject(
          "the source has lost the column '{}' and gained '{}'. A key, partition or precombine column cannot change, "
          "so load a snapshot of the source into a new table.",
          old_name, name);
    }
    Reject(
        "the source has lost the column '{0}' and gained '{1}'. If it was renamed, run `lakedex alter {2} --rename "
        "{0}={1}`. If one was dropped and the other added, run `lakedex alter {2} --drop {0}`. Then send the events "
        "again.",
        old_name, name, table_.location());
  }

  void Widen(const arrow::Field& stored, const SourceType& field) {
    const bool is_identifier = std::ranges::count(IdentifiersOf(shape_), stored.name()) > 0;
    const bool is_untyped = stored.type()->id() == Type::NA;
    const TypePtr type = is_untyped && field.arrow ? field.arrow : Widened(stored.type(), field);
    if (type->Equals(stored.type()) || (is_identifier && !is_untyped && type->id() != Type::INT64)) return;
    if (!IsStored(stored.name())) {
      *std::ranges::find(result_.fields, stored.name(), &arrow::Field::name) = stored.WithType(type);
    } else if (MayEvolve(table_.settings())) {
      result_.change.retyped[stored.name()] = type;
    }
  }

  /// The source gives the rows that it has a new column's default, and sends no event for that.
  void Add(const std::string& column, const SourceType& field) {
    const FieldPtr added = arrow::field(column, field.arrow ? field.arrow : arrow::null());
    if (field.with_default.empty() || !shape_.schema || !MayEvolve(table_.settings()))
      return result_.fields.push_back(added);
    if (StandsForFunction(field)) {
      Reject(
          "the source's new column '{0}' has a default such as now(), whose values in the stored rows Debezium does "
          "not send. Add the column with `lakedex alter {1} --add {0}=TYPE`, and have the source send those rows "
          "again.",
          column, table_.location());
    }
    result_.change.added.push_back({added, DefaultOf(field, table_.settings().options)});
  }

  void Drop(const std::string& column) {
    if (IsStored(column)) result_.change.dropped.insert(column);
    std::erase(result_.fields, Find(column));
  }

  void Note(const Shape& shape, const FieldsByColumn& fields) {
    std::set<std::string> columns;
    for (const auto& [column, field] : fields) {
      columns.insert(column);
      source_.retired.erase(column);
      if (!field->with_default.empty() && !source_.columns.contains(column))
        source_.defaults[column] = field->with_default;
    }
    for (const std::set<std::string>& earlier : {source_.columns, source_.dropped}) {
      for (const std::string& column : shape.position.empty() ? std::set<std::string>() : earlier) {
        if (columns.contains(column)) continue;
        source_.retired.insert(column);
        source_.dropped.erase(column);
        source_.defaults.erase(column);
      }
    }
    source_.columns = std::move(columns);
    if (!shape.position.empty()) source_.columns_at = shape.position;
  }

  const WritableSnapshot& table_;
  const TableShape& shape_;
  SourceState& source_;
  SourceColumns result_;
};

}  // namespace

SourceColumns FollowColumns(const WritableSnapshot& table, std::span<const Event* const> events, SourceState& source) {
  return Follower(table, source).Run(events);
}

bool MayEvolve(const WriteSettings& settings) {
  return Lower(TextOption(settings.options, "lakedex.schema.evolution").value_or("")) != "none";
}

}  // namespace lakedex
