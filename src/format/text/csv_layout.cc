#include "format/text/csv_layout.h"

#include <algorithm>
#include <cctype>

#include "base/errors.h"
#include "base/text.h"
#include "base/unicode.h"

namespace lakedex {
namespace {

using Lines = std::span<const std::string_view>;

constexpr std::string_view kSeparators = ",;\t|";
constexpr int kMaxTitleLines = 50;

bool IsPunctuation(char c) { return static_cast<uint8_t>(c) < 0x80 && std::isalnum(c) == 0; }

/// "firstname" for " First Name".
std::string Fold(std::string_view name) {
  std::string folded = Lower(name);
  std::erase_if(folded, IsPunctuation);
  return folded;
}

std::vector<std::string> FoldedFields(std::string_view line, char separator) {
  std::vector<std::string> fields;
  bool is_quoted = false;
  for (size_t start = 0, at = 0; at <= line.size(); ++at) {
    is_quoted ^= at < line.size() && line[at] == '"';
    if (at < line.size() && (is_quoted || line[at] != separator)) continue;
    fields.push_back(Fold(line.substr(start, at - start)));
    start = at + 1;
  }
  return fields;
}

/// The most fields with a value that any of the separators finds in the line. A comment has none.
int64_t Width(std::string_view line, std::string_view separators) {
  int64_t width = 0;
  for (const char separator : line.starts_with('#') ? "" : separators) {
    const std::vector<std::string> fields = FoldedFields(line, separator);
    width = std::max(width, std::ssize(fields) - std::ranges::count(fields, ""));
  }
  return width;
}

/// The lines at the start of the text that are not blank.
std::vector<std::string_view> FirstLines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t at = 0, end = 0; at < text.size() && std::ssize(lines) < kMaxTitleLines; at = end + 1) {
    end = std::min(text.find_first_of("\r\n", at), text.size());
    if (text.find_first_not_of(" ,;\t|", at) < end) lines.push_back(text.substr(at, end - at));
  }
  return lines;
}

/// A header has as many fields as the next line, and fills most. Under a title, it is also twice as wide as that, has
/// no number, and follows a gap or a comment unless the next line has one.
bool IsShapedAsHeader(Lines lines, size_t number, char separator) {
  const std::vector<std::string> names = FoldedFields(lines[number], separator);
  const std::vector<std::string> next = FoldedFields(lines[std::min(number + 1, lines.size() - 1)], separator);
  if (names.size() < 2 || names.size() != next.size()) return false;
  if (number == 0) return names.size() == 2 || 2 * Width(lines[0], {&separator, 1}) > std::ssize(names);
  const auto is_title = [&](std::string_view line) {
    return 2 * Width(line, kSeparators) <= Width(lines[number], {&separator, 1}) &&
           std::ranges::count(line, '"') % 2 == 0;
  };
  const std::string_view between(lines[number - 1].end(), lines[number].begin());
  const bool is_apart = std::ranges::count(between, '\n') > 1 || lines[number - 1].starts_with('#');
  return number + 1 < lines.size() && std::ranges::all_of(lines.first(number), is_title) &&
         std::ranges::none_of(names, IsDigits) && (is_apart || std::ranges::any_of(next, IsDigits));
}

}  // namespace

CsvLayout CsvLayout::Find(std::string_view text, std::span<const std::string> key, std::span<const std::string> known,
                          char separator) {
  const bool has_hint = text.starts_with("sep=") && text.find_first_of("\r\n") == 5;  // Excel writes such a line.
  if (has_hint && separator == 0) separator = text[4];
  const std::vector<std::string_view> lines = FirstLines(text.substr(has_hint ? 5 : 0));
  if (lines.empty()) return {text.size()};
  const std::string choices = separator != 0 ? std::string(1, separator) : std::string(kSeparators);
  const auto at = [&](size_t number, char choice) {
    return CsvLayout{static_cast<size_t>(lines[number].data() - text.data()), choice};
  };
  for (size_t number = 0; number < lines.size(); ++number) {
    for (const char choice : choices) {
      const std::vector<std::string> fields = FoldedFields(lines[number], choice);
      const auto is_named = [&](const std::string& name) { return std::ranges::count(fields, Fold(name)) > 0; };
      if (key.empty() ? std::ranges::none_of(known, is_named) : !std::ranges::all_of(key, is_named)) continue;
      const int64_t width = Width(lines[number], {&choice, 1});
      for (const std::string_view above : Lines(lines).first(number)) {
        if (width > 1 && Width(above, {&choice, 1}) >= width)
          Reject("a line above its header looks like a row: {:.80}. Move the header to the top.", above);
      }
      if (fields.size() > 1 || choice == choices.back()) return at(number, fields.size() > 1 ? choice : choices[0]);
    }
  }
  for (size_t number = 0; number < lines.size(); ++number) {
    for (const char choice : choices) {
      if (IsShapedAsHeader(lines, number, choice)) return at(number, choice);
    }
  }
  return at(0, std::ranges::max(choices, {}, [&](char choice) { return FoldedFields(lines[0], choice).size(); }));
}

std::string KnownName(const std::string& given, std::span<const std::string> known) {
  const std::string name(Trim(given));
  if (std::ranges::count(known, given) > 0) return given;
  std::vector<std::string> alike;
  std::ranges::copy_if(known, std::back_inserter(alike),
                       [&](const std::string& each) { return Fold(each) == Fold(name); });
  const bool is_clear =
      !alike.empty() && std::ranges::count(alike, alike[0]) == std::ssize(alike) && !Fold(name).empty();
  return is_clear ? alike[0] : name;
}

std::string PlainName(std::string_view name) {
  std::string spaced(name);
  std::ranges::replace_if(spaced, [](char c) { return IsPunctuation(c) && c != '_'; }, ',');
  std::string plain;
  for (const char16_t unit : ToUtf16(Join(SplitList(spaced), "_")))
    plain += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : fmt::format("_u{:04x}", static_cast<int>(unit));
  return plain.empty() ? std::string(name) : IsDigit(plain[0]) ? "_" + plain : plain;
}

}  // namespace lakedex
