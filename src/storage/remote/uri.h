#pragma once

#include <string>
#include <string_view>

namespace lakedex {

/// scheme://authority/path. As in Hadoop, the path is taken as it is, with nothing decoded.
struct Uri {
  /// `location` passes IsUri(). One that holds a password or a signature is refused, lest messages and plans repeat it.
  static Uri Parse(std::string_view location);

  /// The location of another path under the same authority.
  std::string Locate(std::string_view other_path) const;

  std::string scheme;
  std::string authority;
  std::string path;  ///< With no "/" at either end.
};

}  // namespace lakedex
