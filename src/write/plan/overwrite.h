#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "format/text/input_files.h"
#include "lakedex/write_index.h"
#include "source/hudi/keys/key_generator.h"
#include "write/options/settings.h"
#include "write/plan/fresh_buckets.h"
#include "write/plan/task.h"

namespace lakedex {

/// Whether the operation retires whole file groups, and so commits as a replacecommit.
bool ReplacesGroups(Operation operation);

/// For delete_partition: the partitions that its option names, or else those that the rows' values do.
std::vector<PartitionRows> PartitionsToDelete(const hudi::Snapshot& table, const InputRows& input,
                                              const hudi::KeyGenerator& generator, const Options& options);

/// Throws if a key would be doubled, because the index is global and has found it in a partition that stays.
void CheckNoKeyIsKept(const hudi::Snapshot& table, const KeyBatch& batch, const std::vector<GroupRows>& located,
                      const std::set<std::string>& replaced);

/// The file groups that such a write retires, and what that means for its index.
class Overwrite {
 public:
  /// The site's options are those of an IndexChoice. Throws if a pending clustering has one of the groups.
  Overwrite(const TableSite& site, Operation operation, const std::set<std::string>& partitions,
            const WriteIndexTraits& index);

  const std::vector<FileSlice>& slices() const { return slices_; }
  int64_t rows() const { return rows_; }

  /// Turns a task for a bucket's group, which goes, into one for a new group.
  void Redirect(TaskOutline& task) const;
  /// Adds the groups that go to the commit.
  void AddTo(Transaction& transaction, const std::string& instant, hudi::CommitMetadata& commit);
  void Committed(Storage& table) const;

 private:
  std::vector<FileSlice> slices_;
  int64_t rows_ = 0;
  std::optional<FreshBuckets> buckets_;
};

void AddOverwriteJobs(Jobs& jobs);

}  // namespace lakedex
