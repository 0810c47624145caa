#include "storage/s3/client.h"

#include <set>

#include "base/backoff.h"
#include "base/errors.h"
#include "base/text.h"
#include "storage/access_denied.h"
#include "storage/remote/storage_options.h"
#include "storage/s3/credential_chain.h"
#include "storage/s3/signature.h"

namespace lakedex::s3 {
namespace {

std::string Redacted(std::string text, const Credentials& credentials) {
  for (const std::string& secret : {credentials.secret, credentials.token, credentials.key})
    text = WithoutSecret(std::move(text), secret);
  return text;
}

bool IsListing(const Call& call) { return call.query.contains("list-type"); }

/// Says in `failure` what is wrong with an answer, whatever its status.
void Judge(const Call& call, const Credentials& credentials, Answer& answer) {
  const bool has_good_status = answer.status / 100 == 2;
  if (answer.status == 0 || (has_good_status && call.method == "GET" && call.result.empty())) return;
  answer.outcome = ParseOutcome(answer.body);
  if (!has_good_status || answer.outcome.name == "Error") {
    answer.code = Redacted(answer.outcome.Field("Code"), credentials);
    answer.failure = fmt::format("HTTP {} {} {:.300}", answer.status, answer.code,
                                 Redacted(answer.outcome.Field("Message"), credentials));
  } else if (call.result.empty() ? call.method == "PUT" && answer.Header("etag").empty()
                                 : answer.outcome.name != call.result) {
    answer.failure = fmt::format("HTTP {} with no whole {}", answer.status, IsListing(call) ? "listing" : "result");
  }
}

}  // namespace

bool Answer::is_passing_fault() const {
  // A checksum that does not match means that the body was damaged on its way.
  static const std::set<std::string_view> kPassing = {"BadDigest",           "ConditionalRequestConflict",
                                                      "InternalError",       "KMS.ThrottlingException",
                                                      "OperationAborted",    "RequestTimeout",
                                                      "ServiceUnavailable",  "SlowDown",
                                                      "ThrottlingException", "XAmzContentSHA256Mismatch"};
  if (is_success() || is_lasting) return false;
  return status == 0 || status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505) ||
         (status / 100 == 2 && code.empty()) || kPassing.contains(code);
}

Client::Client(std::string bucket, Settings settings)
    : bucket_(std::move(bucket)), settings_(std::move(settings)), region_(settings_.region) {}

std::string Client::Region() {
  const std::scoped_lock lock(mutex_);
  return region_;
}

Answer Client::SendOnce(const Call& call) {
  const std::string region = Region();
  HttpRequest request = {
      call.method,        settings_.BucketUrl(bucket_, region) + "/" + Escape(call.key, /*keeps_slashes=*/true),
      call.headers,       call.body,
      settings_.patience, settings_.ca_file};
  for (char separator = '?'; const auto& [name, value] : call.query)
    request.url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, Escape(value));
  if (settings_.requester_pays) request.headers["x-amz-request-payer"] = "requester";
  const Credentials credentials = settings_.credentials ? *settings_.credentials : CredentialsFromChain();
  if (!credentials.key.empty()) Sign(request, credentials, region, std::chrono::system_clock::now());

  Answer answer = {Exchange(request)};
  Judge(call, credentials, answer);
  if (answer.is_encrypted()) has_seen_encryption_ = true;
  return answer;
}

bool Client::FollowRegion(const Answer& answer) {
  std::string region = answer.Header("x-amz-bucket-region");
  if (answer.code == "AuthorizationHeaderMalformed" && region.empty()) region = answer.outcome.Field("Region");
  const bool is_misdirected = answer.status == 301 || answer.status == 307 || answer.status == 400;
  if (!is_misdirected || !IsHostName(region) || region == settings_.region) return false;
  const std::scoped_lock lock(mutex_);
  region_ = region;
  return true;
}

Answer Client::Send(const Call& call) {
  Backoff backoff(std::chrono::milliseconds(25), std::chrono::seconds(5));
  Answer answer = SendOnce(call);
  if (FollowRegion(answer)) answer = SendOnce(call);
  for (int64_t attempt = 2; answer.is_passing_fault() && attempt <= settings_.max_attempts; ++attempt) {
    backoff.Wait();
    answer = SendOnce(call);
    answer.attempts = attempt;
  }
  return answer;
}

std::string Client::AdviceOn(const Call& call, const Answer& answer) const {
  if (answer.is_denied()) {
    const char* right = IsListing(call)           ? "s3:ListBucket for that prefix"
                        : call.method == "GET"    ? "s3:GetObject"
                        : call.method == "DELETE" ? "s3:DeleteObject"
                                                  : "s3:PutObject";
    const bool may_want_encryption = (call.method == "PUT" || call.method == "POST") && settings_.encryption.empty();
    return fmt::format(". Check that the credentials are allowed {}.{}{}", right,
                       may_want_encryption ? " If the bucket demands encryption, set server_side_encryption." : "",
                       settings_.requester_pays ? "" : " If the requester pays, set request_payer=true.");
  }
  if (answer.status == 403) return ". Check the credentials, and this machine's clock.";
  const bool has_checksum =
      call.headers.contains("x-amz-checksum-crc32") || call.headers.contains("x-amz-checksum-algorithm");
  if (has_checksum && (answer.status == 501 || answer.code == "InvalidArgument" || answer.code == "InvalidRequest"))
    return ". If the server takes no checksums, set checksum_algorithm=none.";
  return answer.attempts > 1 ? fmt::format(", on the last of {} attempts", answer.attempts) : "";
}

Answer Client::Expect(const Call& call, Answer answer) const {
  if (answer.is_success()) return answer;
  std::string_view failure = Trim(answer.failure);
  if (failure.ends_with('.')) failure.remove_suffix(1);
  const std::string message =
      fmt::format("cannot {} {}: {}{}", IsListing(call) ? "list" : Lower(call.method),
                  Locate(IsListing(call) ? call.query.at("prefix") : call.key), failure, AdviceOn(call, answer));
  if (answer.is_denied()) throw AccessDenied(message);
  throw Error(answer.status == 404 ? ErrorKind::kNotFound : ErrorKind::kIo, message);
}

}  // namespace lakedex::s3
