#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "format/hfile/reader.h"
#include "format/hfile/writer.h"
#include "table/hudi/metadata/records.h"

/// A hash table from key to file group, in two meta blocks of a record index HFile, which Hudi passes by. The HFile's
/// own blocks are gzip, and a large batch would inflate nearly all of them; here a key costs one uncompressed page.
/// Keys are known by their hashes: see docs/key-directory-format.md for the layout and the odds.
namespace lakedex::hudi {

struct HashedKey {
  static HashedKey Of(std::string_view key, uint32_t number);

  uint64_t low = 0;
  uint64_t high = 0;
  uint32_t number = 0;  ///< Of the key's group when writing; of the key itself when looking up.
};

/// Writes nothing if it cannot tell two of the keys apart.
void WriteKeyDirectory(hfile::Writer& file, std::span<const HashedKey> keys, std::span<const GroupId> groups);

class KeyDirectory {
 public:
  /// Absent if the file has none of a version that we know. `file` must outlive it.
  static std::optional<KeyDirectory> Open(const hfile::Reader& file);

  const std::vector<GroupId>& groups() const { return groups_; }
  /// Calls `found(number, group)` for those of `keys` that the file holds. They are sorted by `high`.
  void Find(std::span<const HashedKey> keys, const std::function<void(uint32_t, uint32_t)>& found) const;

 private:
  const hfile::Reader* file_ = nullptr;
  uint32_t pages_ = 0;
  std::vector<GroupId> groups_;
};

}  // namespace lakedex::hudi
