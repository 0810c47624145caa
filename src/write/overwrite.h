#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/text/input_files.h"
#include "lakedex/write_index.h"
#include "source/hudi/key_generator.h"
#include "write/fresh_buckets.h"
#include "write/settings.h"

namespace lakedex {

/// Whether the operation retires whole file groups, and so commits as a replacecommit.
bool ReplacesGroups(Operation operation);

/// For delete_partition: the partitions that its option names, or else those that the rows' values do.
std::vector<PartitionRows> PartitionsToDelete(const hudi::Snapshot& table, const InputRows& input,
                                              const hudi::KeyGenerator& generator, const Options& options);

/// The file groups that such a write retires, and what that means for its index.
class Overwrite {
 public:
  /// `options` are those of an IndexChoice. Throws if a pending clustering has one of the groups.
  Overwrite(const hudi::Snapshot& table, Operation operation, const KeyBatch& batch, const Options& options,
            const WriteIndexTraits& index);

  bool is_empty() const { return slices_.empty(); }
  int64_t rows() const { return rows_; }

  /// The new groups that a bucket index wants for the batch; none under another index. Throws if a key would be
  /// doubled, because the index is global and a partition that stays has it.
  Locations Locate(WriteIndex& index, const KeyBatch& batch) const;
  /// Adds the groups that go to the commit, and their keys to `changes` if the index is external; the metadata table
  /// finds those by itself.
  void AddTo(Transaction& transaction, const std::string& instant, hudi::CommitMetadata& commit,
             std::vector<GroupChange>& changes);
  void Committed() const;

 private:
  void CheckNotKept(const GroupRows& group, const KeyBatch& batch) const;

  const hudi::Snapshot& table_;
  bool is_whole_table_;
  std::vector<FileSlice> slices_;
  std::vector<ColumnPtr> keys_;
  int64_t rows_ = 0;
  std::optional<FreshBuckets> buckets_;
};

}  // namespace lakedex
