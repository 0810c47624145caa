#include "storage/s3/bucket.h"

#include <algorithm>
#include <ctime>
#include <deque>

#include <array>
#include "base/base64.h"
#include "base/bytes.h"
#include "base/crc32.h"
#include "base/digest.h"
#include "base/errors.h"
#include "base/fork.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/text.h"
#include "storage/access_denied.h"
#include "storage/s3/signature.h"

namespace lakedex::s3 {
namespace {

constexpr int kPartial = 206, kConditionFailed = 412, kBadRange = 416;

/// A server that is not told the type may guess it, and SeaweedFS then compresses what looks like text.
const Headers::value_type kBinaryContent = {"content-type", "application/octet-stream"};

std::string AlgorithmName(Checksum checksum) { return checksum == Checksum::kCrc32 ? "CRC32" : "SHA256"; }

/// Has the server check the body, and gives the checksum; empty if there is to be none.
std::string AddChecksum(Checksum checksum, Call& call) {
  if (checksum == Checksum::kNone) return "";
  std::string bytes;
  if (checksum == Checksum::kCrc32) PutBigEndian(bytes, Crc32(call.body));
  if (checksum == Checksum::kSha256) bytes = Sha256(call.body);
  return call.headers["x-amz-checksum-" + Lower(AlgorithmName(checksum))] = ToBase64(bytes);
}

/// The start of 1970 unless the text is like "Fri, 02 Jan 2026 03:04:05 GMT".
std::chrono::system_clock::time_point ParseHttpDate(const std::string& text) {
  static const locale_t english = newlocale(LC_ALL_MASK, "C", nullptr);
  std::tm time{};
  const bool is_date = strptime_l(text.c_str(), "%a, %d %b %Y %T", &time, english) != nullptr;
  return std::chrono::system_clock::from_time_t(is_date ? std::clamp<time_t>(timegm(&time), 0, UINT32_MAX) : 0);
}

}  // namespace

std::shared_ptr<Bucket> Bucket::Open(const std::string& name, const Settings& settings) {
  constexpr size_t kMaxKept = 32;
  auto& [mutex, kept] = ProcessLocal<std::pair<std::mutex, std::deque<std::shared_ptr<Bucket>>>>();
  const std::scoped_lock lock(mutex);
  for (const std::shared_ptr<Bucket>& bucket : kept) {
    if (bucket->client_.bucket() == name && bucket->settings() == settings) return bucket;
  }
  if (kept.size() == kMaxKept) kept.pop_front();
  return kept.emplace_back(std::make_shared<Bucket>(name, settings));
}

Bucket::Bucket(std::string name, Settings settings)
    : client_(std::move(name), std::move(settings)), id_(RandomUuid()) {}

ListPage Bucket::List(const std::string& prefix, bool flat, const std::string& next, int limit) {
  Call call = {"GET", "", {{"list-type", "2"}, {"prefix", prefix}, {"max-keys", std::to_string(limit)}}};
  call.result = "ListBucketResult";
  if (!flat) call.query["delimiter"] = "/";
  if (!next.empty()) call.query["continuation-token"] = next;
  const Answer answer = Require(call);
  return Reading(Locate(prefix), [&] {
    ListPage page = ParseListPage(answer.body);
    const auto is_asked_for = [&](const ListedObject& object) { return object.key.starts_with(prefix); };
    if (!std::ranges::all_of(page.objects, is_asked_for) || (!next.empty() && page.next == next))
      Fail(ErrorKind::kIo, "the server's listing is not the one asked for");
    return page;
  });
}

bool Bucket::IsListedAsAbsent(const std::string& key) {
  try {
    const ListPage page = List(key, /*flat=*/true, "", 1);
    return page.objects.empty() ? page.next.empty() : page.objects[0].key != key;
  } catch (const AccessDenied&) {
    return false;
  }
}

std::optional<ObjectPart> Bucket::GetTail(const std::string& key, int64_t count) {
  const Call call = {"GET", key, {}, {{"range", fmt::format("bytes=-{}", count)}}};
  Answer answer = client_.Send(call);
  // S3 admits that an object is missing only to those who may list the whole bucket.
  if (answer.lacks_object() || (answer.is_denied() && IsListedAsAbsent(key))) return std::nullopt;
  if (answer.status == kBadRange) answer = client_.Send({"GET", key});  // Servers differ on a range of an empty object.
  answer = client_.Expect(call, std::move(answer));
  const std::string range = answer.Header("content-range");
  const int64_t size = answer.status == kPartial ? ParseInteger(range.substr(range.rfind('/') + 1)).value_or(-1)
                                                 : std::ssize(answer.body);
  count = std::min(count, size);
  if (count < 0 || std::ssize(answer.body) < count)
    Fail(ErrorKind::kIo, "the server sent too little of {}", Locate(key));
  answer.body.erase(0, answer.body.size() - count);
  return ObjectPart{std::move(answer.body), size, answer.Header("etag"), ParseHttpDate(answer.Header("last-modified"))};
}

std::string Bucket::GetRange(const std::string& key, const std::string& etag, int64_t offset, int64_t count) {
  const Call call = {"GET", key, {}, {{"range", fmt::format("bytes={}-{}", offset, offset + count - 1)}}};
  Answer answer = client_.Send(call);
  if (answer.status != kBadRange) answer = client_.Expect(call, std::move(answer));
  if (answer.status == kBadRange || answer.Header("etag") != etag)
    Fail(ErrorKind::kConflict, "{} was replaced while it was being read. Try again.", Locate(key));
  if (std::ssize(answer.body) != count)
    Fail(ErrorKind::kIo, "the server did not send the range asked for of {}", Locate(key));
  return std::move(answer.body);
}

Call Bucket::PutCall(const std::string& key, std::string_view content, Headers headers) const {
  headers.insert(settings().encryption.begin(), settings().encryption.end());
  headers.insert(kBinaryContent);
  Call call = {"PUT", key, {}, std::move(headers), content};
  AddChecksum(settings().checksum, call);
  return call;
}

std::string Bucket::Put(const std::string& key, std::string_view content) {
  return Require(PutCall(key, content)).Header("etag");
}

std::optional<std::string> Bucket::PutIf(const std::string& key, std::string_view content, const std::string& etag) {
  const Call call = PutCall(key, content, {{etag.empty() ? "if-none-match" : "if-match", etag.empty() ? "*" : etag}});
  Answer answer = client_.Send(call);
  const bool is_refused = answer.status == kConditionFailed || answer.lacks_object();
  const bool is_cut_off = answer.status == 0 && answer.attempts > 1;
  if (is_refused || is_cut_off) {
    // An attempt whose answer was lost may have landed, and be what is now in the way. libcurl makes some attempts of
    // its own, and a server may hang up on a long body that it is about to refuse.
    const std::optional<ObjectPart> stored = GetTail(key, std::ssize(content) + 1);
    if (stored && stored->bytes == content) return stored->etag;
    if (is_refused) return std::nullopt;
  }
  return client_.Expect(call, std::move(answer)).Header("etag");
}

void Bucket::Delete(const std::string& key) {
  const Call call = {"DELETE", key};
  if (Answer answer = client_.Send(call); !answer.lacks_object()) client_.Expect(call, std::move(answer));
}

void Bucket::CheckConditionalPuts(const std::string& key, std::string_view content) {
  if (has_conditional_puts_) return;
  const std::array conditions = {Headers{{"if-none-match", "*"}}, Headers{{"if-match", fmt::format("\"{:032}\"", 0)}}};
  ParallelWait(conditions.size(), [&](size_t i) {
    const Headers& condition = conditions[i];
    const Call call = PutCall(key, content, condition);
    Answer answer = client_.Send(call);
    if (answer.status == kConditionFailed) return;
    client_.Expect(call, std::move(answer));
    Fail(
        ErrorKind::kUnsupported,
        "cannot write to {}: the server ignores the header {}, so two writers could overwrite each other. Use a server "
        "that has conditional puts.",
        Locate(""), condition.begin()->first);
  });
  has_conditional_puts_ = true;
}

std::string Bucket::BeginUpload(const std::string& key) {
  Call call = {"POST", key, {{"uploads", ""}}, settings().encryption, "", "InitiateMultipartUploadResult"};
  if (settings().checksum != Checksum::kNone)
    call.headers["x-amz-checksum-algorithm"] = AlgorithmName(settings().checksum);
  std::string upload = Require(call).outcome.Field("UploadId");
  if (upload.empty()) Fail(ErrorKind::kIo, "cannot create {}: the server gave the upload no id", Locate(key));
  return upload;
}

UploadedPart Bucket::PutPart(const std::string& key, const std::string& upload, size_t index,
                             std::string_view content) {
  Call call = {
      "PUT", key, {{"partNumber", std::to_string(index + 1)}, {"uploadId", upload}}, {kBinaryContent}, content};
  std::string checksum = AddChecksum(settings().checksum, call);
  return {Require(call).Header("etag"), std::move(checksum)};
}

std::optional<UploadedPart> Bucket::CopyPart(const std::string& key, const std::string& upload, size_t index,
                                             const ObjectVersion& source, int64_t offset, int64_t count) {
  if (!may_copy()) return std::nullopt;
  Call call = {"PUT", key, {{"partNumber", std::to_string(index + 1)}, {"uploadId", upload}}};
  call.headers = {
      {"x-amz-copy-source", Escape(source.bucket->client_.bucket() + "/" + source.key, /*keeps_slashes=*/true)},
      {"x-amz-copy-source-range", fmt::format("bytes={}-{}", offset, offset + count - 1)}};
  call.result = "CopyPartResult";
  // SeaweedFS 4.18 may hold the condition against another ETag than the one that it shows. A read after the copy then
  // tells whether the source is still the same.
  bool is_conditional = !misjudges_sources_;
  if (is_conditional) call.headers["x-amz-copy-source-if-match"] = source.etag;
  Answer answer = client_.Send(call);
  if (answer.status == kConditionFailed) {
    is_conditional = false;
    call.headers.erase("x-amz-copy-source-if-match");
    answer = client_.Send(call);
  }
  // SeaweedFS 4.18 also copies encrypted bytes as they are, which garbles them. S3 says that it encrypted the part.
  const bool may_be_garbled =
      (client_.has_seen_encryption() || !settings().encryption.empty()) && !answer.is_encrypted();
  if (answer.is_success() && !may_be_garbled && !answer.outcome.Field("ETag").empty()) {
    if (!is_conditional) {
      GetRange(source.key, source.etag, offset, 1);
      misjudges_sources_ = true;
    }
    return UploadedPart{answer.outcome.Field("ETag"),
                        answer.outcome.Field("Checksum" + AlgorithmName(settings().checksum))};
  }
  if (answer.code == "NoSuchKey")
    Fail(ErrorKind::kNotFound, "cannot copy from {}: there is no such object", Locate(source.key));
  // Servers say in many ways that they cannot copy. If something else is wrong, putting the part will fail too.
  const bool is_refusal =
      answer.is_passing_fault() ? answer.status / 100 == 2 && answer.code.empty() : answer.status != 0;
  if (!is_refusal) client_.Expect(call, answer);
  refuses_copies_ = true;
  return std::nullopt;
}

void Bucket::CompleteUpload(const std::string& key, const std::string& upload, std::span<const UploadedPart> parts,
                            int64_t size_bytes) {
  std::string body = "<CompleteMultipartUpload>";
  for (size_t i = 0; i < parts.size(); ++i) {
    body += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag>", i + 1, parts[i].etag);
    if (settings().checksum != Checksum::kNone && !parts[i].checksum.empty())
      body += fmt::format("<Checksum{0}>{1}</Checksum{0}>", AlgorithmName(settings().checksum), parts[i].checksum);
    body += "</Part>";
  }
  body += "</CompleteMultipartUpload>";
  const Call call = {"POST",
                     key,
                     {{"uploadId", upload}},
                     {{"content-type", "application/xml"}},
                     body,
                     "CompleteMultipartUploadResult"};
  Answer answer = client_.Send(call);
  // An attempt whose answer was lost may have ended the upload.
  const std::optional<ObjectPart> stored = answer.code == "NoSuchUpload" ? GetTail(key, 1) : std::nullopt;
  if (!stored || stored->size_bytes != size_bytes) client_.Expect(call, std::move(answer));
}

void Bucket::AbortUpload(const std::string& key, const std::string& upload) {
  client_.SendOnce({"DELETE", key, {{"uploadId", upload}}});
}

}  // namespace lakedex::s3
