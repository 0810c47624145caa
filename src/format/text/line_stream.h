#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "format/text/unpack.h"
#include "lakedex/options.h"
#include "storage/posix.h"

namespace lakedex {

/// A line of a stream, with its place for messages.
struct Line {
  std::string text;
  int64_t number = 0;
};

/// Whether the path, which may be "-", names something that gives its bytes as they come.
bool IsPipe(const std::string& path);

/// The lines of files and pipes, one after another, as they come. Blank ones are passed over.
class LineStream {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  LineStream(std::span<const std::string> paths, const Options& options) : paths_(paths), options_(options) {}

  /// Absent at the end, and if none has come by `deadline`.
  std::optional<Line> Next(Deadline deadline);
  bool is_at_end() const { return is_drained_ && paths_.empty() && at_ >= held_.size(); }
  /// Whether the lines come from a pipe, which may never end.
  bool is_live() const { return static_cast<bool>(pipe_); }
  const std::string& name() const { return name_; }

 private:
  void OpenNext();
  /// False if nothing has come.
  bool ReadMore(Deadline deadline);

  std::span<const std::string> paths_;
  const Options& options_;
  std::string name_;
  ByteSource file_;
  Descriptor pipe_;
  bool is_drained_ = true;
  std::string held_;
  size_t at_ = 0;
  size_t searched_ = 0;
  int64_t number_ = 0;
};

}  // namespace lakedex
