#pragma once

#include <span>
#include <string>

#include "source/hudi/snapshot.h"
#include "write/commit/key_changes.h"

/// Spark trusts the metadata table without looking at the data, so every change to a table must reach it first.
/// The caller holds the table's lock. `table` is the newest snapshot, in which `instant` has not completed.
namespace lakedex::metadata {

/// Throws if a write with these options would have to drop an index that a user created, or if Spark is
/// at work on the metadata table. It changes nothing.
void CheckUpkeep(const hudi::Snapshot& table, const Options& options);

/// Whether RecordCommit() will need the keys that come and go.
bool KeepsRecordIndex(const hudi::Snapshot& table, const Options& options);

/// For a commit of any kind, whose pending instant is durable. `changes` are its keys that come and go; a service
/// gives none. Builds the record index if `options` ask for it. The commit must complete after the returned time.
std::string RecordCommit(const hudi::Snapshot& table, const Options& options, const std::string& instant,
                         const hudi::CommitMetadata& commit, KeyChanges changes);

/// The same for a clean. `deleted` are paths within the table, and `partitions` are gone altogether.
std::string RecordClean(const hudi::Snapshot& table, const Options& options, const std::string& instant,
                        std::span<const std::string> deleted, std::span<const std::string> partitions);

/// Must come before `instant` leaves the table's timeline, or its entries would count as committed.
void RollBack(const hudi::Snapshot& table, const std::string& instant);

}  // namespace lakedex::metadata
