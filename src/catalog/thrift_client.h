#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/options.h"
#include "storage/socket.h"

/// Thrift's binary protocol, unframed. Values are trees, so a struct that is sent back keeps fields unknown to us.
namespace lakedex::catalog {

struct ThriftValue {
  enum Type : uint8_t {
    kStop = 0,
    kBool = 2,
    kByte = 3,
    kDouble = 4,
    kI16 = 6,
    kI32 = 8,
    kI64 = 10,
    kText = 11,
    kStruct = 12,
    kMap = 13,
    kSet = 14,
    kList = 15,
  };

  static ThriftValue Number(Type type, int64_t number) { return {.type = type, .number = number}; }
  static ThriftValue Text(std::string text) { return {.type = kText, .text = std::move(text)}; }
  static ThriftValue List(Type item_type, std::vector<ThriftValue> items = {});
  static ThriftValue Texts(const std::vector<std::string>& texts);
  static ThriftValue Map(const Options& entries);
  /// With fields numbered from 1.
  static ThriftValue Struct(const std::vector<ThriftValue>& fields);

  /// An empty value if the field is absent.
  const ThriftValue& operator[](int16_t id) const;
  bool Has(int16_t id) const { return fields.contains(id); }
  std::vector<std::string> AsTexts() const;
  Options AsMap() const;

  Type type = kStruct;
  int64_t number = 0;
  std::string text;
  std::vector<Type> item_types;    ///< Of a list; or of a map's keys and values.
  std::vector<ThriftValue> items;  ///< A map's keys and values take turns.
  std::map<int16_t, ThriftValue> fields;
};

/// The answer of `server` to `method`, as ThriftClient::Call() gives it. `receive` gives some more bytes, or throws.
std::optional<ThriftValue> ReadThriftReply(const std::function<std::string()>& receive, std::string_view server,
                                           std::string_view method);

class ThriftClient {
 public:
  /// Each call goes to the first of these that answers.
  explicit ThriftClient(std::vector<Address> servers) : servers_(std::move(servers)) {}

  /// The result struct, whose field 0 is the value and whose others are exceptions. Absent for an unknown method.
  std::optional<ThriftValue> Call(std::string_view method, const std::vector<ThriftValue>& arguments);

 private:
  Socket Connect() const;

  std::vector<Address> servers_;
};

}  // namespace lakedex::catalog
