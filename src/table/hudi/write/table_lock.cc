#include "table/hudi/write/table_lock.h"

#include <algorithm>

#include "base/errors.h"
#include "base/option_values.h"
#include "base/text.h"
#include "storage/lock_wait.h"
#include "storage/open/open.h"
#include "table/hudi/layout/table_config.h"

namespace lakedex::hudi {
namespace {

using std::chrono::minutes;

constexpr std::string_view kHeartbeats = ".hoodie/.heartbeat";
constexpr std::string_view kLease = ".hoodie/.locks/table_lock.json";
constexpr std::string_view kLockFile = "lock";
/// Hudi's default: two missed beats.
constexpr minutes kHeartbeatLife(2);
/// As long as Hudi's lease on an object store lasts.
constexpr minutes kLockFileLife(5);

struct LocalTableLock final : StorageLock {
  std::unique_ptr<StorageLock> against_lakedex;
  std::unique_ptr<StorageLock> against_spark;
};

bool IsNewerThan(const Storage& folder, std::string_view path, minutes age) {
  const std::optional<DirectoryEntry> entry = folder.Stat(path);
  return entry && std::chrono::floor<minutes>(std::chrono::system_clock::now() - entry->modified) < age;
}

void CheckLockOptions(const Storage& table) {
  const std::string mode =
      Upper(TextOption(table.options(), "hoodie.write.concurrency.mode").value_or("SINGLE_WRITER"));
  if (mode != "SINGLE_WRITER" && mode != "OPTIMISTIC_CONCURRENCY_CONTROL") {
    Fail(ErrorKind::kUnsupported,
         "lakedex does not support hoodie.write.concurrency.mode={}. Leave it out: writers can share a table as it is.",
         mode);
  }
  const std::string provider = TextOption(table.options(), "hoodie.write.lock.provider").value_or("");
  const char* ours = table.is_remote() ? "StorageBasedLockProvider" : "FileSystemBasedLockProvider";
  if (provider.empty() || provider.ends_with(ours) || provider.ends_with("InProcessLockProvider")) return;
  Fail(ErrorKind::kUnsupported,
       "lakedex cannot take the lock of {}. Have every writer of {} use org.apache.hudi.client.transaction.lock.{}.",
       provider, table.Locate(""), ours);
}

/// Spark's lock file names no owner and is never refreshed, so only its age and the heartbeats tell.
bool IsAbandoned(const Storage& table, const Storage& folder) {
  const Claimant claimant = folder.ClaimantOf(kLockFile);
  if (claimant != Claimant::kOtherProgram) return claimant == Claimant::kDead;
  const minutes life(
      IntegerOption(table.options(), "hoodie.write.lock.filesystem.expire", 0).value_or(kLockFileLife.count()));
  const auto is_sparks = [&](const std::string& instant) { return RunnerOf(table, instant) == Runner::kOtherProgram; };
  return life > minutes(0) && std::ranges::none_of(table.ListNames(kHeartbeats), is_sparks) &&
         !IsNewerThan(folder, kLockFile, life);
}

std::unique_ptr<StorageLock> TakeLockFile(Storage& table) {
  const std::string elsewhere = TextOption(table.options(), "hoodie.write.lock.filesystem.path").value_or("");
  const auto folder = elsewhere.empty() ? table.Child(kMetaFolder) : OpenStorage(elsewhere, table.options());
  return WaitForLock(table, "another program holds " + folder->Locate(kLockFile), [&] {
    std::unique_ptr<StorageLock> lock = folder->Claim(kLockFile);
    if (!lock && IsAbandoned(table, *folder)) {
      folder->Delete(kLockFile);
      lock = folder->Claim(kLockFile);
    }
    return lock;
  });
}

}  // namespace

/// Spark deletes the lock file whoever holds it, so lakedex writers do not rely on it among themselves.
std::unique_ptr<StorageLock> LockTable(Storage& table) {
  CheckLockOptions(table);
  if (table.is_remote()) return table.Lock(kLease);
  auto lock = std::make_unique<LocalTableLock>();
  lock->against_lakedex = table.Lock();
  if (table.Exists(kMetaFolder)) lock->against_spark = TakeLockFile(table);
  return lock;
}

std::unique_ptr<StorageLock> KeepWritersOut(Storage& table) {
  if (!table.is_remote()) return table.Lock();
  try {
    return table.Lock(kLease);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported && error.kind() != ErrorKind::kIo) throw;
    return nullptr;
  }
}

std::unique_ptr<StorageLock> StartHeartbeat(Storage& table, std::string_view instant) {
  const std::string path = JoinPath(kHeartbeats, instant);
  std::unique_ptr<StorageLock> heartbeat = table.Claim(path);
  if (!heartbeat && RunnerOf(table, instant) == Runner::kNobody) {  // Of an earlier attempt at the same plan.
    table.Delete(path);
    heartbeat = table.Claim(path);
  }
  if (!heartbeat)
    Fail(ErrorKind::kConflict, "another writer is running {} in {}. Try again later.", instant, table.Locate(""));
  return heartbeat;
}

Runner RunnerOf(const Storage& table, std::string_view instant) {
  const std::string path = JoinPath(kHeartbeats, instant);
  const Claimant claimant = table.ClaimantOf(path);
  if (claimant == Claimant::kOtherProgram) table.ForgetListings(kHeartbeats);
  if (claimant == Claimant::kOtherProgram && IsNewerThan(table, path, kHeartbeatLife)) return Runner::kOtherProgram;
  return claimant == Claimant::kAlive ? Runner::kLakedex : Runner::kNobody;
}

void DeleteDeadHeartbeats(Storage& table) {
  for (const std::string& name : table.ListNames(kHeartbeats)) {
    if (table.ClaimantOf(JoinPath(kHeartbeats, name)) == Claimant::kDead) table.Delete(JoinPath(kHeartbeats, name));
  }
}

}  // namespace lakedex::hudi
