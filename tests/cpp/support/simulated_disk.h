#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <string>

namespace lakedex {

/// Files in memory, at "disk://<path>" while it lives. It promises what POSIX does and no more: content lasts through
/// a power cut once the file is synced, and a name, or its removal, once its folder is.
class SimulatedDisk {
 public:
  using Files = std::map<std::string, std::string, std::less<>>;

  /// What becomes of one change. All but the first report a failure.
  enum class Fate : uint8_t { kDone, kRefused, kTorn, kLands };
  struct Change {
    std::string path;
    bool takes_space = false;
  };

  /// It starts with these files, all synced.
  explicit SimulatedDisk(const Files& files = {});
  SimulatedDisk(const SimulatedDisk&) = delete;
  SimulatedDisk& operator=(const SimulatedDisk&) = delete;
  ~SimulatedDisk();

  /// Asked before each change, by one thread at a time.
  void SetFates(std::function<Fate(const Change&)> fate);
  /// Runs before each listing or opening, one thread at a time, and may change the files as another process would.
  void SetRival(std::function<void(Files&)> rival);

  const Files& files() const { return live_; }
  /// What a power cut leaves at worst.
  const Files& synced_files() const { return synced_; }
  /// What one may leave: of the changes that are not synced, some are lost and some are torn.
  Files FilesAfterPowerCut(std::mt19937_64& random) const;

 private:
  class View;
  class Output;
  class Hold;

  /// `apply` is told whether to do only a part.
  void Make(const Change& change, const std::function<void(bool is_torn)>& apply);
  std::unique_lock<std::mutex> LockToRead();
  void SyncFile(const std::string& path);
  void SyncFolder(const std::string& folder);

  std::mutex mutex_;
  Files live_;
  Files synced_;
  std::set<std::string> atomic_;  ///< Files whose content is synced, and whose name is not yet.
  std::set<std::string> held_;    ///< Locks and claims.
  std::function<Fate(const Change&)> fate_;
  std::function<void(Files&)> rival_;
};

}  // namespace lakedex
