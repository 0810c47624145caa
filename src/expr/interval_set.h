#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace lakedex::expr {

/// A set of ordered values, held as the ascending edges at which membership flips. An edge belongs to what follows it.
template <typename T>
class IntervalSet {
 public:
  IntervalSet() = default;
  static IntervalSet All() { return ~IntervalSet(); }
  static IntervalSet From(T begin) {
    IntervalSet set;
    set.edges_.push_back(std::move(begin));
    return set;
  }

  /// Adds [begin, end), which must not start before the end of what the set holds.
  void Append(T begin, T end) {
    if (!(begin < end)) return;
    !edges_.empty() && edges_.back() == begin ? edges_.pop_back() : edges_.push_back(std::move(begin));
    edges_.push_back(std::move(end));
  }

  bool starts_inside() const { return starts_inside_; }
  const std::vector<T>& edges() const { return edges_; }
  bool empty() const { return !starts_inside_ && edges_.empty(); }
  bool is_all() const { return starts_inside_ && edges_.empty(); }

  bool Contains(const T& value) const { return IsInside(EdgesUpTo(value)); }

  /// Whether it holds anything in [low, high]. An absent bound is no bound.
  bool Overlaps(const std::optional<T>& low, const std::optional<T>& high) const {
    const size_t passed = low ? EdgesUpTo(*low) : 0;
    return IsInside(passed) || (passed < edges_.size() && (!high || !(*high < edges_[passed])));
  }

  IntervalSet operator~() const {
    IntervalSet rest = *this;
    rest.starts_inside_ = !starts_inside_;
    return rest;
  }
  IntervalSet operator&(const IntervalSet& other) const { return Merge(other, /*needs_both=*/true); }
  IntervalSet operator|(const IntervalSet& other) const { return Merge(other, /*needs_both=*/false); }

 private:
  size_t EdgesUpTo(const T& value) const {
    return std::upper_bound(edges_.begin(), edges_.end(), value) - edges_.begin();
  }
  bool IsInside(size_t edges_passed) const { return starts_inside_ != (edges_passed % 2 == 1); }

  IntervalSet Merge(const IntervalSet& other, bool needs_both) const {
    size_t mine = 0;
    size_t theirs = 0;
    const auto is_inside = [&] {
      return needs_both ? IsInside(mine) && other.IsInside(theirs) : IsInside(mine) || other.IsInside(theirs);
    };
    IntervalSet merged;
    merged.starts_inside_ = is_inside();
    while (mine < edges_.size() || theirs < other.edges_.size()) {
      const bool is_mine =
          theirs == other.edges_.size() || (mine < edges_.size() && edges_[mine] < other.edges_[theirs]);
      const T& edge = is_mine ? edges_[mine++] : other.edges_[theirs++];
      if (!is_mine && mine < edges_.size() && edges_[mine] == edge) ++mine;
      if (is_inside() != merged.IsInside(merged.edges_.size())) merged.edges_.push_back(edge);
    }
    return merged;
  }

  bool starts_inside_ = false;
  std::vector<T> edges_;
};

}  // namespace lakedex::expr
