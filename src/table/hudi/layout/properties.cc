#include "table/hudi/layout/properties.h"

#include <charconv>

#include "base/errors.h"
#include "base/text.h"
#include "base/unicode.h"

namespace lakedex::hudi {
namespace {

constexpr std::string_view kBlanks = " \t\f";
constexpr std::string_view kEscapeLetters = "tnrf";
constexpr std::string_view kEscapeMeanings = "\t\n\r\f";

void Skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

char16_t TakeEscape(std::string_view& text) {
  const char letter = text[0];
  text.remove_prefix(1);
  if (const size_t known = kEscapeLetters.find(letter); known != std::string_view::npos) return kEscapeMeanings[known];
  if (letter != 'u') return static_cast<uint8_t>(letter);
  uint16_t unit = 0;
  if (text.size() < 4 || std::from_chars(text.begin(), text.begin() + 4, unit, 16).ptr != text.begin() + 4) {
    Fail(ErrorKind::kCorrupt, "it holds a malformed \\u escape");
  }
  text.remove_prefix(4);
  return unit;
}

/// Reads up to the first unescaped character among `stops`.
std::string TakeUntil(std::string_view& text, std::string_view stops) {
  std::u16string units;
  while (!text.empty() && stops.find(text[0]) == std::string_view::npos) {
    const auto byte = static_cast<uint8_t>(text[0]);
    text.remove_prefix(1);
    if (byte != '\\') {
      units.push_back(byte);
    } else if (text.starts_with('\r') || text.starts_with('\n')) {  // The line goes on.
      text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
      Skip(text, kBlanks);
    } else if (!text.empty()) {
      units.push_back(TakeEscape(text));
    }
  }
  return ToUtf8(units);
}

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char16_t unit : ToUtf16(text)) {
    if (unit < ' ' || unit > '~') {
      escaped += fmt::format("\\u{:04X}", static_cast<int>(unit));
      continue;
    }
    if (std::u16string_view(u"\\:=#! ").find(unit) != std::u16string_view::npos) escaped.push_back('\\');
    escaped.push_back(static_cast<char>(unit));
  }
  return escaped;
}

}  // namespace

Properties ParseProperties(std::string_view text) {
  Properties properties;
  for (Skip(text, " \t\f\r\n"); !text.empty(); Skip(text, " \t\f\r\n")) {
    if (text[0] == '#' || text[0] == '!') {
      text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
      continue;
    }
    const std::string key = TakeUntil(text, "=: \t\f\r\n");
    Skip(text, kBlanks);
    if (text.starts_with('=') || text.starts_with(':')) text.remove_prefix(1);
    Skip(text, kBlanks);
    properties[key] = TakeUntil(text, "\r\n");
  }
  return properties;
}

std::string FormatProperties(const Properties& properties) {
  std::string text;
  for (const auto& [key, value] : properties) text += fmt::format("{}={}\n", Escape(key), Escape(value));
  return text;
}

}  // namespace lakedex::hudi
