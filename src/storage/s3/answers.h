#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// The little XML that S3 answers in.
namespace lakedex::s3 {

struct ListedObject {
  std::string key;  ///< A folder's ends with "/".
  int64_t size_bytes = 0;
  std::chrono::system_clock::time_point modified;
  std::string etag;
};

struct ListPage {
  std::vector<ListedObject> objects;  ///< By key, with the folders.
  std::string next;                   ///< Continues the listing; empty on its last page.
};

/// Throws unless it is a whole answer to ListObjectsV2, since a short list would pass for a table with fewer files.
ListPage ParseListPage(std::string_view xml);

/// A result or an error: the name of its root element, and the text of that element's children.
struct Outcome {
  std::string Field(const std::string& field) const { return fields.contains(field) ? fields.at(field) : ""; }

  std::string name;  ///< Empty unless the answer is a whole XML document.
  std::map<std::string, std::string> fields;
};

Outcome ParseOutcome(std::string_view xml);

}  // namespace lakedex::s3
