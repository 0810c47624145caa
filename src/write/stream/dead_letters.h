#pragma once

#include <optional>
#include <string>

#include "format/text/line_stream.h"
#include "lakedex/options.h"

namespace lakedex {

inline constexpr const char* kDeadLettersOption = "lakedex.stream.dead.letters";

/// Where the lines of a stream go that cannot be written.
class DeadLetters {
 public:
  explicit DeadLetters(const Options& options);

  bool is_wanted() const { return path_.has_value(); }
  /// Appends the line durably, or throws `fault` if there is no file for that.
  void Add(const Line& line, const std::string& fault) const;

 private:
  std::optional<std::string> path_;
};

}  // namespace lakedex
