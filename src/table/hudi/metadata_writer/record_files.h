#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/hfile/writer.h"
#include "table/hudi/files/written_files.h"
#include "table/hudi/layout/file_names.h"
#include "table/hudi/metadata/file_lists.h"
#include "table/hudi/metadata/key_directory.h"
#include "table/hudi/timeline/commit_metadata.h"
#include "write/core/task_context.h"

/// Makes the base files and logs of the metadata table.
namespace lakedex::hudi::metadata {

struct IndexEntry {
  std::string_view key;
  int32_t place = 0;
  uint64_t sort_prefix = 0;
};

/// One HFile of records, which are added in key order.
class RecordFile {
 public:
  explicit RecordFile(hfile::Writer::Sink sink) : file_(std::move(sink)) {}

  /// `value` is in the form of MetadataRecordSchema().
  void Add(std::string_view key, std::string_view value) { file_.Add(key, value); }
  void AddLists(const FileLists& lists);
  /// `places` may grow from one call to the next.
  void AddEntry(std::string_view key, const std::vector<KeyPlace>& places, int32_t place);
  /// Sorts the entries, and adds one for each key. Throws if a key is in two file groups, unless the
  /// index `takes_doubled_keys`.
  void AddEntries(std::span<IndexEntry> entries, const std::vector<KeyPlace>& places, bool takes_doubled_keys = false);

  int64_t records() const { return file_.cells(); }
  /// Gives the size.
  int64_t Finish();

 private:
  struct EncodedPlace {
    std::string value;
    uint32_t group = 0;
  };

  hfile::Writer file_;
  std::vector<EncodedPlace> encoded_;
  std::map<GroupId, uint32_t> group_numbers_;
  std::vector<GroupId> groups_;
  std::vector<HashedKey> hashes_;
};

/// Adds the records of one HFile.
using Content = std::function<void(RecordFile&)>;

/// Where a new file goes.
struct Target {
  std::string LogPath(const LogNamer& names) const { return names.PathFor(partition, file_id, slice); }

  std::string partition;
  std::string file_id;
  std::string instant;
  std::optional<FileSlice> slice;  ///< The one that it changes; absent for a new file group.
  std::string base_name = NewHFileName(file_id, instant);
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, partition, file_id, instant, slice, base_name)

FileChange WriteBaseFile(Storage& folder, const Target& target, const Content& content);
/// `content` is not called if `records` is zero. A log with nothing in it serves to make a file group exist.
FileChange WriteLog(Storage& folder, const std::string& path, const Target& target, int64_t records,
                    const Content& content, std::span<const std::string_view> deleted = {});

}  // namespace lakedex::hudi::metadata
