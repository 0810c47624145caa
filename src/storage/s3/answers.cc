#include "storage/s3/answers.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "base/errors.h"
#include "base/text.h"
#include "base/time_text.h"

namespace lakedex::s3 {
namespace {

/// Gives the content of the next element of that name, and moves past it.
std::optional<std::string_view> TakeElement(std::string_view& xml, std::string_view name) {
  const size_t open = xml.find(fmt::format("<{}>", name));
  const size_t close = xml.find(fmt::format("</{}>", name), open);
  if (close == std::string_view::npos) return std::nullopt;
  const std::string_view content = xml.substr(0, close).substr(open + name.size() + 2);
  xml.remove_prefix(close);
  return content;
}

std::string EntityText(std::string_view name) {
  static const std::map<std::string_view, std::string> kNamed = {
      {"amp", "&"}, {"lt", "<"}, {"gt", ">"}, {"quot", "\""}, {"apos", "'"}};
  if (const auto found = kNamed.find(name); found != kNamed.end()) return found->second;
  const bool is_hex = name.starts_with("#x");
  uint16_t unit = 0;
  if (!name.starts_with('#') ||
      std::from_chars(name.data() + (is_hex ? 2 : 1), name.data() + name.size(), unit, is_hex ? 16 : 10).ec !=
          std::errc())
    Fail(ErrorKind::kIo, "the server's answer is not XML");
  return ToUtf8(std::u16string(1, unit));
}

ListedObject ParseObject(std::string_view xml) {
  const std::optional<int64_t> size = ParseInteger(ElementText(xml, "Size"));
  const std::optional<Int128> nanos = ParseTimestamp(ElementText(xml, "LastModified"));
  if (!size || *size < 0 || !nanos || *nanos < 0 || *nanos > INT64_MAX)
    Fail(ErrorKind::kIo, "the server lists an object with no size or time");
  return {ElementText(xml, "Key"), *size,
          std::chrono::system_clock::time_point(std::chrono::nanoseconds(static_cast<int64_t>(*nanos))),
          ElementText(xml, "ETag")};
}

}  // namespace

std::string ElementText(std::string_view xml, std::string_view name) {
  std::string_view rest = TakeElement(xml, name).value_or("");
  std::string text;
  for (size_t start = 0, end = 0; (end = rest.find(';', start = rest.find('&'))) != std::string_view::npos;) {
    text.append(rest.substr(0, start)).append(EntityText(rest.substr(start + 1, end - start - 1)));
    rest.remove_prefix(end + 1);
  }
  return text.append(rest);
}

ListPage ParseListPage(std::string_view xml) {
  ListPage page = {.next = ElementText(xml, "NextContinuationToken")};
  if (!Trim(xml).ends_with("</ListBucketResult>") || page.next.empty() == (ElementText(xml, "IsTruncated") == "true"))
    Fail(ErrorKind::kIo, "the server's answer is no whole listing");
  for (std::string_view rest = xml; const auto object = TakeElement(rest, "Contents");)
    page.objects.push_back(ParseObject(*object));
  for (std::string_view rest = xml; const auto folder = TakeElement(rest, "CommonPrefixes");)
    page.objects.push_back({ElementText(*folder, "Prefix")});
  std::ranges::sort(page.objects, {}, &ListedObject::key);
  return page;
}

}  // namespace lakedex::s3
