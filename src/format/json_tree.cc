#include "format/json_tree.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace lakedex {

// NOLINTBEGIN(readability-identifier-naming): the parser calls these by name.
class JsonTree::Builder {
 public:
  using Kind = JsonNode::Kind;

  explicit Builder(JsonTree& tree) : nodes_(tree.nodes_), texts_(tree.texts_) {}

  bool null() { return Add(Kind::kNull, ""); }
  bool boolean(bool value) { return Add(Kind::kBoolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return Add(Kind::kNumber, Keep(fmt::format_int(value).c_str())); }
  bool number_unsigned(uint64_t value) { return Add(Kind::kNumber, Keep(fmt::format_int(value).c_str())); }
  bool number_float(double /*value*/, std::string digits) {
    std::ranges::replace(digits, ',', '.');  // The parser has put in the locale's decimal mark.
    return Add(Kind::kNumber, Keep(digits));
  }
  bool string(const std::string& text) { return Add(Kind::kString, Keep(text)); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(size_t /*size*/) { return Open(Kind::kObject); }
  bool start_array(size_t /*size*/) { return Open(Kind::kArray); }
  bool end_object() { return end_array(); }
  bool end_array() {
    nodes_[open_.back()].extent = static_cast<uint32_t>(nodes_.size() - open_.back());
    open_.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    name_ = Keep(name);
    return true;
  }
  static bool parse_error(size_t /*position*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  /// No text is longer than its spelling, so the room that was reserved is enough.
  std::string_view Keep(std::string_view text) {
    texts_.insert(texts_.end(), text.begin(), text.end());
    return {texts_.data() + texts_.size() - text.size(), text.size()};
  }

  bool Add(Kind kind, std::string_view text) {
    nodes_.push_back({.kind = kind, .name = std::exchange(name_, {}), .text = text});
    return true;
  }

  bool Open(Kind kind) {
    constexpr size_t kMaxDepth = 64;
    if (open_.size() == kMaxDepth) Reject("it nests more than {} deep", kMaxDepth);
    open_.push_back(nodes_.size());
    return Add(kind, "");
  }

  std::vector<JsonNode>& nodes_;
  std::vector<char>& texts_;
  std::vector<size_t> open_;
  std::string_view name_;
};

JsonTree::JsonTree(std::string_view json) {
  texts_.reserve(json.size());
  nodes_.reserve(std::min<size_t>(json.size() / 16, 64));
  Builder builder(*this);
  if (!nlohmann::json::sax_parse(json, &builder)) Reject("it is not one JSON value");
}

const JsonNode* JsonNode::Find(std::string_view member) const {
  for (const JsonNode& child : *this) {
    if (child.name == member && kind == Kind::kObject) return &child;
  }
  return nullptr;
}

const JsonNode& JsonNode::operator[](std::string_view member) const {
  static constexpr JsonNode kMissing;
  const JsonNode* found = Find(member);
  return found != nullptr ? *found : kMissing;
}

bool JsonNode::Equals(const JsonNode& other) const {
  return std::equal(this, this + extent, &other, &other + other.extent, [](const JsonNode& a, const JsonNode& b) {
    return a.kind == b.kind && a.name == b.name && a.text == b.text;
  });
}

void JsonNode::AppendJson(std::string& out) const {
  if (kind < Kind::kArray) {
    out += is_null() ? "null" : kind == Kind::kString ? nlohmann::json(text).dump() : std::string(text);
    return;
  }
  out += kind == Kind::kArray ? '[' : '{';
  for (const JsonNode& child : *this) {
    if (&child != this + 1) out += ',';
    if (kind == Kind::kObject) out += nlohmann::json(child.name).dump() + ':';
    child.AppendJson(out);
  }
  out += kind == Kind::kArray ? ']' : '}';
}

}  // namespace lakedex
