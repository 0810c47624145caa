#include "format/text/line_stream.h"

#include <arrow/buffer.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/errors.h"
#include "base/fork.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "format/text/input_bytes.h"

namespace lakedex {

bool IsPipe(const std::string& path) {
  struct stat status = {};
  const bool exists = (path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) == 0;
  return exists && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

std::optional<Line> LineStream::Next(Deadline deadline) {
  while (!is_at_end()) {
    const size_t end = held_.find('\n', std::max(at_, searched_));
    if (end == std::string::npos && !is_drained_) {
      searched_ = held_.size();
      if (!ReadMore(deadline)) return std::nullopt;
    } else if (at_ >= held_.size()) {
      OpenNext();
    } else {
      Line line = {held_.substr(at_, end - at_), ++number_};
      at_ += line.text.size() + 1;
      if (line.number == 1 && line.text.starts_with("\xef\xbb\xbf")) line.text.erase(0, 3);
      if (!Trim(line.text).empty()) return line;
    }
  }
  return std::nullopt;
}

void LineStream::OpenNext() {
  const std::string& path = paths_.front();
  paths_ = paths_.subspan(1);
  name_ = InputName(path);
  at_ = searched_ = 0;
  number_ = 0;
  held_.clear();

  is_drained_ = false;
  pipe_ = Descriptor();
  if (!IsPipe(path)) {
    file_ = Reading(name_, [&] { return ReadInputText(path, options_); });
    return;
  }
  pipe_ = Descriptor(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!pipe_) FailWithErrno("read", name_);
}

bool LineStream::ReadMore(Deadline deadline) {
  constexpr size_t kStepBytes = size_t{64} << 10;
  constexpr size_t kMaxLineBytes = size_t{1} << 30;
  for (pollfd watched = {.fd = pipe_.get(), .events = POLLIN};
       pipe_ && poll(&watched, 1, kInterruptPeriod.count()) <= 0;) {
    YieldToFork();
    CheckInterrupt();
    if (std::chrono::steady_clock::now() >= deadline) return false;
  }
  CheckInterrupt();
  held_.erase(0, at_);
  searched_ -= std::exchange(at_, 0);
  const size_t size = held_.size();
  if (size > kMaxLineBytes) Reject("line {} of {} has over {} bytes", number_ + 1, name_, kMaxLineBytes);
  if (!pipe_) {
    const std::shared_ptr<arrow::Buffer> block = Reading(name_, file_);
    if (block) held_.append(std::string_view(*block));
    is_drained_ = !block;
    return true;
  }
  held_.resize(size + kStepBytes);
  const ssize_t count = read(pipe_.get(), held_.data() + size, kStepBytes);
  if (count < 0 && errno != EINTR && errno != EAGAIN) FailWithErrno("read", name_);
  held_.resize(size + std::max<ssize_t>(count, 0));
  is_drained_ = count == 0;
  return true;
}

}  // namespace lakedex
