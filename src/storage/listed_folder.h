#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/backoff.h"
#include "lakedex/error.h"
#include "storage/storage.h"

/// Readers take no lock, so upkeep may remove what one has listed and has yet to read.
namespace lakedex {

/// That has happened. A new attempt would see a later version.
class Overtaken : public Error {
 public:
  explicit Overtaken(std::string_view location);
};

/// Runs `read` until it is not overtaken, or for so long that it never will be. It must be safe to repeat.
template <typename Function>
auto RestartIfOvertaken(const Function& read) {
  using namespace std::chrono_literals;
  constexpr int kFewestAttempts = 3;
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  Backoff backoff(100us, 100ms);
  for (int attempt = 1;; ++attempt, backoff.Wait()) {
    try {
      return read();
    } catch (const Overtaken&) {
      if (attempt >= kFewestAttempts && std::chrono::steady_clock::now() > deadline) throw;
    }
  }
}

/// The names in a folder, as one listing saw them. `storage` must outlive it.
class ListedFolder {
 public:
  ListedFolder(const Storage& storage, std::string path);

  const std::string& path() const { return path_; }
  const std::vector<std::string>& names() const { return names_; }
  /// Lists it again.
  bool HasChanged() const;

  /// Runs `read` on files of the folder. Throws Overtaken if one is missing and the folder has changed.
  template <typename Function>
  auto Using(const Function& read) const {
    try {
      return read();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kNotFound && HasChanged()) throw Overtaken(storage_->Locate(path_));
      throw;
    }
  }
  /// `path` is relative to the storage.
  std::string Read(std::string_view path) const;

 private:
  const Storage* storage_;
  std::string path_;
  std::vector<std::string> names_;
};

}  // namespace lakedex
