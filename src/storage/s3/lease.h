#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "base/ticker.h"
#include "storage/s3/bucket.h"
#include "storage/storage.h"

namespace lakedex::s3 {

/// An object that says until when its owner holds it, in the form of Hudi's StorageBasedLockProvider. It is taken and
/// renewed by conditional puts, so a dead owner's lease frees itself.
class Lease {
 public:
  /// Null if another holds it. With `must_be_new`, also if one that has lapsed is there.
  static std::shared_ptr<Lease> TryTake(std::shared_ptr<Bucket> bucket, std::string key, bool must_be_new);
  static Claimant ClaimantOf(Bucket& bucket, const std::string& key);

  Lease(std::shared_ptr<Bucket> bucket, std::string key);
  /// Gives it up, or failing that leaves it to lapse.
  ~Lease();

  /// Throws a conflict if another may have taken it, or soon could.
  void CheckHeld() const;
  /// Throws if the server ignores the conditions that a lease relies on.
  void CheckServer() const;

 private:
  bool IsHeld() const;
  std::string Content(bool is_expired) const;
  /// Says whether the object was still the one with `etag_`.
  bool Extend();

  const std::shared_ptr<Bucket> bucket_;
  const std::string key_;
  const std::string owner_;
  const ProcessMark mark_;
  std::string etag_;
  std::atomic<std::chrono::system_clock::time_point> safe_until_;
  std::optional<Ticker> renewer_;
};

}  // namespace lakedex::s3
