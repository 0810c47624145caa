#pragma once

#include <deque>
#include <optional>
#include <string>

#include "base/key_table.h"
#include "format/parquet/leaf_rows.h"

namespace lakedex::pq {

/// A column chunk's dictionary. It only grows, so the codes in existing pages stay valid.
class Dictionary {
 public:
  static constexpr int kCodeWidth = sizeof(int32_t);

  explicit Dictionary(LeafRows entries) : entries_(std::move(entries)) {}

  const LeafRows& entries() const { return entries_; }
  int64_t size() const { return entries_.rows; }

  /// The same rows with codes for values, adding the entries that are new.
  LeafRows Encode(const LeafRows& rows);
  /// Gives up past `max_entries`, or as soon as the first values show that it will get there.
  std::optional<LeafRows> TryEncode(const LeafRows& rows, int64_t max_entries);
  LeafRows Decode(const LeafRows& coded) const;
  /// Each entry that `codes` name, once.
  Values Used(std::span<const int32_t> codes) const;

 private:
  void IndexEntries();
  int32_t CodeOf(std::string_view value);
  LeafRows StartEncoding(const LeafRows& rows);
  void AppendCodes(const Values& values, int64_t count, Values& codes);

  LeafRows entries_;
  KeyTable table_;
  std::vector<int32_t> code_of_key_;  ///< Another writer's dictionary may hold a value twice.
  std::deque<std::string> keys_;      ///< Fixed-width entries move as they grow, so the table views these copies.
};

}  // namespace lakedex::pq
