#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace lakedex {

/// Remembers what some small texts parsed into. The text itself is the key, so no answer is ever stale. Thread-safe.
template <typename Parsed>
class Memo {
 public:
  /// `parse()` gives a shared pointer, and may depend on nothing but `text`.
  template <typename Function>
  std::shared_ptr<const Parsed> Get(std::string_view text, const Function& parse) {
    if (text.size() > kMaxBytes / 4) return parse();
    {
      const std::scoped_lock lock(mutex_);
      if (const auto found = known_.find(text); found != known_.end()) return found->second;
    }
    std::shared_ptr<const Parsed> parsed = parse();
    const std::scoped_lock lock(mutex_);
    bytes_ += text.size();
    if (bytes_ > kMaxBytes) {
      known_.clear();
      bytes_ = text.size();
    }
    known_.emplace(text, parsed);
    return parsed;
  }

 private:
  /// Of text, which may grow fortyfold when parsed.
  static constexpr size_t kMaxBytes = 256 << 10;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Parsed>, std::less<>> known_;
  size_t bytes_ = 0;
};

}  // namespace lakedex
