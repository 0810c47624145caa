#include "storage/s3/signature.h"

#include <algorithm>
#include <cctype>

#include "base/digest.h"
#include "base/errors.h"
#include "base/text.h"
#include "base/time_text.h"

namespace lakedex::s3 {
namespace {

/// Commits, locks and logs are smaller. A larger body is vouched for by its checksum, whose header is signed.
constexpr size_t kMaxSignedBodyBytes = 1 << 20;

std::string Hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return text;
}

/// 20260102T030405Z
std::string Stamp(std::chrono::system_clock::time_point time) {
  std::string text = FormatMillis(*MillisOf(time));
  std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  return text.substr(0, text.find('.')) + "Z";
}

}  // namespace

std::string Escape(std::string_view text, bool keeps_slashes) {
  const std::string_view plain = keeps_slashes ? "-._~/" : "-._~";
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) || plain.find(c) != std::string_view::npos;
    escaped += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

void Sign(HttpRequest& request, const Credentials& credentials, const std::string& region,
          std::chrono::system_clock::time_point time, std::string_view service) {
  if ((credentials.key + credentials.token).find_first_of("\r\n") != std::string::npos)
    Reject("the S3 access key or session token holds a line break");
  const std::vector<std::string_view> parts =
      Split(std::string_view(request.url).substr(request.url.find("//") + 2), '?');
  const std::string_view host = parts[0].substr(0, parts[0].find('/'));
  const std::string stamp = Stamp(time);
  const std::string body_hash =
      service == "s3" && request.body.size() > kMaxSignedBodyBytes ? "UNSIGNED-PAYLOAD" : Hex(Sha256(request.body));
  request.headers.insert({{"host", std::string(host)}, {"x-amz-content-sha256", body_hash}, {"x-amz-date", stamp}});
  if (!credentials.token.empty()) request.headers["x-amz-security-token"] = credentials.token;

  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : request.headers) {
    lines += fmt::format("{}:{}\n", name, value);
    names.push_back(name);
  }
  // Every service but S3 escapes the path once more.
  const std::string_view path = parts[0].substr(host.size());
  const std::string canonical = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method,
                                            service == "s3" ? std::string(path) : Escape(path, /*keeps_slashes=*/true),
                                            parts.size() > 1 ? parts[1] : "", lines, Join(names, ";"), body_hash);
  const std::string scope = fmt::format("{:.8}/{}/{}/aws4_request", stamp, region, service);
  std::string key = "AWS4" + credentials.secret;
  for (const std::string_view step : Split(scope, '/')) key = HmacSha256(key, step);
  const std::string text = fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", stamp, scope, Hex(Sha256(canonical)));
  request.headers["authorization"] = fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                                                 credentials.key, scope, Join(names, ";"), Hex(HmacSha256(key, text)));
}

}  // namespace lakedex::s3
