#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>

#include "storage/s3/client.h"

namespace lakedex::s3 {

class Bucket;

/// The origin of a RemoteObject that is on S3.
struct ObjectVersion {
  std::shared_ptr<Bucket> bucket;
  std::string key;
  std::string etag;
};

/// Some bytes of an object, and what the answer told of the whole.
struct ObjectPart {
  std::string bytes;
  int64_t size_bytes = 0;
  std::string etag;
  std::chrono::system_clock::time_point modified;
};

/// What the server said of one part of a multipart upload.
struct UploadedPart {
  std::string etag;
  std::string checksum;  ///< Empty if it has none.
};

/// The S3 calls that we make. Thread-safe.
class Bucket {
 public:
  /// Those who ask alike share one object, and with it what it has learnt.
  static std::shared_ptr<Bucket> Open(const std::string& name, const Settings& settings);
  Bucket(std::string name, Settings settings);

  const Settings& settings() const { return client_.settings(); }
  /// Tells the object from those of other servers and other credentials, within this process.
  std::string CacheKey(std::string_view key) const { return id_ + "/" + std::string(key); }
  std::string Locate(std::string_view key) const { return client_.Locate(key); }

  /// One page. Unless it is `flat`, the keys within a folder give way to the folder.
  ListPage List(const std::string& prefix, bool flat, const std::string& next = "", int limit = 1000);
  /// The last `count` bytes, or as many as there are. Absent if there is no such object.
  std::optional<ObjectPart> GetTail(const std::string& key, int64_t count);
  /// Throws if the object is gone, or is no longer the one with that ETag.
  std::string GetRange(const std::string& key, const std::string& etag, int64_t offset, int64_t count);

  /// Gives the ETag.
  std::string Put(const std::string& key, std::string_view content);
  /// Replaces the object that has `etag`; with none, it must not exist. Gives the new ETag, or nothing if it was not
  /// so. An object that holds `content` already counts as put, whoever put it.
  std::optional<std::string> PutIf(const std::string& key, std::string_view content, const std::string& etag = "");
  void Delete(const std::string& key);
  /// Throws if the server lets PutIf() overwrite this object, which the caller has just put. It asks only once.
  void CheckConditionalPuts(const std::string& key, std::string_view content);

  /// A multipart upload. Its id comes from the first call.
  std::string BeginUpload(const std::string& key);
  UploadedPart PutPart(const std::string& key, const std::string& upload, size_t index, std::string_view content);
  /// Absent if the server will not copy; the part must then be put. Throws if the source is gone or was replaced.
  std::optional<UploadedPart> CopyPart(const std::string& key, const std::string& upload, size_t index,
                                       const ObjectVersion& source, int64_t offset, int64_t count);
  /// False once the server has refused a copy, or if the settings forbid them.
  bool may_copy() const { return settings().copies_on_server && !refuses_copies_; }
  void CompleteUpload(const std::string& key, const std::string& upload, std::span<const UploadedPart> parts,
                      int64_t size_bytes);
  void AbortUpload(const std::string& key, const std::string& upload);

 private:
  Answer Require(const Call& call) { return client_.Expect(call, client_.Send(call)); }
  Call PutCall(const std::string& key, std::string_view content, Headers headers = {}) const;
  bool IsListedAsAbsent(const std::string& key);

  Client client_;
  const std::string id_;
  std::atomic<bool> misjudges_sources_ = false;
  std::atomic<bool> refuses_copies_ = false;
  std::atomic<bool> has_conditional_puts_ = false;
};

}  // namespace lakedex::s3
