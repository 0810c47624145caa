#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/storage.h"

namespace lakedex {

/// Holds what one step of an operation leaves for the next. Nothing here is durable. Thread-safe.
class Scratch {
 public:
  virtual ~Scratch() = default;
  /// A thread has at most one file open at a time.
  virtual std::unique_ptr<OutputFile> Create(const std::string& name) = 0;
  virtual BufferPtr Read(const std::string& name, int64_t offset, int64_t length) const = 0;
  /// A hint that Read() will soon be asked for this.
  virtual void WillRead(const std::string& /*name*/, int64_t /*offset*/, int64_t /*length*/) const {}
  /// Frees the file's space early, if that is worth it.
  virtual void Drop(const std::string& /*name*/) {}

  void Put(const std::string& name, std::string_view content);
};

/// In the spill folder, as one file that has no name, so that not even `kill -9` leaves anything behind.
std::unique_ptr<Scratch> OpenDiskScratch();
/// In a folder that several processes reach. Whoever made the folder deletes it.
std::unique_ptr<Scratch> OpenSharedScratch(std::shared_ptr<Storage> folder);

}  // namespace lakedex
