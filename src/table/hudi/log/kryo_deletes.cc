#include "table/hudi/log/kryo_deletes.h"

#include <chrono>

#include "base/errors.h"
#include "base/text.h"
#include "base/unicode.h"

// A value of any class starts with a Tag. An object then has 0 for null, 1 if its content follows, or 2 plus the number
// of an earlier object. Its fields come in the order of their names.
namespace lakedex::hudi {
namespace {

/// Of the classes that Hudi registers after these, only Avro's Utf8 can be an ordering value.
enum Tag : uint8_t { kNull, kNamed, kInt, kString, kFloat, kBoolean, kByte, kChar, kShort, kLong, kDouble, kVoid };

constexpr std::string_view kKeyClass = "org.apache.hudi.common.model.HoodieKey";
constexpr std::string_view kRecordClass = "org.apache.hudi.common.model.DeleteRecord";
constexpr char kNewObject = 1;

/// One more than the count of UTF-16 units, in six bits and then in sevens; and each unit as UTF-8 would have it.
void PutText(std::string& out, std::string_view text) {
  const std::u16string units = ToUtf16(text);
  const size_t count = units.size() + 1;
  out += static_cast<char>(0x80 | (count >= 0x40 ? 0x40 : 0) | (count & 0x3f));
  if (count >= 0x40) PutVarint(out, count >> 6);
  for (const char16_t unit : units) {
    const int more = unit < 0x80 ? 0 : unit < 0x800 ? 1 : 2;
    out += static_cast<char>(std::array{0, 0xc0, 0xe0}[more] | unit >> (6 * more));
    for (int i = more - 1; i >= 0; --i) out += static_cast<char>(0x80 | (unit >> (6 * i) & 0x3f));
  }
}

/// A class has its name where it first appears.
void PutObjectOf(std::string& out, char number, std::string_view name, bool is_first) {
  out += {kNamed, number};
  if (is_first) PutText(out, name);
  out += kNewObject;
}

}  // namespace

/// Short ASCII text has no length, and the high bit set in its last byte.
std::string KryoDeletes::ReadText() {
  std::u16string units;
  uint8_t byte = in_.Byte();
  if (byte < 0x80) {
    for (units += byte; byte < 0x80;) units += static_cast<char16_t>((byte = in_.Byte()) & 0x7f);
    return ToUtf8(units);
  }
  for (uint64_t count = (byte & 0x3f) | ((byte & 0x40) != 0 ? in_.Varint() << 6 : 0); count > 1; --count) {
    byte = in_.Byte();
    const int more = byte < 0x80 ? 0 : byte < 0xe0 ? 1 : 2;
    int unit = byte & std::array{0x7f, 0x1f, 0x0f}[more];
    for (int i = 0; i < more; ++i) unit = unit << 6 | (in_.Byte() & 0x3f);
    units += static_cast<char16_t>(unit);
  }
  return ToUtf8(units);
}

/// A varint whose ninth byte, if it has one, is all value.
int64_t KryoDeletes::ReadLong() {
  uint64_t value = 0;
  for (int shift = 0; true; shift += 7) {
    const uint64_t byte = in_.Byte();
    if (shift == 56 || byte < 0x80) return static_cast<int64_t>(value | byte << shift);
    value |= (byte & 0x7f) << shift;
  }
}

std::string KryoDeletes::ReadClassName() {
  const uint64_t number = in_.Varint();
  if (number == class_names_.size()) class_names_.push_back(ReadText());
  if (number >= class_names_.size()) Fail(ErrorKind::kCorrupt, "a delete block names no class");
  return class_names_[number];
}

template <typename Function>
WrappedValue KryoDeletes::ReadObject(const Function& read) {
  const uint64_t marker = in_.Varint();
  if (marker == 0) return {};
  if (marker > objects_.size() + 1) Fail(ErrorKind::kCorrupt, "a delete block refers to an object that it lacks");
  if (marker != kNewObject) return objects_[marker - 2];
  const size_t number = objects_.size();
  objects_.emplace_back();
  const WrappedValue value = read();
  return objects_[number] = value;
}

WrappedValue KryoDeletes::ReadString() {
  return ReadObject([&] { return WrappedValue{.wrapper = Wrapper::kString, .bytes = ReadText()}; });
}

WrappedValue KryoDeletes::ReadNamed(std::string_view name) {
  if (name == kKeyClass) {
    ReadString();  // The partition, which is the file's.
    return ReadString();
  }
  if (name == "java.sql.Timestamp")
    return {Wrapper::kTimestampMicros, static_cast<int64_t>(static_cast<uint64_t>(ReadLong()) * 1000)};
  if (name == "java.math.BigDecimal") {
    const std::string_view digits = in_.Take(in_.Varint() - 1);
    return {.wrapper = Wrapper::kDecimal, .integer = in_.ZigZag() % 39, .bytes = std::string(digits)};
  }
  if (name != "java.time.LocalDate")
    Fail(ErrorKind::kUnsupported, "it has a delete that is ordered by a {}. Compact the table with Spark.", name);
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int16_t>(in_.Varint())),
                                         std::chrono::month(in_.Byte()), std::chrono::day(in_.Byte())};
  return {Wrapper::kDate, std::chrono::sys_days(date).time_since_epoch().count()};
}

