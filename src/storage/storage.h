#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakedex/options.h"

namespace lakedex {

using InputFile = arrow::io::RandomAccessFile;
using BufferPtr = std::shared_ptr<arrow::Buffer>;

/// Throws unless the file holds the whole range.
BufferPtr ReadRange(InputFile& file, int64_t offset, int64_t length);

/// XFS and Btrfs share a copy's blocks of this size with its source, where both lie alike within them.
inline constexpr int64_t kFileBlockBytes = 4096;

/// A new file, written front to back. It is durable only after Close() and Storage::Sync().
class OutputFile {
 public:
  virtual ~OutputFile() = default;
  virtual void Write(std::span<const std::string_view> pieces) = 0;
  /// Appends a range of another file; storage that can do so without reading it overrides this.
  virtual void Copy(InputFile& source, int64_t offset, int64_t length);
  virtual void Close() = 0;
};

struct DirectoryEntry {
  std::string name;
  bool is_directory = false;
  int64_t size_bytes = 0;
  std::chrono::system_clock::time_point modified;
  uint64_t stamp = 0;  ///< Changes when the file does, even if its size and time are kept; 0 if the storage has none.
};

/// Held until destroyed, or until the process dies.
class StorageLock {
 public:
  virtual ~StorageLock() = default;
};

/// Who stands behind a file such as Storage::Claim() makes.
enum class Claimant : uint8_t { kNone, kAlive, kDead, kOtherProgram };

/// A folder and everything under it. Paths are relative to it and "" is the folder itself. Thread-safe.
/// Every change to a table passes through here, which is where tests inject faults.
class Storage {
 public:
  explicit Storage(std::shared_ptr<const Options> options) : options_(std::move(options)) {}
  virtual ~Storage() = default;

  /// Those that it was opened with, for opening other locations alike. They may hold secrets.
  const Options& options() const { return *options_; }
  const std::shared_ptr<const Options>& shared_options() const { return options_; }
  /// Whether each call costs a request. Such storage has no empty folders.
  virtual bool is_remote() const { return false; }

  /// The absolute location, for messages and for Hudi's plans.
  virtual std::string Locate(std::string_view path) const = 0;
  virtual std::shared_ptr<Storage> Child(std::string_view path) const = 0;

  /// Sorted by name; empty if there is no such folder.
  virtual std::vector<DirectoryEntry> List(std::string_view directory) const = 0;
  /// As List(), for callers that need no sizes or times.
  virtual std::vector<std::string> ListNames(std::string_view directory) const = 0;
  virtual std::optional<DirectoryEntry> Stat(std::string_view path) const = 0;
  virtual std::shared_ptr<InputFile> Open(std::string_view path) const = 0;
  /// An object store answers from the listings that it has made while it is locked, or if it was opened for one read.
  /// This lets it see the changes until now within a folder.
  virtual void ForgetListings(std::string_view /*directory*/) const {}

  /// Makes missing folders on the way. Throws if the file exists.
  virtual std::unique_ptr<OutputFile> Create(std::string_view path) = 0;
  /// Atomic and durable. Returns false, changing nothing, if the file exists; but an object store cannot tell a file
  /// with the same content from an attempt of its own, and returns true.
  virtual bool PutIfAbsent(std::string_view path, std::string_view content) = 0;
  /// Atomic and durable, whether or not the file exists.
  virtual void Put(std::string_view path, std::string_view content) = 0;
  /// Removes a file or an empty folder. An absent one, or a folder with content, is left alone.
  virtual void Delete(std::string_view path) = 0;
  virtual void DeleteTree(std::string_view directory) = 0;
  /// Makes the files durable, or their deletion, along with the folder entries that lead to them.
  virtual void Sync(std::span<const std::string> paths) = 0;

  /// Exclusive use of the folder, which it creates if need be; null if another has that. An object store keeps a lease
  /// in the file `lease`, and refuses changes through this object and its children once that has lapsed.
  virtual std::unique_ptr<StorageLock> TryLock(std::string_view lease) = 0;
  /// Makes a file, and keeps its time fresh until the result is destroyed, which deletes it. Null if the file exists.
  virtual std::unique_ptr<StorageLock> Claim(std::string_view path) = 0;
  virtual Claimant ClaimantOf(std::string_view path) const = 0;

  /// Waits for TryLock(), and throws a conflict if that takes longer than the options allow.
  std::unique_ptr<StorageLock> Lock(std::string_view lease = ".lock");
  bool Exists(std::string_view path) const { return Stat(path).has_value(); }
  std::string Read(std::string_view path) const;
  /// Create(), one write and Close().
  void WriteFile(std::string_view path, std::string_view content);

 private:
  std::shared_ptr<const Options> options_;
};

/// A parallel loop whose body mostly asks `storage`: as wide as suits requests to an object store, or else the cores.
void ForEachRequest(const Storage& storage, size_t count, const std::function<void(size_t)>& body);

/// Joins with "/"; either side may be empty.
std::string JoinPath(std::string_view directory, std::string_view name);
std::string_view ParentOf(std::string_view path);
std::string_view NameOf(std::string_view path);

}  // namespace lakedex
