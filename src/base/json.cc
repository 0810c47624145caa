#include "base/json.h"

#include <nlohmann/json.hpp>

#include "base/errors.h"

namespace lakedex {
namespace {

constexpr int kMaxDepth = 1000;

bool IsTooDeep(std::string_view text) {
  if (text.size() <= kMaxDepth) return false;
  int64_t depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < text.size() && depth <= kMaxDepth; ++at) {
    const char c = text[at];
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      at += c == '\\' ? 1 : 0;
    } else {
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    }
  }
  return depth > kMaxDepth;
}

}  // namespace

nlohmann::json ParseJson(std::string_view text) {
  if (IsTooDeep(text)) Fail(ErrorKind::kUnsupported, "its JSON nests more than {} deep", kMaxDepth);
  return nlohmann::json::parse(text);
}

nlohmann::json TryParseJson(std::string_view text) {
  return nlohmann::json::parse(IsTooDeep(text) ? "" : text, nullptr, /*allow_exceptions=*/false);
}

}  // namespace lakedex
