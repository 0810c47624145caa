// Hive's LazyBinary. Inside another value, text has a vint length and a nested value a 32-bit one; a cell that stands
// alone has neither, and is null if it is empty. Bitmaps say which fields or items are there.

#include <arrow/array.h>
#include <arrow/array/builder_nested.h>
#include <arrow/util/decimal.h>

#include <cmath>

#include "base/errors.h"
#include "format/hadoop/cell_codec.h"
#include "format/hadoop/flat_value.h"
#include "format/hadoop/writable.h"

namespace lakedex::hadoop {
namespace {

using arrow::Type;

constexpr std::string_view kEmptyString = "\xbf";
constexpr uint32_t kHasMoreParts = uint32_t{1} << 31;

bool HasLength(const HiveType& type) { return arrow::is_base_binary_like(type.arrow->id()); }

/// Nanoseconds are stored with their nine digits reversed, which makes round ones short.
int64_t ReverseDigits(int64_t number) {
  int64_t reversed = 0;
  for (int i = 0; i < 9; ++i, number /= 10) reversed = 10 * reversed + number % 10;
  return reversed;
}

/// The low 31 bits of the seconds; then, if flagged, the nanoseconds; then, if those are negated, the high bits.
FlatValue ReadTimestamp(ByteReader& in) {
  const auto first = in.BigEndian<uint32_t>();
  const int64_t nanos = (first & kHasMoreParts) != 0 ? ReadVLong(in) : 0;
  const auto high = static_cast<uint64_t>(nanos < 0 ? ReadVLong(in) : 0);
  return FitTimestamp(static_cast<int64_t>(high << 31 | (first & ~kHasMoreParts)),
                      ReverseDigits(nanos < 0 ? ~nanos : nanos));
}

void PutTimestamp(std::string& out, int64_t micros) {
  const auto seconds = static_cast<int64_t>(FloorDivide(micros, 1'000'000));
  const int64_t nanos = ReverseDigits((micros % 1'000'000 + 1'000'000) % 1'000'000 * 1000);
  const int64_t high = seconds >> 31;
  const uint32_t low = static_cast<uint32_t>(seconds) & ~kHasMoreParts;
  PutBigEndian(out, nanos != 0 || high != 0 ? low | kHasMoreParts : low);
  if (nanos != 0 || high != 0) PutVLong(out, high != 0 ? ~nanos : nanos);
  if (high != 0) PutVLong(out, high);
}

FlatValue ReadDecimal(const HiveType& type, ByteReader& in) {
  const auto scale = static_cast<int32_t>(ReadVLong(in));
  const arrow::Buffer digits(ReadText(in));
  const auto length = static_cast<int32_t>(digits.size());
  return FitDecimal(type, Unwrap(arrow::Decimal256::FromBigEndian(digits.data(), length), ErrorKind::kCorrupt), scale);
}

void PutDecimal(std::string& out, const HiveType& type, Int128 digits) {
  const Int128 big_endian = SwapBytes(digits);
  std::string_view bytes = BytesOf(big_endian);
  while (bytes.size() > 1 && bytes[0] == ((bytes[1] & 0x80) != 0 ? '\xff' : '\0')) bytes.remove_prefix(1);
  PutVLong(out, static_cast<const arrow::DecimalType&>(*type.arrow).scale());
  PutText(out, bytes);
}

/// Of a type without a length.
FlatValue ReadNumber(const HiveType& type, ByteReader& in) {
  switch (type.arrow->id()) {
    case Type::BOOL:
    case Type::INT8:
      return int64_t{in.BigEndian<int8_t>()};
    case Type::INT16:
      return int64_t{in.BigEndian<int16_t>()};
    case Type::FLOAT:
      return double{std::bit_cast<float>(in.BigEndian<uint32_t>())};
    case Type::DOUBLE:
      return std::bit_cast<double>(in.BigEndian<uint64_t>());
    case Type::DECIMAL128:
      return ReadDecimal(type, in);
    case Type::TIMESTAMP:
      return ReadTimestamp(in);
    default:
      return ReadVLong(in);
  }
}

void PutFlat(std::string& out, const HiveType& type, const FlatValue& value) {
  switch (type.arrow->id()) {
    case Type::BOOL:
    case Type::INT8:
      return PutBigEndian(out, static_cast<int8_t>(std::get<int64_t>(value)));
    case Type::INT16:
      return PutBigEndian(out, static_cast<int16_t>(std::get<int64_t>(value)));
    case Type::FLOAT:
      return PutBigEndian(out, std::bit_cast<uint32_t>(static_cast<float>(std::get<double>(value))));
    case Type::DOUBLE:
      return PutBigEndian(out, std::bit_cast<uint64_t>(std::get<double>(value)));
    case Type::DECIMAL128:
      return PutDecimal(out, type, std::get<Int128>(value));
    case Type::TIMESTAMP:
      return PutTimestamp(out, std::get<int64_t>(value));
    case Type::STRING:
    case Type::BINARY:
      return static_cast<void>(out += std::get<std::string_view>(value));
    default:
      return PutVLong(out, std::get<int64_t>(value));
  }
}

/// The next value inside another, without its length.
std::string_view TakeCell(const HiveType& type, ByteReader& in) {
  if (HasLength(type)) return ReadText(in);
  if (!type.children.empty()) return in.Take(in.BigEndian<uint32_t>());
  const std::string_view before = in.rest();
  ReadNumber(type, in);
  return before.substr(0, before.size() - in.rest().size());
}

/// A byte of flags stands before every eight fields.
void SplitFields(std::string_view bytes, std::span<const HiveType> types, std::span<std::string_view> cells) {
  ByteReader in(bytes);
  uint8_t flags = 0;
  for (size_t i = 0; i < cells.size() && !in.done(); ++i) {
    if (i % 8 == 0) flags = in.Byte();
    if ((flags >> i % 8 & 1) != 0) cells[i] = TakeCell(types[i], in);
  }
}

void DecodeValue(const HiveType& type, std::string_view cell, arrow::ArrayBuilder& builder);

/// A count, the flags of all the items or keys and values, and then those.
void DecodeItems(const HiveType& type, std::string_view cell, std::span<arrow::ArrayBuilder* const> builders) {
  ByteReader in(cell);
  const uint64_t count = static_cast<uint32_t>(ReadVLong(in)) * builders.size();
  const std::string_view flags = in.Take((count + 7) / 8);
  for (uint64_t i = 0; i < count; ++i) {
    const HiveType& item = type.children[i % builders.size()];
    const bool is_there = (flags[i / 8] >> i % 8 & 1) != 0;
    DecodeValue(item, is_there ? TakeCell(item, in) : std::string_view(), *builders[i % builders.size()]);
  }
}

void DecodeValue(const HiveType& type, std::string_view cell, arrow::ArrayBuilder& builder) {
  if (cell.data() == nullptr) return Check(builder.AppendNull());
  ByteReader in(cell);
  if (type.children.empty()) return AppendFlat(type, HasLength(type) ? cell : ReadNumber(type, in), builder);
  if (type.arrow->id() == Type::LIST) {
    auto& list = static_cast<arrow::ListBuilder&>(builder);
    Check(list.Append());
    return DecodeItems(type, cell, std::array{list.value_builder()});
  }
  if (type.arrow->id() == Type::MAP) {
    auto& map = static_cast<arrow::MapBuilder&>(builder);
    Check(map.Append());
    return DecodeItems(type, cell, std::array{map.key_builder(), map.item_builder()});
  }
  Check(static_cast<arrow::StructBuilder&>(builder).Append());
  Cells fields(type.children.size());
  SplitFields(cell, type.children, fields);
  for (int i = 0; i < std::ssize(fields); ++i) DecodeValue(type.children[i], fields[i], *builder.child(i));
}

void EncodeValue(const HiveType& type, const arrow::Array& array, int64_t row, std::string& out);

/// Sets the value's bit, of those from `flags_at` on, and appends it with its length; or nothing for a null.
void EncodeInner(const HiveType& type, const arrow::Array& array, int64_t row, size_t flags_at, size_t bit,
                 std::string& out) {
  if (array.IsNull(row)) return;
  out[flags_at + bit / 8] = static_cast<char>(out[flags_at + bit / 8] | 1 << bit % 8);
  if (HasLength(type)) return PutText(out, std::get<std::string_view>(FlatAt(type, array, row)));
  if (type.children.empty()) return EncodeValue(type, array, row, out);
  std::string value;
  EncodeValue(type, array, row, value);
  PutBigEndian(out, static_cast<uint32_t>(value.size()));
  out += value;
}

void EncodeFields(std::span<const HiveType> types, const arrow::ArrayVector& fields, int64_t row, std::string& out) {
  for (size_t i = 0, flags_at = 0; i < types.size(); ++i) {
    if (i % 8 == 0) flags_at = (out += '\0').size() - 1;
    EncodeInner(types[i], *fields[i], row, flags_at, i % 8, out);
  }
}

void EncodeValue(const HiveType& type, const arrow::Array& array, int64_t row, std::string& out) {
  if (type.children.empty()) return PutFlat(out, type, FlatAt(type, array, row));
  if (type.arrow->id() == Type::STRUCT)
    return EncodeFields(type.children, static_cast<const arrow::StructArray&>(array).fields(), row, out);
  const auto& list = static_cast<const arrow::ListArray&>(array);
  const arrow::ArrayVector parts = type.arrow->id() == Type::MAP
                                       ? static_cast<const arrow::StructArray&>(*list.values()).fields()
                                       : arrow::ArrayVector{list.values()};
  const size_t count = list.value_length(row) * parts.size();
  PutVLong(out, list.value_length(row));
  const size_t flags_at = out.size();
  out.append((count + 7) / 8, '\0');
  for (size_t i = 0; i < count; ++i) {
    const int64_t item = list.value_offset(row) + static_cast<int64_t>(i / parts.size());
    EncodeInner(type.children[i % parts.size()], *parts[i % parts.size()], item, flags_at, i, out);
  }
}

class BinaryCodec final : public CellCodec {
 public:
  explicit BinaryCodec(bool stands_alone) : stands_alone_(stands_alone) {}

