#include "format/parquet/thrift.h"

#include <algorithm>

#include "base/errors.h"

namespace lakedex::thrift {
namespace {

constexpr int kMaxDepth = 32;
constexpr uint64_t kMaxItems = 1'000'000;  // As in Arrow.
constexpr uint64_t kLongList = 15;

}  // namespace

Value Value::Binary(std::string bytes) {
  Value value(Type::kBinary, 0);
  value.bytes_ = std::move(bytes);
  return value;
}

Value Value::List(Type item_type, std::vector<Value> items) {
  Value value(Type::kList, 0);
  value.item_type_ = item_type;
  value.items_ = std::move(items);
  return value;
}

Value Value::Parse(ByteReader& in) { return Parse(in, Type::kStruct, {}); }

Value Value::ParseWithout(ByteReader& in, int16_t field) {
  Value value;
  value.ParseFields(in, {}, field);
  value.Extract(field);
  return value;
}

Value Value::Parse(ByteReader& in, Type type, Place place) {
  if (place.depth++ > kMaxDepth) Fail(ErrorKind::kCorrupt, "its metadata nests more than {} deep", kMaxDepth);
  Value value(type, 0);
  switch (type) {
    case Type::kBool:
    case Type::kFalse:
      return Bool(in.Byte() == 1);
    case Type::kByte:
      value.number_ = in.Byte();
      break;
    case Type::kI16:
    case Type::kI32:
    case Type::kI64:
      value.number_ = in.ZigZag();
      break;
    case Type::kDouble:
      value.bytes_ = in.Take(sizeof(double));
      break;
    case Type::kBinary:
      if (const std::string_view bytes = in.Take(in.Varint()); !place.is_skipped) value.bytes_ = bytes;
      break;
    case Type::kList:
    case Type::kSet:
      value.ParseItems(in, place);
      break;
    case Type::kStruct:
      value.ParseFields(in, place);
      break;
    default:
      Fail(ErrorKind::kCorrupt, "its metadata holds a value of the unknown type {}", static_cast<int>(type));
  }
  return value;
}

void Value::ParseItems(ByteReader& in, Place place) {
  const uint8_t header = in.Byte();
  item_type_ = static_cast<Type>(header & 0xf);
  const uint64_t count = header >> 4 == kLongList ? in.Varint() : header >> 4;
  if (count > kMaxItems)
    Fail(ErrorKind::kCorrupt, "its metadata claims a list of {} items, and may have up to {}", count, kMaxItems);
  items_.reserve(std::min<uint64_t>(count, 1024));
  for (uint64_t i = 0; i < count; ++i) items_.push_back(Parse(in, item_type_, place));
}

void Value::ParseFields(ByteReader& in, Place place, std::optional<int16_t> skipped) {
  items_.reserve(4);
  int16_t field = 0;
  for (uint8_t header = in.Byte(); header != 0; header = in.Byte()) {
    field = static_cast<int16_t>(header >> 4 == 0 ? in.ZigZag() : field + (header >> 4));
    const auto type = static_cast<Type>(header & 0xf);
    items_.push_back(type == Type::kBool || type == Type::kFalse
                         ? Bool(type == Type::kBool)
                         : Parse(in, type, {place.depth, place.is_skipped || field == skipped}));
    items_.back().field_ = field;
  }
}

void Value::AppendTo(std::string& out) const {
  switch (type_) {
    case Type::kBool:
      out.push_back(static_cast<char>(number_ != 0 ? Type::kBool : Type::kFalse));
      break;
    case Type::kByte:
      out.push_back(static_cast<char>(number_));
      break;
    case Type::kBinary:
      PutVarint(out, bytes_.size());
      [[fallthrough]];
    case Type::kDouble:
      out += bytes_;
      break;
    case Type::kList:
    case Type::kSet:
      out.push_back(
          static_cast<char>(std::min<uint64_t>(items_.size(), kLongList) << 4 | static_cast<int>(item_type_)));
      if (items_.size() >= kLongList) PutVarint(out, items_.size());
      for (const Value& item : items_) item.AppendTo(out);
      break;
    case Type::kStruct:
      AppendFieldsTo(out);
      break;
    default:
      PutZigZag(out, number_);
  }
}

void Value::AppendFieldsTo(std::string& out) const {
  int16_t previous = 0;
  for (const Value& item : items_) {
    const int step = item.field_ - previous;
    const bool is_near = step > 0 && step < 16;
    const Type type = item.type_ == Type::kBool && item.number_ == 0 ? Type::kFalse : item.type_;
    out.push_back(static_cast<char>((is_near ? step << 4 : 0) | static_cast<int>(type)));
    if (!is_near) PutZigZag(out, item.field_);
    if (item.type_ != Type::kBool) item.AppendTo(out);
    previous = item.field_;
  }
  out.push_back(static_cast<char>(Type::kStop));
}

const Value* Value::Find(int16_t field) const {
  const auto found = std::ranges::find(items_, field, &Value::field_);
  return found == items_.end() ? nullptr : &*found;
}

const Value& Value::operator[](int16_t field) const {
  const Value* value = Find(field);
  if (value == nullptr) Fail(ErrorKind::kCorrupt, "its metadata lacks a required field (number {})", field);
  return *value;
}

int64_t Value::NumberOr(int16_t field, int64_t otherwise) const {
  const Value* value = Find(field);
  return value != nullptr ? value->number_ : otherwise;
}

Value& Value::Set(int16_t field, Value value) {
  Extract(field);
  value.field_ = field;
  items_.insert(std::ranges::find_if(items_, [&](const Value& item) { return item.field_ > field; }), std::move(value));
  return *this;
}

Value Value::Extract(int16_t field) {
  const auto found = std::ranges::find(items_, field, &Value::field_);
  if (found == items_.end()) return {};
  Value value = std::move(*found);
  items_.erase(found);
  return value;
}

}  // namespace lakedex::thrift
