#include "storage/s3/answers.h"

#include <algorithm>
#include <optional>
#include <pugixml.hpp>

#include "base/errors.h"
#include "base/text.h"
#include "base/time_text.h"

namespace lakedex::s3 {
namespace {

/// The root element; null unless the text is a whole document. A key may be nothing but spaces.
pugi::xml_node ParseXml(std::string_view xml, pugi::xml_document& document) {
  constexpr unsigned kFlags = pugi::parse_cdata | pugi::parse_escapes | pugi::parse_ws_pcdata_single;
  return document.load_buffer(xml.data(), xml.size(), kFlags, pugi::encoding_utf8) ? document.document_element()
                                                                                   : pugi::xml_node();
}

ListedObject ParseObject(pugi::xml_node object) {
  const std::optional<int64_t> size = ParseInteger(object.child_value("Size"));
  const std::optional<Int128> nanos = ParseTimestamp(object.child_value("LastModified"));
  if (!size || *size < 0 || !nanos || *nanos < 0 || *nanos > INT64_MAX)
    Fail(ErrorKind::kIo, "the server lists an object with no size or time");
  return {object.child_value("Key"), *size,
          std::chrono::system_clock::time_point(std::chrono::nanoseconds(static_cast<int64_t>(*nanos))),
          object.child_value("ETag")};
}

}  // namespace

Outcome ParseOutcome(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_node root = ParseXml(xml, document);
  Outcome outcome = {root.name()};
  for (const pugi::xml_node field : root.children()) outcome.fields.try_emplace(field.name(), field.child_value());
  return outcome;
}

ListPage ParseListPage(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_node root = ParseXml(xml, document);
  ListPage page = {.next = root.child_value("NextContinuationToken")};
  if (std::string_view(root.name()) != "ListBucketResult" ||
      page.next.empty() == root.child("IsTruncated").text().as_bool())
    Fail(ErrorKind::kIo, "the server's answer is no whole listing");
  for (const pugi::xml_node object : root.children("Contents")) page.objects.push_back(ParseObject(object));
  for (const pugi::xml_node folder : root.children("CommonPrefixes"))
    page.objects.push_back({folder.child_value("Prefix")});
  std::ranges::sort(page.objects, {}, &ListedObject::key);
  return page;
}

}  // namespace lakedex::s3
