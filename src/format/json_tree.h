#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lakedex {

/// A JSON value in which a number keeps its digits. Its descendants follow it in memory.
struct JsonNode {
  enum class Kind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  struct Iterator {
    const JsonNode& operator*() const { return *node; }
    Iterator& operator++() {
      node += node->extent;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

    const JsonNode* node;
  };

  bool is_null() const { return kind == Kind::kNull; }
  /// Of the items or the members.
  Iterator begin() const { return {this + 1}; }
  Iterator end() const { return {this + extent}; }

  /// Null if this is no object, or lacks the member.
  const JsonNode* Find(std::string_view member) const;
  /// The same, but a JSON null stands for a missing member.
  const JsonNode& operator[](std::string_view member) const;
  bool Equals(const JsonNode& other) const;
  void AppendJson(std::string& out) const;

  Kind kind = Kind::kNull;
  uint32_t extent = 1;    ///< It and its descendants are so many.
  std::string_view name;  ///< Within its object.
  std::string_view text;  ///< Of a boolean, a number or a string.
};

/// Owns the nodes of one value, which stay in place when it is moved.
class JsonTree {
 public:
  /// Throws unless the text is one value.
  explicit JsonTree(std::string_view json);
  JsonTree() = default;
  JsonTree(JsonTree&&) = default;
  JsonTree& operator=(JsonTree&&) = default;
  ~JsonTree() = default;

  const JsonNode& root() const { return nodes_[0]; }

 private:
  class Builder;

  std::vector<JsonNode> nodes_;
  std::vector<char> texts_;
};

}  // namespace lakedex
