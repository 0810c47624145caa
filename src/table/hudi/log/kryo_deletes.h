#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "table/hudi/log/wrapped_value.h"

/// Up to Hudi 0.13, a delete block holds a Java array as Kryo 4 serializes it: of HoodieKey, and later of DeleteRecord.
namespace lakedex::hudi {

class KryoDeletes {
 public:
  explicit KryoDeletes(ByteReader in);

  /// Each record key, with its ordering value.
  const std::vector<std::pair<std::string, WrappedValue>>& deletes() const { return deletes_; }

 private:
  std::string ReadText();
  int64_t ReadLong();
  std::string ReadClassName();
  WrappedValue ReadAny();
  template <typename Function>
  WrappedValue ReadObject(const Function& read);
  WrappedValue ReadString();
  WrappedValue ReadNamed(std::string_view name);

  ByteReader in_;
  std::vector<std::string> class_names_;
  std::vector<WrappedValue> objects_;  ///< A later one may refer to any of these by its number.
  std::vector<std::pair<std::string, WrappedValue>> deletes_;
};

/// Unconditional deletes.
std::string KryoList(std::string_view partition, std::span<const std::string_view> keys);

}  // namespace lakedex::hudi