  void Split(std::string_view row, std::span<const HiveType> types, std::span<std::string_view> cells,
             std::string& /*scratch*/) const override {
    SplitFields(row, types, cells);
  }

  void Decode(const HiveType& type, std::string_view cell, arrow::ArrayBuilder& builder) const override {
    if (stands_alone_ && cell.empty()) return Check(builder.AppendNull());
    DecodeValue(type, stands_alone_ && cell == kEmptyString && type.name == "string" ? cell.substr(1) : cell, builder);
  }

  void Encode(const HiveType& type, const arrow::Array& array, int64_t row, std::string& out) const override {
    if (array.IsNull(row)) return;
    const size_t start = out.size();
    EncodeValue(type, array, row, out);
    if (out.size() > start) return;
    if (type.name != "string") Reject("RCFile cannot tell an empty {} from null. Use another format.", type.name);
    out += kEmptyString;
  }

  void EncodeRow(std::span<const HiveType> types, const arrow::ArrayVector& columns, int64_t row,
                 std::string& out) const override {
    EncodeFields(types, columns, row, out);
  }

 private:
  bool stands_alone_;
};

}  // namespace

std::unique_ptr<CellCodec> MakeBinaryCodec(bool stands_alone) { return std::make_unique<BinaryCodec>(stands_alone); }

}  // namespace lakedex::hadoop
