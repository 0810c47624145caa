#include "table/hudi/log/wrapped_value.h"

#include <arrow/buffer.h>
#include <arrow/scalar.h>

#include "base/errors.h"
#include "format/avro/arrow_types.h"
#include "format/avro/datum.h"

namespace lakedex::hudi {
namespace {

template <typename T>
ScalarPtr Make(const TypePtr& type, T value) {
  return Unwrap(arrow::MakeScalar(type, std::move(value)), ErrorKind::kCorrupt);
}

}  // namespace

WrappedValue ReadWrapped(ByteReader& in) {
  const auto branch = static_cast<uint64_t>(in.ZigZag());
  if (branch > static_cast<uint64_t>(Wrapper::kArray)) {
    Fail(ErrorKind::kCorrupt, "a value has the unknown kind {}", branch);
  }
  const auto wrapper = static_cast<Wrapper>(branch);
  switch (wrapper) {
    case Wrapper::kNull:
    case Wrapper::kArray:
      return {wrapper};
    case Wrapper::kBoolean:
      return {.wrapper = wrapper, .integer = in.Byte()};
    case Wrapper::kFloat:
      return {.wrapper = wrapper, .real = in.LittleEndian<float>()};
    case Wrapper::kDouble:
      return {.wrapper = wrapper, .real = in.LittleEndian<double>()};
    case Wrapper::kBytes:
    case Wrapper::kString:
    case Wrapper::kDecimal:
      return {.wrapper = wrapper, .integer = kWrappedScale, .bytes = std::string(avro::ReadString(in))};
    default:
      return {.wrapper = wrapper, .integer = in.ZigZag()};
  }
}

void PutWrapped(std::string& out, const WrappedValue& value) {
  PutZigZag(out, static_cast<int>(value.wrapper));
  switch (value.wrapper) {
    case Wrapper::kNull:
      return;
    case Wrapper::kBoolean:
      return out.push_back(static_cast<char>(value.integer));
    case Wrapper::kFloat:
      return PutLittleEndian(out, static_cast<float>(value.real));
    case Wrapper::kDouble:
      return PutLittleEndian(out, value.real);
    case Wrapper::kBytes:
    case Wrapper::kString:
    case Wrapper::kDecimal:
      return avro::PutString(out, value.bytes);
    default:
      return PutZigZag(out, value.integer);
  }
}

ScalarPtr ToScalar(const WrappedValue& value, const TypePtr& type) {
  const auto is = [&](auto... wrappers) { return ((value.wrapper == wrappers) || ...); };
  switch (type->id()) {
    case arrow::Type::BOOL:
      return is(Wrapper::kBoolean) ? Make(type, value.integer != 0) : nullptr;
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return is(Wrapper::kInt, Wrapper::kDate) ? Make(type, static_cast<int32_t>(value.integer)) : nullptr;
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
      return is(Wrapper::kInt, Wrapper::kLong, Wrapper::kTimeMicros) ? Make(type, value.integer) : nullptr;
    case arrow::Type::TIMESTAMP: {
      if (!is(Wrapper::kTimestampMicros)) return is(Wrapper::kLong) ? Make(type, value.integer) : nullptr;
      const arrow::TimestampScalar micros(value.integer, arrow::TimeUnit::MICRO);
      return Unwrap(micros.CastTo(type), ErrorKind::kCorrupt);
    }
    case arrow::Type::FLOAT:
      return is(Wrapper::kFloat) ? Make(type, static_cast<float>(value.real)) : nullptr;
    case arrow::Type::DOUBLE:
      return is(Wrapper::kFloat, Wrapper::kDouble) ? Make(type, value.real) : nullptr;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return is(Wrapper::kString, Wrapper::kBytes) ? Make(type, arrow::Buffer::FromString(value.bytes)) : nullptr;
    case arrow::Type::DECIMAL128: {
      if (!is(Wrapper::kDecimal)) return nullptr;
      const int scale = static_cast<const arrow::DecimalType&>(*type).scale();
      return Make(type, Unwrap(avro::ToDecimal(value.bytes).Rescale(static_cast<int>(value.integer), scale),
                               ErrorKind::kCorrupt));
    }
    default:
      return nullptr;
  }
}

}  // namespace lakedex::hudi
