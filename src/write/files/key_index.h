#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakedex/source.h"
#include "lakedex/write_index.h"
#include "source/read_request.h"
#include "write_index/key_segment.h"

/// The write index of tables whose files never change. Its segments name the files that they cover, and the others are
/// searched. So it needs no part in a commit, and stays right whatever other engines do.
namespace lakedex {

inline constexpr const char* kKeyIndex = "key";
inline constexpr std::string_view kKeyIndexFolder = "_lakedex/keys";

/// What the entries of a segment must be of, to serve a table.
struct KeySpec {
  KeySpec(const std::string& table_id, const ReadRequest& table, std::span<const std::string> key_fields,
          std::span<const std::string> precombine);

  std::string key;       ///< See SegmentHeader. It is empty if the table has no key.
  std::string ordering;  ///< Empty unless the entries can hold the precombine values.
  uint64_t seed = 0;
};

/// What a segment calls a data file.
inline std::string CoveredNameOf(const SourceSplit& split) {
  return split.Address() + "#" + std::to_string(split.file().size_bytes);
}

/// The segments as one listing saw them. Thread-safe.
class KeyIndex {
 public:
  struct Segment {
    std::string path;
    std::optional<KeySegment> opened;  ///< Absent if it is damaged, or gone.
    bool is_newer = false;             ///< A later release wrote it.
  };

  KeyIndex(std::shared_ptr<Storage> table, KeySpec spec);

  const KeySpec& spec() const { return spec_; }
  const std::vector<Segment>& segments() const { return segments_; }
  bool Serves(const Segment& segment) const { return segment.opened && segment.opened->header().key == spec_.key; }

  /// For each of `splits`, where it has the keys of `rows`, deleted or not; absent if no segment covers it. With
  /// `drops_damaged`, a segment that proves damaged is deleted, and so is built again.
  std::vector<std::optional<GroupRows>> Find(std::span<const SourceSplit* const> splits,
                                             std::span<const std::string_view> keys, std::span<const int64_t> rows,
                                             bool drops_damaged) const;

 private:
  std::shared_ptr<Storage> table_;
  KeySpec spec_;
  std::vector<Segment> segments_;
};

/// The factory of the index kKeyIndex.
std::unique_ptr<WriteIndex> MakeKeyIndex(const TableView& table, const Options& options);

/// If the filter lists the keys that can match, this leaves of each covered split only the rows that have them.
void NarrowByKeyIndex(const std::string& location, const std::string& table_id, const ReadRequest& table,
                      std::span<const std::string> key_fields, const SplitFilter& filter, SplitListing& listing);

}  // namespace lakedex
