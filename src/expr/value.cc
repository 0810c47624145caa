#include "expr/value.h"

#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/scalar.h>
#include <arrow/util/bit_util.h>

#include "base/bytes.h"
#include "base/errors.h"

namespace lakedex::expr {
namespace {

using arrow::Type;

/// The low `width` bytes of `number`, read back.
Int128 Narrow(Int128 number, int width, bool is_unsigned) {
  const int spare_bits = 128 - width * 8;
  const auto shifted = static_cast<unsigned __int128>(number) << spare_bits;
  return is_unsigned ? static_cast<Int128>(shifted >> spare_bits) : static_cast<Int128>(shifted) >> spare_bits;
}

/// Appends the value as Arrow stores it, unless it does not fit.
bool AppendFixed(const Value& value, const arrow::DataType& type, std::string& out) {
  const int width = type.byte_width();
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (std::ssize(*bytes) == width) out += *bytes;
    return std::ssize(*bytes) == width;
  }
  const Int128 number = std::get<Int128>(value);
  if (arrow::is_floating(type.id())) {
    const auto key = static_cast<int64_t>(number);
    const auto real = std::bit_cast<double>(key < 0 ? key ^ INT64_MAX : key);
    type.id() == Type::FLOAT ? PutLittleEndian(out, static_cast<float>(real)) : PutLittleEndian(out, real);
    return true;
  }
  if (Narrow(number, width, arrow::is_unsigned_integer(type.id())) != number) return false;
  out += BytesOf(number).substr(0, width);
  return true;
}

}  // namespace

Domain DomainOf(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id == Type::BOOL) return Domain::kBoolean;
  if (arrow::is_integer(id) || id == Type::DECIMAL128) return Domain::kExact;
  if (id == Type::FLOAT || id == Type::DOUBLE) return Domain::kFloat;
  if (arrow::is_binary_like(id) || id == Type::FIXED_SIZE_BINARY) return Domain::kBytes;
  if (id == Type::DATE32 || id == Type::DATE64 || id == Type::TIMESTAMP) return Domain::kPointInTime;
  if (id == Type::TIME32 || id == Type::TIME64) return Domain::kTimeOfDay;
  return id == Type::DURATION ? Domain::kDuration : Domain::kNone;
}

Value Successor(Value value) {
  if (auto* bytes = std::get_if<std::string>(&value)) {
    bytes->push_back('\0');
    return value;
  }
  return std::get<Int128>(value) + 1;
}

ValueSet SetOf(std::vector<Value> values) {
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  ValueSet set;
  for (const Value& value : values) set.Append(value, Successor(value));
  return set;
}

std::optional<std::vector<Value>> Members(const ValueSet& set) {
  constexpr size_t kMaxInRuns = 4096;
  const std::vector<Value>& edges = set.edges();
  if (set.starts_inside() || edges.size() % 2 != 0) return std::nullopt;
  std::vector<Value> members;
  for (size_t i = 0; i < edges.size(); i += 2) {
    if (std::holds_alternative<std::string>(edges[i]) && Successor(edges[i]) != edges[i + 1]) return std::nullopt;
    for (Value value = edges[i]; value != edges[i + 1]; value = Successor(value)) {
      if (members.size() > edges.size() + kMaxInRuns) return std::nullopt;
      members.push_back(value);
    }
  }
  return members;
}

Value ValueAt(const arrow::Array& array, int64_t row) {
  switch (array.type_id()) {
    case Type::BOOL:
      return Int128{static_cast<const arrow::BooleanArray&>(array).Value(row) ? 1 : 0};
    case Type::FLOAT:
      return Int128{FloatKey(static_cast<const arrow::FloatArray&>(array).Value(row))};
    case Type::DOUBLE:
      return Int128{FloatKey(static_cast<const arrow::DoubleArray&>(array).Value(row))};
    case Type::STRING:
    case Type::BINARY:
      return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    case Type::FIXED_SIZE_BINARY:
      return static_cast<const arrow::FixedSizeBinaryArray&>(array).GetString(row);
    default:
      const int width = array.type()->byte_width();
      Int128 number = 0;
      std::memcpy(&number, array.data()->buffers[1]->data() + (array.offset() + row) * width, width);
      return Narrow(number, width, arrow::is_unsigned_integer(array.type_id()));
  }
}

void AppendKey(const arrow::Array& array, int64_t row, std::string& key) {
  key.push_back(array.IsNull(row) ? '0' : '1');
  if (array.IsNull(row)) return;
  const Value value = ValueAt(array, row);
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    PutVarint(key, bytes->size());
    key += *bytes;
  } else {
    PutZigZag(key, static_cast<int64_t>(std::get<Int128>(value)));
    PutZigZag(key, static_cast<int64_t>(std::get<Int128>(value) >> 64));
  }
}

ArrayPtr ToArray(std::span<const Value> values, const TypePtr& type) {
  if (arrow::is_binary_like(type->id())) {
    std::vector<std::string_view> views;
    for (const Value& value : values) views.emplace_back(std::get<std::string>(value));
    return Unwrap(StringColumn(views)->chunk(0)->View(type));
  }
  std::string bytes;
  int64_t length = 0;
  for (const Value& value : values) {
    if (type->id() != Type::BOOL) {
      length += AppendFixed(value, *type, bytes) ? 1 : 0;
    } else if (const Int128 bit = std::get<Int128>(value); bit == 0 || bit == 1) {
      bytes.push_back('\0');
      arrow::bit_util::SetBitTo(reinterpret_cast<uint8_t*>(bytes.data()), length++, bit == 1);
    }
  }
  return arrow::MakeArray(arrow::ArrayData::Make(type, length, {nullptr, arrow::Buffer::FromString(std::move(bytes))}));
}

ScalarPtr ToScalar(const Value& value, const TypePtr& type) {
  const ArrayPtr array = ToArray({&value, 1}, type);
  return array->length() == 0 ? nullptr : Unwrap(array->GetScalar(0));
}

}  // namespace lakedex::expr