WrappedValue KryoDeletes::ReadAny() {
  const uint64_t tag = in_.Varint();
  switch (tag) {
    case kNull:
      return {};
    case kInt:
      return {Wrapper::kInt, in_.ZigZag()};
    case kString:
      return ReadString();
    case kFloat:
      return {.wrapper = Wrapper::kFloat, .real = in_.BigEndian<float>()};
    case kDouble:
      return {.wrapper = Wrapper::kDouble, .real = in_.BigEndian<double>()};
    case kBoolean:
      return {Wrapper::kBoolean, in_.Byte()};
    case kByte:
      return {Wrapper::kInt, in_.BigEndian<int8_t>()};
    case kChar:
    case kShort:
      return {Wrapper::kInt, in_.BigEndian<int16_t>()};
    case kLong: {
      const auto stored = static_cast<uint64_t>(ReadLong());
      return {Wrapper::kLong, static_cast<int64_t>((stored >> 1) ^ -(stored & 1))};
    }
    case kNamed: {
      const std::string name = ReadClassName();
      return ReadObject([&] { return ReadNamed(name); });
    }
    default:
      return ReadObject(
          [&] { return WrappedValue{.wrapper = Wrapper::kString, .bytes = std::string(in_.Take(in_.Varint() - 1))}; });
  }
}

KryoDeletes::KryoDeletes(ByteReader in) : in_(in) {
  const auto start_object = [&] {
    std::string name = in_.Varint() == kNamed ? ReadClassName() : "";
    if (name.empty() || in_.Varint() != kNewObject) Fail(ErrorKind::kCorrupt, "a delete block holds no list of keys");
    objects_.emplace_back();
    return name;
  };
  const bool has_records = start_object().find(kRecordClass) != std::string_view::npos;
  for (uint64_t count = in_.Varint(); count > 1; --count) {
    if (has_records) start_object();
    std::string key = ReadAny().bytes;
    deletes_.emplace_back(std::move(key), has_records ? ReadAny() : WrappedValue());
  }
  if (!in_.done()) Fail(ErrorKind::kCorrupt, "a delete block is longer than its keys");
}

std::string KryoList(std::string_view partition, std::span<const std::string_view> keys) {
  std::string list;
  PutObjectOf(list, 0, fmt::format("[L{};", kRecordClass), /*is_first=*/true);
  PutVarint(list, keys.size() + 1);
  for (const std::string_view& key : keys) {
    PutObjectOf(list, 1, kRecordClass, &key == keys.data());
    PutObjectOf(list, 2, kKeyClass, &key == keys.data());
    for (const std::string_view text : {partition, key}) PutText(list += kNewObject, text);
    list += {kInt, 0};
  }
  return list;
}

}  // namespace lakedex::hudi
