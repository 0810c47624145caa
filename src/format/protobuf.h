#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Protocol Buffers by their field numbers, over protozero, for the handful of messages that HFile, ORC and HBase use.
namespace lakedex::protobuf {

/// A parsed message. It points into the bytes that it was given.
class Message {
 public:
  explicit Message(std::string_view bytes);

  bool Has(int field) const { return Last(field) != nullptr; }
  /// An absent field is 0, or empty.
  uint64_t Number(int field) const;
  std::string_view Bytes(int field) const;
  Message Child(int field) const { return Message(Bytes(field)); }
  /// The bytes that it was parsed from.
  std::string_view source() const { return source_; }
  /// Each occurrence of a repeated field.
  std::vector<Message> Children(int field) const;

 private:
  struct Field {
    uint64_t id = 0;
    uint64_t number = 0;
    std::string_view bytes;
  };
  const Field* Last(int field) const;

  std::string_view source_;
  std::vector<Field> fields_;
};

class Builder {
 public:
  Builder& Add(int field, uint64_t number);
  Builder& Add(int field, std::string_view bytes);
  Builder& Add(int field, const Builder& child) { return Add(field, child.bytes_); }

  const std::string& bytes() const { return bytes_; }
  /// Preceded by its length.
  std::string Delimited() const;

 private:
  std::string bytes_;
};

}  // namespace lakedex::protobuf
