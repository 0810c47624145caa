// version | length | one Avro array of (key, partition, ordering value). No schema is stored: see Wrapper.
#include "table/hudi/log/delete_block.h"

#include <arrow/array.h>
#include <arrow/array/builder_base.h>
#include <arrow/buffer.h>
#include <arrow/scalar.h>
#include <arrow/util/decimal.h>

#include "base/errors.h"
#include "format/avro/arrow_types.h"
#include "format/avro/datum.h"
#include "table/hudi/log/kryo_deletes.h"
#include "table/hudi/log/wrapped_value.h"

namespace lakedex::hudi {
namespace {

constexpr int32_t kContentVersion = 3;
constexpr int32_t kKryoContentVersion = 2;

/// One value for each ordering field.
void ReadValues(ByteReader& in, std::vector<WrappedValue>& values) {
  values.clear();
  const WrappedValue first = ReadWrapped(in);
  if (first.wrapper != Wrapper::kArray) return values.push_back(first);
  if (in.ZigZag() == 0) return;
  while (int64_t count = avro::ReadItemCount(in)) {
    for (; count > 0; --count) {
      const WrappedValue item = ReadWrapped(in);
      values.push_back(item.wrapper == Wrapper::kArray ? WrappedValue{Wrapper::kDate, in.ZigZag()} : item);
    }
  }
}

std::string_view ReadNullableString(ByteReader& in) { return in.ZigZag() == 0 ? "" : avro::ReadString(in); }

class DeletesBuilder {
 public:
  explicit DeletesBuilder(std::span<const TypePtr> types) : types_(types), scalars_(types.size()) {
    for (const TypePtr& type : types) builders_.push_back(Unwrap(arrow::MakeBuilder(type)));
  }

  /// The key must last until Finish().
  void Add(std::string_view key, std::span<const WrappedValue> values) {
    keys_.push_back(key);
    bool is_ordered = !types_.empty() && values.size() == types_.size() && !IsDefault(values);
    for (size_t i = 0; is_ordered && i < types_.size(); ++i) {
      scalars_[i] = ToScalar(values[i], types_[i]);
      is_ordered = scalars_[i] != nullptr;
    }
    deletes_.unconditional.push_back(!is_ordered);
    for (size_t i = 0; i < types_.size(); ++i)
      Check(is_ordered ? builders_[i]->AppendScalar(*scalars_[i]) : builders_[i]->AppendNull());
  }

  Deletes Finish() && {
    deletes_.keys = StringColumn(keys_);
    for (const auto& builder : builders_) deletes_.ordering.push_back(Unwrap(builder->Finish()));
    return std::move(deletes_);
  }

 private:
  /// Hudi gives the int 0 to a delete that has no ordering value.
  static bool IsDefault(std::span<const WrappedValue> values) {
    return values.size() == 1 && values[0].wrapper == Wrapper::kInt && values[0].integer == 0;
  }

  std::span<const TypePtr> types_;
  std::vector<ScalarPtr> scalars_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  std::vector<std::string_view> keys_;
  Deletes deletes_;
};

Deletes ReadAvroList(ByteReader in, DeletesBuilder deletes) {
  std::vector<WrappedValue> values;
  while (int64_t count = avro::ReadItemCount(in)) {
    for (; count > 0; --count) {
      const std::string_view key = ReadNullableString(in);
      ReadNullableString(in);  // The partition, which is the file's.
      ReadValues(in, values);
      deletes.Add(key, values);
    }
  }
  if (!in.done()) Fail(ErrorKind::kCorrupt, "a delete block is longer than its keys");
  return std::move(deletes).Finish();
}

std::string AvroList(std::string_view partition, std::span<const std::string_view> keys) {
  std::string after_key;
  PutZigZag(after_key, 1);
  avro::PutString(after_key, partition);
  PutZigZag(after_key, static_cast<int>(Wrapper::kInt));
  PutZigZag(after_key, 0);

  std::string list;
  if (!keys.empty()) PutZigZag(list, std::ssize(keys));
  for (const std::string_view key : keys) {
    PutZigZag(list, 1);
    avro::PutString(list, key);
    list += after_key;
  }
  PutZigZag(list, 0);
  return list;
}

}  // namespace

Deletes ReadDeleteBlock(const LogBlock& block, std::span<const TypePtr> ordering_types) {
  return Reading(block.location, [&] {
    const BufferPtr content = block.ReadContent();
    ByteReader in{std::string_view(*content)};
    const auto version = in.BigEndian<int32_t>();
    if (version < 1 || version > kContentVersion)
      Fail(ErrorKind::kUnsupported, "it holds a delete block of version {}. Compact the table with Spark.", version);
    const ByteReader list(in.Take(in.BigEndian<uint32_t>()));
    DeletesBuilder deletes(ordering_types);
    if (version == kContentVersion) return ReadAvroList(list, std::move(deletes));
    const KryoDeletes stored(list);
    for (const auto& [key, value] : stored.deletes()) deletes.Add(key, {&value, 1});
    return std::move(deletes).Finish();
  });
}

NewBlock MakeDeleteBlock(std::string_view instant, std::string_view partition, std::span<const std::string_view> keys,
                         bool with_kryo) {
  std::string list = with_kryo ? KryoList(partition, keys) : AvroList(partition, keys);
  std::string prefix;
  PutBigEndian(prefix, with_kryo ? kKryoContentVersion : kContentVersion);
  PutBigEndian(prefix, static_cast<int32_t>(list.size()));
  return {.type = BlockType::kDelete,
          .header = {{HeaderKey::kInstant, std::string(instant)}},
          .content = {arrow::Buffer::FromString(std::move(prefix)), arrow::Buffer::FromString(std::move(list))}};
}

}  // namespace lakedex::hudi
