#include "storage/remote/uri.h"

#include <algorithm>

#include "base/errors.h"
#include "base/text.h"

namespace lakedex {

Uri Uri::Parse(std::string_view location) {
  const size_t scheme_end = location.find("://");
  const std::string_view rest = location.substr(scheme_end + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const std::string query = Lower(rest.substr(std::min(rest.find('?'), rest.size())));
  // A secret key may hold "/", and then its "@" comes after what looks like the authority.
  const size_t colon = authority.find(':');
  const bool has_password = colon != std::string_view::npos && !IsDigits(authority.substr(colon + 1));
  if (has_password || query.find("sig=") != std::string::npos || query.find("signature=") != std::string::npos)
    Reject("a location must not hold a password or a signature. Give credentials as storage options.");
  std::string_view path = rest.substr(authority.size());
  while (path.starts_with('/')) path.remove_prefix(1);
  while (path.ends_with('/')) path.remove_suffix(1);
  return {Lower(location.substr(0, scheme_end)), std::string(authority), std::string(path)};
}

std::string Uri::Locate(std::string_view other_path) const {
  return fmt::format("{}://{}{}{}", scheme, authority, other_path.empty() ? "" : "/", other_path);
}

}  // namespace lakedex
