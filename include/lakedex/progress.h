#pragma once

namespace lakedex {

/// While it lives, the calls that this thread makes draw a bar on standard error for any step that takes long, and
/// erase it afterwards. They draw nothing unless that is a terminal, or if LAKEDEX_PROGRESS is 0.
class ProgressBars {
 public:
  ProgressBars();
  ProgressBars(const ProgressBars&) = delete;
  ProgressBars& operator=(const ProgressBars&) = delete;
  ~ProgressBars();
};

}  // namespace lakedex
