#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "storage/s3/answers.h"
#include "storage/s3/http.h"
#include "storage/s3/settings.h"

namespace lakedex::s3 {

/// Some bytes of an object, and what the answer told of the whole.
struct ObjectPart {
  std::string bytes;
  int64_t size_bytes = 0;
  std::string etag;
};

/// The S3 calls that we make. Each is signed, and tried again after a passing fault. No error quotes a credential.
/// Thread-safe.
class Bucket {
 public:
  /// Those who ask alike share one object, and with it what it has learnt.
  static std::shared_ptr<Bucket> Open(const std::string& name, const Settings& settings);
  Bucket(std::string name, Settings settings);

  const Settings& settings() const { return settings_; }
  /// Tells the object from those of other servers and other credentials, within this process.
  std::string CacheKey(std::string_view key) const { return id_ + "/" + std::string(key); }
  std::string Locate(std::string_view key) const { return "s3://" + name_ + "/" + std::string(key); }

  /// One page. Unless it is `flat`, the keys within a folder give way to the folder.
  ListPage List(const std::string& prefix, bool flat, const std::string& next = "", int limit = 1000);
  /// The last `count` bytes, or as many as there are. Absent if there is no such object.
  std::optional<ObjectPart> GetTail(const std::string& key, int64_t count);
  /// Throws if the object is gone, or is no longer the one with that ETag.
  std::string GetRange(const std::string& key, const std::string& etag, int64_t offset, int64_t count);

  void Put(const std::string& key, std::string_view content);
  /// Replaces the object that has `etag`; with none, it must not exist. Gives the new ETag, or nothing if it was not
  /// so. An object that holds `content` already counts as put, whoever put it.
  std::optional<std::string> PutIf(const std::string& key, std::string_view content, const std::string& etag = "");
  void Delete(const std::string& key);
  /// Throws if the server lets PutIf() overwrite this object, which the caller has just put. It asks only once.
  void CheckConditionalPuts(const std::string& key, std::string_view content);

  /// A multipart upload. Its id comes from the first call, and a part's ETag from the second.
  std::string BeginUpload(const std::string& key);
  std::string PutPart(const std::string& key, const std::string& upload, size_t index, std::string_view content);
  void CompleteUpload(const std::string& key, const std::string& upload, std::span<const std::string> etags);
  void AbortUpload(const std::string& key, const std::string& upload);

 private:
  struct Call;
  struct Answer;

  Answer Send(const Call& call);
  Answer SendOnce(const Call& call);
  std::string Region();
  bool FollowRegion(const Answer& answer);
  /// Gives the answer if it is a success.
  Answer Expect(const Call& call, Answer answer) const;

  const std::string name_;
  const Settings settings_;
  const std::string id_;
  std::mutex mutex_;
  std::string region_;
  std::atomic<bool> has_conditional_puts_ = false;
};

}  // namespace lakedex::s3
