#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "storage/s3/answers.h"
#include "storage/s3/http.h"
#include "storage/s3/settings.h"

namespace lakedex::s3 {

struct Call {
  std::string method;
  std::string key;
  std::map<std::string, std::string> query;
  Headers headers;
  std::string_view body;
  /// The root element of a successful answer, if that is XML. S3 may send a 200 first, and then fail or fall silent.
  std::string result;
};

struct Answer : HttpResponse {
  bool is_success() const { return status / 100 == 2 && failure.empty(); }
  bool is_denied() const { return status == 403 && (code == "AccessDenied" || code.empty()); }
  bool lacks_object() const { return status == 404 && code != "NoSuchBucket"; }
  bool is_encrypted() const { return headers.contains("x-amz-server-side-encryption"); }
  bool is_passing_fault() const;

  Outcome outcome;
  std::string code;  ///< S3's name for the error.
  int64_t attempts = 1;
};

/// Sends calls to one bucket. Each is signed, and tried again after a passing fault. No error quotes a credential.
/// Thread-safe.
class Client {
 public:
  Client(std::string bucket, Settings settings);

  const std::string& bucket() const { return bucket_; }
  const Settings& settings() const { return settings_; }
  std::string Locate(std::string_view key) const { return "s3://" + bucket_ + "/" + std::string(key); }
  /// Whether any answer has been about an encrypted object.
  bool has_seen_encryption() const { return has_seen_encryption_; }

  Answer Send(const Call& call);
  Answer SendOnce(const Call& call);
  /// Gives the answer if it is a success, and otherwise throws. A refusal for want of rights is an AccessDenied.
  Answer Expect(const Call& call, Answer answer) const;

 private:
  std::string Region();
  bool FollowRegion(const Answer& answer);
  std::string AdviceOn(const Call& call, const Answer& answer) const;

  const std::string bucket_;
  const Settings settings_;
  std::mutex mutex_;
  std::string region_;
  std::atomic<bool> has_seen_encryption_ = false;
};

}  // namespace lakedex::s3
